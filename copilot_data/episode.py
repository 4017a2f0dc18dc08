"""A bag as an episode: every stream on one time base, at the control rate."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from copilot_core.arrays import Array
from copilot_core.command import OPEN_ABOVE, POLICY_RATE
from copilot_core.geometry import Pose, as_pose
from copilot_data.bag import Bag
from copilot_data.check import _SILENCE, Checked, _extent, _silence
from copilot_data.check import span as span
from copilot_data.resample import resample
from copilot_data.selection import Filters, select
from copilot_data.streams import Contents, Stream, read_contents
from copilot_data.topic_map import TopicMap, assign_roles


@dataclass(frozen=True)
class Episode:
    """One recording, with a row per control step. What the bag lacks is None."""

    bag: Bag
    command: Pose  # the operator's
    tool: Pose
    gripper: Array | None  # (steps, 1): the operator's command, 0 closed to 1 open
    wrench: Array | None  # (steps, 6)
    fixed: Pose | None
    held: Pose | None
    assumed: tuple[str, ...]
    start: int = 0  # ns: the stamp of the first row

    def __len__(self) -> int:
        return len(self.command.position)

    @property
    def succeeded(self) -> bool | None:
        """The recorded outcome; None if there is none."""
        return {"success": True, "failure": False}.get(self.bag.labels.get("outcome", ""))


def to_episode(contents: Contents, topic_map: TopicMap) -> Episode:
    """Resample a bag, from the first press of the deadman to its last release if it has one."""
    return from_roles(contents, *assign_roles(contents, topic_map))


def from_checked(checked: Checked) -> Episode:
    """Do the same, with what `check` returned."""
    return from_roles(checked.contents, checked.roles, checked.assumed)


def from_roles(contents: Contents, roles: dict[str, Stream], assumed: list[str]) -> Episode:
    """Do the same, with what `assign_roles` returned."""
    assumed = list(assumed)
    start, end = _extent(contents, roles)
    if _silence(roles, start, end)[0] > _SILENCE[0]:
        assumed.append("a gap of some seconds in the stamps is a pause, not a jump of the clock")
    steps = int((end - start) * POLICY_RATE // 10**9) + 1
    times = start + np.arange(steps) * 10**9 // POLICY_RATE
    if "operator/engaged" in roles:
        engaged = np.flatnonzero(resample(roles["operator/engaged"], times))
        times = times[engaged[0] : engaged[-1] + 1] if len(engaged) else times[:1]

    def values(role: str) -> Array | None:
        return resample(roles[role], times) if role in roles else None

    def pose(role: str) -> Pose:
        return as_pose(resample(roles[role], times))

    grip = roles.get("operator/gripper") or roles.get("robot/gripper")
    return Episode(
        bag=contents.bag,
        command=pose("operator/pose"),
        tool=pose("robot/pose"),
        gripper=_gripper(grip, times, "operator/gripper" in roles, assumed) if grip else None,
        wrench=values("robot/wrench"),
        fixed=pose("scene/fixed_pose") if "scene/fixed_pose" in roles else None,
        held=pose("scene/held_pose") if "scene/held_pose" in roles else None,
        assumed=tuple(assumed),
        start=int(times[0]),
    )


def _gripper(stream: Stream, times: Array, commanded: bool, assumed: list[str]) -> Array:
    opening, widest = resample(stream, times), stream.values.max()
    if widest > 0 and not 0.5 <= widest <= 1.001:
        assumed.append("the gripper does not run from 0 to 1, so its widest value is taken as open")
        opening = opening / widest
    if not commanded:
        assumed.append("there is no operator/gripper, so it is shut wherever the fingers narrow")
        opening = (opening > OPEN_ABOVE * opening.max()).astype(float)
    return np.clip(opening, 0, 1)


def read_episodes(bags: list[Bag], topic_map: TopicMap) -> list[Episode]:
    """Return an episode for each bag."""
    bar = tqdm(bags, "reading", unit="bag", leave=False, disable=None, delay=1)
    return [to_episode(read_contents(bag), topic_map) for bag in bar]


def load_episodes(path: Path, topic_map: TopicMap | None = None) -> list[Episode]:
    """Return an episode for each bag at `path` that is not excluded."""
    return read_episodes(select(path, Filters()).bags, {} if topic_map is None else topic_map)
