"""A demonstration taken apart: the way to the part, the pick, the way on, and the assembly."""

from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import Pose, compose, from_rotvec, to_matrix
from copilot_core.task import Task
from copilot_core.task.cell_frame import CellFrame
from copilot_data.episodes.episode import Episode
from sim_training.world.own_parts.holder import holder_pose
from sim_training.world.parts import parts_of
from surrogate.knn.anchors import carrying_steps, gripping
from surrogate.knn.demonstrations import shows_pick
from surrogate.knn.upright import in_cell, upright

_NEAR = 0.015  # m across the table within which the tool is at a part
_DOWN = 0.001  # m above its lowest within which the tool has not begun to lift


class Seed(NamedTuple):
    """One demonstration, up to where it lets go of the assembled part. A row per control step.

    Perception is off by more than a chamfer, so where the parts were is read from the motion.
    """

    episode: Episode
    command: Array  # (steps, 8): position, quaternion and gripper
    pick: Array  # (3,): where the fingertips gripped
    seat: Array  # (7,): their pose at the deepest point of the assembly
    shares: Array  # (steps, 2): how much of the way to the pick, and from there on, is done


def to_seed(episode: Episode) -> Seed | None:
    """Return an episode as a seed; None unless it picks a part up and takes it somewhere.

    The seed is turned as the simulator's cell is, so that the part goes down.
    """
    return _taken_apart(upright([episode])[0])


def _taken_apart(episode: Episode) -> Seed | None:
    if episode.gripper is None or not shows_pick(episode):
        return None
    carrying, position = carrying_steps(episode), episode.tool.position
    gripped = np.flatnonzero(gripping(episode, carrying))
    closed = np.flatnonzero(episode.gripper[: gripped[0], 0] > 0.5)[-1] + 1
    heights = position[closed : gripped[0] + 1, 2]
    lifted = closed + np.flatnonzero(heights < heights.min() + _DOWN)[-1]

    def near(step: int) -> Array:
        return np.linalg.norm((position - position[step])[:, :2], axis=1) < _NEAR

    there = gripped[near(gripped[-1])[gripped]]
    seated, at_pick = there[np.argmin(position[there, 2])], near(lifted)
    if at_pick[seated]:
        return None
    left = lifted + np.argmin(at_pick[lifted:]) - 1
    command = np.hstack([*episode.command, episode.gripper])[: gripped[-1] + 1]
    stretches = ((0, max(np.argmax(at_pick), 1)), (left, max(there[0], left + 1)))
    shares = np.column_stack([_share(command[:, :3], *stretch) for stretch in stretches])
    seat = np.hstack([position[seated], episode.tool.orientation[seated]])
    return Seed(episode, command, position[lifted], seat, shares)


def _share(path: Array, first: int, last: int) -> Array:
    """Return the share of the distance between two steps that each step has behind it."""
    lengths = np.linalg.norm(np.diff(path, axis=0, prepend=path[:1]), axis=1) + 1e-9
    travelled = np.cumsum(lengths)
    return np.clip((travelled - travelled[first]) / (travelled[last] - travelled[first]), 0, 1)


def recorded_parts(episode: Episode, task: Task) -> list[float]:
    """Return the fixed and the held part's poses on the simulator's table, as in an episode.

    The list is empty if the episode does not show them.
    """
    frame, parts = CellFrame.of(task), parts_of(task)
    episode = in_cell(episode, frame)
    seed, poses = _taken_apart(episode), []
    places = (
        seed.seat if seed and episode.succeeded is not False else None,
        seed.pick if seed else None,
    )
    heights = (parts.mouth_height, 0.0)
    for place, seen, height in zip(places, (episode.fixed, episode.held), heights, strict=True):
        if place is None:
            if seen is None:
                return []
            place = seen.position[0]
        poses.append(Pose(np.array([[*place[:2], height]]), _heading(seen)[None]))
    if task.layout.holder:
        poses[1] = compose(poses[0], holder_pose(task, parts))
    return np.ravel([np.hstack(frame.to_base(pose)) for pose in poses]).tolist()


def _heading(seen: Pose | None) -> Array:
    side = to_matrix(seen.orientation[0])[:, 0] if seen else np.array([1.0, 0])
    return from_rotvec(np.array([0, 0, np.arctan2(side[1], side[0])]))
