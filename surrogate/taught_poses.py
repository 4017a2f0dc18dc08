"""Where the parts are, from a manual pick and assembly."""

from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.geometry import Pose, from_rotvec, multiply, to_matrix
from copilot_core.task import Task
from copilot_core.task.cell_frame import CellFrame
from copilot_data.episodes.episode import Episode
from surrogate.knn.anchors import carrying_steps, gripping, pick_step, seat_point
from surrogate.knn.demonstrations import shows_pick
from surrogate.knn.upright import in_cell

_UP = np.array([0.0, 0, 1])
_UPRIGHT_WITHIN = np.radians(15)  # A wrist steered by eye is a few degrees off.
_APART = 0.03  # m across the table between a pick and a seat, at least


class Taught(NamedTuple):
    """One part, by the conventions of a task."""

    pose: Pose  # the median, as a batch of one
    scatter: float  # m from it to the farthest episode's, across the table


class TaughtPoses(NamedTuple):
    """What some episodes teach."""

    parts: dict[str, Taught]
    episodes: int
    assumed: list[str]


def teach(episodes: list[Episode], task: Task, tilted: bool = False) -> TaughtPoses:
    """Return both parts' poses. Their axes lie along the approach, or with `tilted`, the gripper.

    The part is taken to be gripped as the task says. An error in that shifts both poses alike, so
    it cancels between them, which is what a copilot looks at.
    """
    usable = [e for e in episodes if e.succeeded is not False and shows_pick(e)]
    if not usable:
        raise UserError(
            "no episode shows an open gripper picking a part and seating it: record one, "
            "and label it a success."
        )
    assumed = list(dict.fromkeys(note for episode in usable for note in episode.assumed))
    if count := len(episodes) - len(usable):
        assumed.append(f"{count} episode(s) failed or show no pick, and are left out")
    if count := sum(episode.succeeded is None for episode in usable):
        assumed.append(f"{count} episode(s) have no outcome, and are taken to end seated")
    frame, grasp, headed = CellFrame.of(task), task.grasp.height, task.parts.symmetry > 0
    picks, seats = np.swapaxes([_pick_and_seat(in_cell(e, frame)) for e in usable], 0, 1)
    parts = {
        "fixed": _below(seats, grasp - task.parts.depth, tilted, headed),
        "held": _below(picks, grasp, tilted, headed),
    }
    parts = {name: part._replace(pose=frame.to_base(part.pose)) for name, part in parts.items()}
    return TaughtPoses(parts, len(usable), assumed)


def _pick_and_seat(episode: Episode) -> Array:
    """Return two rows, each of the fingertips' position, the way back up the tool, and its x."""
    carrying, (position, orientation) = carrying_steps(episode), episode.tool
    seat = seat_point(position[gripping(episode, carrying)])
    steps = [pick_step(episode, carrying), np.linalg.norm(position - seat, axis=1).argmin()]
    if np.linalg.norm((position[steps[0]] - seat)[:2]) < _APART:
        raise UserError(
            f"in {episode.bag.path} the part ends where it was picked: teach from an episode "
            "that ends with it seated."
        )
    axes = to_matrix(orientation[steps])
    return np.hstack([position[steps], -axes[..., 2], axes[..., 0]])


def _below(fingertips: Array, depth: float, tilted: bool, headed: bool) -> Taught:
    position, axis, side = np.split(np.median(fingertips, axis=0), 3)
    across = np.cross(_UP, axis)
    angle = np.arctan2(np.linalg.norm(across), axis[2])
    if angle > _UPRIGHT_WITHIN and not tilted:
        raise UserError(
            f"the gripper was {np.degrees(angle):.0f} degrees from the task's approach: teach "
            "with it square, or give --tilted if the part really leans."
        )
    turned = from_rotvec(across[None] / (np.linalg.norm(across) + 1e-12) * angle * tilted)
    if headed:  # A part that is not round lies square to the fingers.
        turned = multiply(turned, from_rotvec(np.arctan2(side[1], side[0]) * _UP))
    scatter = np.linalg.norm(fingertips[:, :2] - position[:2], axis=1).max()
    return Taught(Pose(position - depth * to_matrix(turned)[..., 2], turned), float(scatter))
