"""Demonstrations as pairs of what a policy would have sensed and what was done next."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import gettempdir
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from copilot_core.arrays import Array
from copilot_core.diffusion.features import Moment, Senses, to_action, to_state
from copilot_core.errors import UserError
from copilot_core.geometry import as_pose, displacement
from copilot_data.bags.bag import Bag
from copilot_data.bags.streams import read_contents
from copilot_data.episodes.check import together
from copilot_data.export.cameras import EpisodeFrames
from copilot_data.export.drafts import Draft, Drafter, Options
from copilot_data.export.spool import Spool
from copilot_data.mapping.topic_map import TopicMap

_POSES = 14  # numbers of the two parts' poses


class Demonstration(NamedTuple):
    """One episode, a row per control step, with the columns of an export."""

    state: Array  # (steps, 8): the measured pose and opening
    action: Array  # (steps, 8): the target as executed by then, and the gripper from then on
    wrench: Array | None
    parts: Array | None  # (steps, 14): the fixed part's pose, then the held one's
    images: Array | None = None  # (steps, cameras, height, width, 3)
    by_policy: Array | None = None  # (steps,) mask of those that no person drove


class Dataset(NamedTuple):
    """Every step that can be learned from."""

    state: Array  # (steps, inputs)
    actions: Array  # (steps, horizon, 7)
    images: Array | None


def to_dataset(demonstrations: Sequence[Demonstration], senses: Senses, horizon: int) -> Dataset:
    """Return the steps that a person drove. After an episode's end, the target is held."""
    states, chunks, images = [], [], []
    for shown in demonstrations:
        steps = np.arange(len(shown.state))
        earlier, later = np.maximum(steps - 1, 0), np.minimum(steps + 1, steps[-1])
        target, grip = as_pose(shown.action), shown.action[:, 7:]
        fixed, held = (None, None)
        if shown.parts is not None:
            fixed, held = as_pose(shown.parts), as_pose(shown.parts[:, 7:])
        tool, coming = as_pose(shown.state), as_pose(shown.action[later])
        now = Moment(tool, shown.state[:, 7:], grip[earlier], shown.wrench, fixed, held)
        ahead = np.minimum(steps[:, None] + np.arange(horizon), steps[-1])
        chunk = to_action(displacement(target, coming), grip)[ahead]
        chunk[:, 0] = to_action(displacement(tool, coming), grip)
        kept = steps if shown.by_policy is None else steps[~shown.by_policy[ahead].any(axis=1)]
        states.append(to_state(now, senses)[kept])
        chunks.append(chunk[kept])
        images += [] if shown.images is None else [shown.images[kept]]
    if not sum(map(len, states)):
        raise UserError("a policy drove all of these episodes: give some that a person drove.")
    state, actions = (np.concatenate(rows).astype(np.float32) for rows in (states, chunks))
    return Dataset(state, actions, np.concatenate(images) if images else None)


def read_demonstrations(
    bags: Sequence[Bag],
    topic_map: TopicMap,
    cameras: Sequence[str],
    size: tuple[int, int],
    say: Callable[[str], object] = lambda line: None,
    uses_force: bool = True,
) -> list[Demonstration]:
    """Return the bags as they would be exported, with these cameras' colour at that size."""
    without = ("depth" if cameras else "cameras", "joints", *["wrench"] * (not uses_force))
    topic_map = together(bags, topic_map)
    drafter, shown = (
        Drafter(Options(size=size, without=without, topic_map=topic_map, to_drive=True)),
        [],
    )
    notes: dict[str, None] = {}
    for bag in tqdm(bags, "reading", unit="bag", leave=False, disable=None, delay=1):
        if draft := drafter.draft(read_contents(bag), bag.path.name):
            shown.append(_demonstration(bag, draft, cameras))
            notes |= dict.fromkeys(note for note in draft.table.notes if "--sentence" not in note)
    if not shown:
        raise UserError("in no bag was the arm driven: look at them with `teleop-copilot inspect`.")
    for note in notes:
        say(f"note: {note}")
    return shown


def _demonstration(bag: Bag, draft: Draft, cameras: Sequence[str]) -> Demonstration:
    columns = draft.table.columns
    values = {name: column.astype(float) for name, column in columns.items()}
    if values["action"].shape[1] < 8:
        raise UserError(f"{bag.path} has no gripper: name operator/gripper in --map.")
    parts = values.get("parts")
    return Demonstration(
        *(values["state"], values["action"], values.get("wrench")),
        parts if parts is not None and parts.shape[1] == _POSES else None,
        _images(bag, draft, cameras) if cameras else None,
        columns.get("by_policy"),
    )


def _images(bag: Bag, draft: Draft, cameras: Sequence[str]) -> Array:
    features = {feature.name: feature for feature in draft.table.features}
    names = [f"{camera}_image" for camera in cameras]
    if missing := [name for name in names if name not in draft.frame_indexes]:
        has = ", ".join(name.removesuffix("_image") for name in draft.frame_indexes) or "none"
        raise UserError(
            f"{bag.path} has no camera {missing[0].removesuffix('_image')} (it has {has}): "
            "change --cameras, or name its topic in --map."
        )
    with Spool(Path(gettempdir())) as spool:
        episode_frames = EpisodeFrames(
            bag, {name: draft.frame_indexes[name] for name in names}, draft.table.columns, spool
        )
        return np.stack(
            [[p.pixels for p in episode_frames.pictures(features[n])] for n in names], axis=1
        )
