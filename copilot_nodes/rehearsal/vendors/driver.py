"""What the rehearsal arm asks of a maker's driver, and the driver of no maker."""

import math
from typing import ClassVar

from copilot_core.robot.hardware import Ros2
from copilot_nodes.rehearsal.manager import Manager
from copilot_nodes.ros.node import RigNode


class Driver:
    """`stopped` says that the arm drops its commands."""

    RATES: ClassVar[dict[str, float]] = {}  # Hz, by the first part of a topic's name
    freezes = False  # whether the controller is given the old joints while the arm is stopped
    reports_fingers_at_rest = True

    def __init__(self, node: RigNode, names: Ros2, manager: Manager) -> None:
        self._node, self._names, self._manager = node, names, manager
        franka = node.profile.franka
        self.threshold = franka.collision_force if franka else math.inf  # N that stop the arm
        self.payload = 0.0  # kg, as told. Its physics take no notice.

    @property
    def stopped(self) -> bool:
        """Whether the arm drops its commands."""
        raise NotImplementedError

    def stop(self) -> None:
        """Stop, as after a collision."""
        raise NotImplementedError

    def rate(self, topic: str) -> float | None:
        """Return a state topic's rate in Hz, or None for that of the physics."""
        return self.RATES.get(topic.lstrip("/").partition("/")[0])


class PlainDriver(Driver):
    """Falls silent when it stops, and comes back whole at any of the recovery services."""

    def __init__(self, node: RigNode, names: Ros2, manager: Manager) -> None:
        super().__init__(node, names, manager)
        for name in names.recovery_services:
            node.serve(name, self._clear)

    @property
    def stopped(self) -> bool:
        """Whether the arm drops its commands."""
        return not self._manager.hardware

    def stop(self) -> None:
        """Stop, as after a collision."""
        self._manager.lose_hardware()

    def _clear(self) -> tuple[bool, str]:
        if self.stopped:
            self._manager.restart()
        return True, "the error is cleared"
