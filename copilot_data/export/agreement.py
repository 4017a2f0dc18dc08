"""Whether episodes fit into one dataset, which has the same features throughout."""

from pathlib import Path

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_data.export.model import BY_POLICY, Feature

Features = tuple[Feature, ...]


def agree(variants: dict[Features, Path]) -> tuple[Features, list[str]]:
    """Return the features that all share, and the names of the extras that only some have.

    Bags that differ in what a policy sees are refused, with flags that settle every difference.

    Args:
        variants: Each different set of features, and the first bag that has it.
    """
    by_name = {path: {f.name: f for f in features} for features, path in variants.items()}
    known = {name: f for features in by_name.values() for name, f in features.items()}
    actions = {path: features["action"] for path, features in by_name.items()}
    spaces = {frozenset(action.names) - {"gripper"}: path for path, action in actions.items()}
    if len(spaces) > 1:
        here, there = list(spaces.values())[:2]
        raise UserError(
            f"the bags differ: action is {_say(actions[here])} in {here} but "
            f"{_say(actions[there])} in {there}. Export them apart."
        )
    differences, without, size, extras = [], [], "", []
    for name, feature in known.items():
        have = {path: features[name] for path, features in by_name.items() if name in features}
        first, usual = next(iter(have.items()))
        if feature.kind == "stamp" or feature == BY_POLICY:
            continue
        if len(have) < len(by_name):
            if feature.kind == "extra":
                extras.append(name)
                continue
            lacking = next(path for path in by_name if path not in have)
            differences.append(f"{first} has {name} and {lacking} does not")
            without.append(name)
        elif odd := [path for path, other in have.items() if _essence(other) != _essence(usual)]:
            other = have[odd[0]]
            differences.append(f"{name} is {_say(usual)} in {first} but {_say(other)} in {odd[0]}")
            if feature.is_image and len({f.dtype for f in have.values()}) == 1:
                height, width, _ = min(f.shape for f in have.values())
                size = f"--size {width}x{height}"
            else:
                without.append("gripper" if _gripper_differs(usual, other) else name)
    if differences:
        flags = [f"--without {','.join(dict.fromkeys(without))}"] if without else []
        raise UserError(
            f"the bags differ: {differences[0]}. Give {' '.join([*flags, size]).strip()}, or "
            "export them apart."
        )
    shared = [f for f in next(iter(variants)) if f.name not in extras and f != BY_POLICY]
    return (*shared, *[BY_POLICY] * (BY_POLICY.name in known)), extras


def conform(columns: dict[str, Array], own: Features, shared: Features) -> dict[str, Array]:
    """Return an episode's columns with their parts in the dataset's order, as joints may not be."""
    names = {feature.name: feature.names for feature in own}
    columns = {BY_POLICY.name: np.zeros(len(columns["action"]), bool)} | columns
    return {
        f.name: columns[f.name][:, [names[f.name].index(n) for n in f.names]]
        if f.names
        else columns[f.name]
        for f in shared
    }


def _essence(feature: Feature) -> tuple[object, ...]:
    return feature.shape, feature.dtype, set(feature.names)


def _gripper_differs(one: Feature, other: Feature) -> bool:
    return set(one.names) ^ set(other.names) == {"gripper"} and not one.name.startswith("joint")


def _say(feature: Feature) -> str:
    if not feature.is_image:
        return f"({' '.join(feature.names)})"
    size = f"{feature.shape[1]}x{feature.shape[0]}"
    return f"{size} of {feature.dtype} {feature.units[0]}" if feature.units else size
