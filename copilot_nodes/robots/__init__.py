"""Robots, behind one protocol. A profile's `driver` names a module here that has `connect`."""

from typing import NamedTuple, Protocol

from copilot_core.arrays import Array
from copilot_core.geometry import Pose


class RobotState(NamedTuple):
    """One robot's state, as a batch of one."""

    tool: Pose
    wrench: Array  # (1, 6)
    gripper: Array  # (1, 1)
    time: float  # when it was measured, on the bridge's monotonic clock


class Robot(Protocol):
    """An arm under Cartesian compliance. It keeps its last target until it gets another."""

    def read(self) -> RobotState:
        """Return the newest state, without waiting."""

    def send(self, target: Pose, gripper: float | None) -> None:
        """Set the target. With None, the gripper goes on as it is."""
