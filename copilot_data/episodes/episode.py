"""A bag as an episode: every stream on one time base, at the control rate."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from copilot_core.arrays import Array
from copilot_core.command import OPEN_ABOVE, POLICY_RATE
from copilot_core.geometry import Pose, as_pose
from copilot_data.bags.bag import Bag
from copilot_data.bags.resample import resample
from copilot_data.bags.selection import Filters, select
from copilot_data.bags.streams import Contents, Stream, read_contents
from copilot_data.episodes.check import Checked, check, together
from copilot_data.mapping.map_file import features_of
from copilot_data.mapping.topic_map import TopicMap, require_poses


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
    return from_checked(check(contents, topic_map))


def from_checked(checked: Checked) -> Episode:
    """Do the same, with what `check` returned."""
    contents, roles, assumed = checked.contents, checked.roles, checked.assumed
    require_poses(contents, checked.topics)
    start, end = checked.extent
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
    opening = resample(stream, times)
    if commanded:
        return opening
    assumed.append("there is no operator/gripper, so it is shut wherever the fingers narrow")
    # Fingers need not open fully before a grasp, but those that never move are not open for that.
    widest = opening.max() if np.ptp(opening) > 1 - OPEN_ABOVE else 1.0
    return (opening > OPEN_ABOVE * widest).astype(float)


def read_episodes(bags: list[Bag], topic_map: TopicMap) -> list[Episode]:
    """Return an episode for each bag."""
    topic_map = together(bags, topic_map)
    bar = tqdm(bags, "reading", unit="bag", leave=False, disable=None, delay=1)
    return [to_episode(read_contents(bag), topic_map) for bag in bar]


def load_episodes(path: Path, topic_map: TopicMap | None = None) -> list[Episode]:
    """Return an episode for each bag at `path` that is not excluded."""
    topic_map = {} if topic_map is None else topic_map
    return read_episodes(select(path, Filters(), None, features_of(topic_map)).bags, topic_map)
