"""A lined pocket in which the held part waits, at any angle to gravity.

It stands on one board with the fixture. Its four pads squeeze a box around the part's leading end,
hard enough for some times the part's weight. So it hangs there by friction alone.
"""

from itertools import product

import mujoco
import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import Pose, from_rotvec, rotate
from copilot_core.task import Task
from copilot_core.task.grasp import UPRIGHT
from sim_training.world.assembly import DECOR, HOLDER, Parts
from sim_training.world.shapes import HIDDEN

_BOX = mujoco.mjtGeom.mjGEOM_BOX
_DEEPEST = 0.012  # m
_WALL, _SQUEEZE = 0.005, 0.0002  # m
# In MuJoCo a sliding contact presses harder by its friction, so a rough lining would not let go.
_LINING = {"solref": [0.02, 1], "solimp": [0.98, 0.98, 0.001, 0.5, 2], "friction": [0.1, 0, 0]}
_DARK, _WOOD = [0.2, 0.42, 0.5, 1], [0.72, 0.66, 0.56, 1]
_BORDER, _BOARD = 0.035, 0.008  # m around the parts, and of thickness


def holder_pose(task: Task, parts: Parts) -> Pose:
    """Return where the held part waits, in the fixed part's frame, as a batch of one."""
    layout = task.layout
    offset = np.array([[*np.subtract(layout.held, layout.fixed), -parts.mouth_height]])
    return Pose(rotate(from_rotvec(np.array([0, 0, -layout.heading])), offset), UPRIGHT[None])


def holder_depth(task: Task) -> float:
    """Return how much of the part the holder takes in."""
    return min(_DEEPEST, task.parts.depth)


def add_holder(parts: Parts, foot: Array, fixed: mujoco.MjsBody, held: mujoco.MjsBody) -> None:
    """Add the holder for a leading end whose box has the (2, 3) corners `foot`."""
    middle, half = foot.mean(axis=0), np.ptp(foot, axis=0) / 2
    held.add_geom(type=_BOX, size=half, pos=middle, mass=0, group=HIDDEN, **HOLDER)
    centre = holder_pose(parts.task, parts).position[0] + middle
    for axis, side in product((0, 1), (-1, 1)):
        size, across = half + np.array([_WALL, _WALL, 0]), np.eye(3)[axis]
        size[axis] = _WALL / 2
        at = centre + side * across * (half[axis] + _WALL / 2 - _SQUEEZE)
        fixed.add_geom(type=_BOX, size=size, pos=at, priority=3, rgba=_DARK, **_LINING, **HOLDER)


def add_board(parts: Parts, fixture: Array, fixed: mujoco.MjsBody) -> None:
    """Draw the board that a fixture, whose box has (2, 3) corners, and its holder are on."""
    spots = np.vstack([fixture, holder_pose(parts.task, parts).position])[:, :2]
    low, high = spots.min(axis=0) - _BORDER, spots.max(axis=0) + _BORDER
    size, at = (
        [*(high - low) / 2, _BOARD / 2],
        [*(high + low) / 2, -parts.mouth_height - _BOARD / 2],
    )
    fixed.add_geom(type=_BOX, size=size, pos=at, rgba=_WOOD, **DECOR)
