"""Changes to later labels, checked before any is made."""

import difflib
import re
from collections.abc import Iterable
from pathlib import Path

from copilot_core.errors import UserError, suggest
from copilot_data.bag import VERSION_LABEL, Bag
from copilot_data.edits import Edit
from copilot_data.selection import OUTCOMES, UNLABELLED

_USUAL = ("outcome", "task", "sentence", "operator", "robot", "device", "copilot")
_SWITCHES = ("assisted", "generated")
_OWN_FLAGS = {"tags": "--add-tag", "tag": "--add-tag", "trim": "--trim", "excluded": "--exclude"}


def relabel(path: Path, **labels: str) -> None:
    """Set later labels of one bag. An empty value stands for no label."""
    Bag(path).edit(Edit(labels={**labels}))


def checked_labels(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return labels as a user typed them, in our spelling. A likely slip is refused."""
    labels = {}
    for typed, value in pairs:
        key = typed.lower()
        if key in _OWN_FLAGS:
            raise UserError(f"{typed} is no label: use `label {_OWN_FLAGS[key]}`.")
        if key == VERSION_LABEL or not re.fullmatch(r"\w+", key):
            raise UserError(f"a label cannot be called {typed}: choose a word such as note.")
        near = difflib.get_close_matches(key, (*_USUAL, *_SWITCHES), n=1, cutoff=0.8)
        if near and near[0] != key and not key.startswith(f"{near[0]}_"):
            raise UserError(f"there is no label {typed}. Did you mean {near[0]}?")
        if key == "outcome" or key in _SWITCHES:
            choices = (*OUTCOMES, UNLABELLED) if key == "outcome" else ("true", "false")
            if value and value.lower() not in choices:
                raise UserError(f"{key} cannot be {value}. {suggest(value, choices)}")
            value = value.lower().replace(UNLABELLED, "")
        labels[key] = value
    return labels


def require_fit(bags: list[Bag], change: Edit) -> None:
    """Refuse a change that would leave a bag empty, or that names what no bag has."""
    keys = {key for bag in bags for key in bag.later.labels}
    tags = {tag for bag in bags for tag in bag.later.tags}
    unset = [key for key, value in change.labels.items() if value is None]
    for what, named, present in (("later label", unset, keys), ("tag", change.remove_tags, tags)):
        for name in named:
            if name not in present:
                cure = suggest(name, present) if present else "Leave that flag out."
                raise UserError(f"none of these bags has the {what} {name}. {cure}")
    if change.trim in (None, (0, None)):
        return
    for bag in bags:
        last = max((message.received for message in bag.messages(False)), default=bag.start)
        if change.trim and change.trim[0] >= (seconds := (last - bag.start) / 1e9):
            raise UserError(
                f"{bag.path} lasts {seconds:.2f} s, so that trim would leave nothing: give "
                "seconds from its first message."
            )


def undo_latest(bags: list[Bag]) -> list[Bag]:
    """Take back the latest command that changed any of the bags, and return those that it did."""
    times = [bag.edits[-1].time for bag in bags if bag.edits]
    if not times:
        raise UserError("these bags have no later labels, so there is nothing to undo.")
    latest = max(times)
    changed = [bag for bag in bags if any(edit.time == latest for edit in bag.edits)]
    for bag in changed:
        bag.undo(latest)
    return changed
