"""What a robot was sent in one bag and what it did, finely sampled on one time base."""

from dataclasses import dataclass, replace

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import POLICY_RATE
from copilot_core.geometry import as_pose
from copilot_data.bags.bag import Bag
from copilot_data.bags.resample import resample
from copilot_data.bags.streams import read_contents
from copilot_data.episodes.check import check
from copilot_data.episodes.episode import Episode, from_checked
from copilot_data.mapping.map_file import COMMANDS
from copilot_data.mapping.topic_map import TopicMap

RATE = 150
"""Rows per second, which is the simulator's rate too."""


@dataclass(frozen=True)
class Motion:
    """A row per step of `RATE`. What the bag lacks is None."""

    episode: Episode  # the whole of it at the control rate, with the command as executed
    command: Array  # (steps, 7): the target after the copilot and the limits
    tool: Array  # (steps, 7)
    wrench: Array | None  # (steps, 6)
    gripper: Array | None  # (steps,): its command, 0 closed to 1 open
    opening: Array | None  # (steps,): as measured
    two_sided: bool  # whether the bag has both the command and the measured pose

    def __len__(self) -> int:
        return len(self.tool)

    def cut(self, pieces: int) -> list["Motion"]:
        """Return the motion in consecutive pieces of equal length."""
        keys = ("command", "tool", "wrench", "gripper", "opening")
        present = {key: rows for key in keys if (rows := getattr(self, key)) is not None}
        return [
            replace(self, **{key: rows[chosen] for key, rows in present.items()})
            for chosen in np.array_split(np.arange(len(self)), pieces)
        ]


def read_motion(bag: Bag, topic_map: TopicMap, forces: bool = False) -> Motion:
    """Read a bag, from the first press of the deadman to its last release.

    With `forces`, its wrench must be along the base's axes.
    """
    checked = check(read_contents(bag), topic_map)
    episode, roles, start, end = from_checked(checked), checked.roles, checked.start, checked.end
    times = start + np.arange((end - start) * RATE // 10**9 + 1) * 10**9 // RATE
    sent = next(roles[role] for role in COMMANDS if role in roles)
    two_sided = not np.array_equal(sent.values, roles["robot/pose"].values)
    if forces and two_sided:
        checked.require_base_axes()
    coarse = episode.start + np.arange(len(episode)) * 10**9 // POLICY_RATE

    def gripper(role: str) -> Array | None:
        if role not in roles:
            return None
        stream = roles[role]
        if role == "robot/gripper":  # Fingers move between two reports; a command steps.
            return np.interp(times - start, stream.stamps - start, stream.values[:, 0])
        return resample(stream, times)[:, 0]

    return Motion(
        episode=replace(episode, command=as_pose(resample(sent, coarse))),
        command=resample(sent, times),
        tool=resample(roles["robot/pose"], times),
        wrench=resample(roles["robot/wrench"], times) if "robot/wrench" in roles else None,
        gripper=gripper("operator/gripper"),
        opening=gripper("robot/gripper"),
        two_sided=two_sided,
    )
