"""The frame in which a task is simulated, and in which its operator is modelled.

Its z points out of the fixed part, so that there every insertion goes down. Gravity, the arm and
the workspace are turned to suit. Topics and bags are in the robot's base frame, which for a task
that is approached from above is the same frame.
"""

from itertools import product
from typing import Self

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import Pose, compose, inverse, multiply, relative, rotate
from copilot_core.robot import RobotProfile
from copilot_core.robot.arm import Arm, load_arm
from copilot_core.task import Task

_UP = np.array([0.0, 0, 1])
_OVER = np.array([0.0, -1, 0, 0])  # half a turn about y
_OVERHEAD = -0.95  # the z of an axis near which the shortest turn is ill defined


def turn_onto(axis: Array) -> Array:
    """Return the quaternion of the shortest turn that takes z onto an axis."""
    axis = np.asarray(axis, float) / np.linalg.norm(axis)
    if axis[2] < _OVERHEAD:
        return multiply(_OVER, turn_onto(rotate(inverse(_OVER), axis)))
    halfway = np.append(np.cross(_UP, axis), 1 + axis[2])
    return halfway / np.linalg.norm(halfway)


class CellFrame:
    """Converts to and from the base frame. Where the two are the same, it changes nothing."""

    def __init__(self, out: Array = _UP, origin: Array = (0.0, 0.0, 0.0)) -> None:
        """Take the cell's z axis and its origin, in the base frame."""
        self._pose = Pose(np.array([origin], float), turn_onto(out)[None])
        self.moved = bool(self._pose.position.any() or self._pose.orientation[0, :3].any())
        self.base = self.to_cell(Pose(np.zeros((1, 3)), np.array([[0.0, 0, 0, 1]])))
        self.up = rotate(self.base.orientation[0], _UP)  # against gravity, in the cell's axes

    @classmethod
    def of(cls, task: Task) -> Self:
        """Return a task's frame."""
        return cls(-np.array(task.layout.approach), task.layout.origin)

    def to_base(self, pose: Pose) -> Pose:
        """Return n poses of the cell's frame in the base frame."""
        return compose(self._pose, pose) if self.moved else pose

    def to_cell(self, pose: Pose) -> Pose:
        """Undo `to_base`."""
        return relative(self._pose, pose) if self.moved else pose

    def point_to_base(self, point: Array) -> Array:
        """Return (..., 3) points of the cell's frame in the base frame."""
        return self._pose.position[0] + rotate(self._pose.orientation[0], np.asarray(point, float))

    def pairs_to_base(self, pairs: Array) -> Array:
        """Return (n, 6) wrenches or residuals in base axes."""
        return self._turned(self._pose, pairs)

    def pairs_to_cell(self, pairs: Array) -> Array:
        """Undo `pairs_to_base`."""
        return self._turned(self.base, pairs)

    def arm(self, robot: RobotProfile) -> Arm | None:
        """Return the robot's arm, if it has one, standing where it does in the cell."""
        foot = tuple(np.hstack(self.base)[0].tolist())
        return load_arm(robot.arm).model_copy(update={"foot": foot}) if robot.arm else None

    def robot(self, robot: RobotProfile) -> RobotProfile:
        """Return a profile whose workspace is the cell's least box around the robot's own."""
        if not self.moved:
            return robot
        ends = zip(robot.limits.workspace_low, robot.limits.workspace_high, strict=True)
        corners = self.base.position + rotate(self.base.orientation, np.array([*product(*ends)]))
        low, high = (tuple(end.tolist()) for end in (corners.min(axis=0), corners.max(axis=0)))
        limits = robot.limits.model_copy(update={"workspace_low": low, "workspace_high": high})
        return robot.model_copy(update={"limits": limits})

    def _turned(self, by: Pose, pairs: Array) -> Array:
        if not self.moved:
            return pairs
        return rotate(by.orientation[0], pairs.reshape(-1, 3)).reshape(pairs.shape)
