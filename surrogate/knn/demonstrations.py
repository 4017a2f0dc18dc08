"""Episodes laid end to end, as the table that the kNN searches."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array, norm
from copilot_core.geometry import Pose, inverse, multiply
from copilot_data.episodes.episode import Episode
from surrogate.knn.anchors import carrying_steps, gripping, hindsight_anchors, perceived_anchors
from surrogate.knn.state import VELOCITY_STEPS, grip_tilt, state_vector

_MAX_TILT = 0.2  # rad


class Steps(NamedTuple):
    """One row per recorded control step."""

    state: Array  # (steps, 17), unweighted
    command: Array  # (steps, 8): position in the base frame, quaternion, gripper
    anchor: Array  # (steps, 3)
    remaining: Array  # (steps,): how many more the same episode has


def concatenate(tables: list[Steps]) -> Steps:
    """Return several episodes' steps as one table."""
    return Steps(*map(np.concatenate, zip(*tables, strict=True)))


def _steps(episode: Episode, carrying: Array, anchor: Array, length: int) -> Steps:
    gripper = np.zeros((len(episode), 1)) if episode.gripper is None else episode.gripper
    position = episode.command.position
    earlier = position[np.maximum(np.arange(len(episode)) - VELOCITY_STEPS, 0)]
    state = state_vector(episode.tool, position, earlier, gripper, carrying, anchor)
    command = np.hstack([*episode.command, gripper])
    return Steps(state[:length], command[:length], anchor[:length], np.arange(length)[::-1])


def as_perceived(episode: Episode) -> Steps:
    """Return an episode's steps, with states that were all knowable at the time."""
    carrying = carrying_steps(episode)
    return _steps(episode, carrying, perceived_anchors(episode, carrying), len(episode))


def anchored_at_start(table: Steps) -> Steps:
    """Return one episode's steps with their anchor moved to where the tool began."""
    start, state = table.state[0, :3], table.state.copy()
    state[:, :3] -= start
    return table._replace(state=state, anchor=table.anchor + start)


def shows_pick(episode: Episode) -> bool:
    """Return whether the gripper starts open and later carries something off."""
    if episode.gripper is None or episode.gripper[0, 0] <= 0.5:
        return False
    return bool(carrying_steps(episode).any())


def _gripped_squarely(episode: Episode, gripped: Array) -> Episode:
    """Take out the wrist tilt that only made up for how this one part sat in the hand."""
    if episode.held is None:
        return episode
    start = np.argmax(gripped)
    first_grip = slice(start, start + np.argmin([*gripped[start:], False]))
    turn = np.median(grip_tilt(episode.tool, episode.held)[first_grip], axis=0)
    if turn[3] < np.cos(_MAX_TILT / 2):  # The part's frame does not follow our convention.
        return episode

    def squared(pose: Pose) -> Pose:
        orientation = pose.orientation.copy()
        orientation[first_grip] = multiply(orientation[first_grip], inverse(turn / norm(turn)))
        return Pose(pose.position, orientation)

    return replace(episode, tool=squared(episode.tool), command=squared(episode.command))


def in_hindsight(episodes: list[Episode]) -> tuple[Steps, Array]:
    """Return steps anchored on the true pick and seat, up to the part's release, and the starts.

    A start is the pick's x and y and the tool's position, both from the seat, then the tool's
    quaternion. See `hindsight_anchors` for what the episodes must show.
    """
    carrying = [carrying_steps(episode) for episode in episodes]
    anchors = hindsight_anchors(episodes, carrying)
    tables, starts = [], []
    for episode, mask, (pick, seat) in zip(episodes, carrying, anchors, strict=True):
        anchor = np.where(mask[:, None], seat, pick)
        gripped = gripping(episode, mask)
        length = np.flatnonzero(gripped)[-1] + 1
        tables.append(_steps(_gripped_squarely(episode, gripped), mask, anchor, length))
        tool = episode.tool
        starts.append([*(pick - seat)[:2], *(tool.position[0] - seat), *tool.orientation[0]])
    return concatenate(tables), np.array(starts)
