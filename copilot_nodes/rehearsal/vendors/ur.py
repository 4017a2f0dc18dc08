"""ur_robot_driver for Jazzy, in remote control and not headless."""

import math
import time
from typing import ClassVar

from std_msgs.msg import Float64

from copilot_core.robot.hardware import Ros2
from copilot_nodes.rehearsal.manager import Manager
from copilot_nodes.rehearsal.vendors.driver import Driver
from copilot_nodes.ros.node import RigNode

_LOCKED = 5.0  # s after a protective stop in which it cannot be unlocked


class UrDriver(Driver):
    """A protective stop only pauses the program. The controllers and every topic go on."""

    RATES: ClassVar[dict[str, float]] = dict.fromkeys(
        ("cartesian_compliance_controller", "force_torque_sensor_broadcaster", "joint_states"), 500
    )

    def __init__(self, node: RigNode, names: Ros2, manager: Manager) -> None:
        super().__init__(node, names, manager)
        self._playing, self._locked, self._locked_until = True, False, -math.inf
        node.serve("dashboard_client/unlock_protective_stop", self._unlock)
        node.serve("dashboard_client/stop", self._end_program)
        node.serve("dashboard_client/play", self._play)
        resent = (True, "the script is sent, and runs only in headless mode")
        node.serve("io_and_status_controller/resend_robot_program", lambda: resent)
        node.offer(names.speed_scaling, kind=Float64)
        node.every(0.01, self._tell)

    @property
    def stopped(self) -> bool:
        """Whether the arm drops its commands."""
        return not self._playing

    def stop(self) -> None:
        """Go into a protective stop."""
        self._playing, self._locked, self._locked_until = False, True, time.monotonic() + _LOCKED

    def _unlock(self) -> tuple[bool, str]:
        if time.monotonic() < self._locked_until:
            return False, f"a protective stop lasts for at least {_LOCKED:g} s"
        self._locked = False
        return True, "unlocked"

    def _end_program(self) -> tuple[bool, str]:
        self._playing = False
        self._manager.deactivate()  # The driver's controller_stopper does this.
        return True, "stopped"

    def _play(self) -> tuple[bool, str]:
        self._playing = not self._locked
        return self._playing, "playing" if self._playing else "the robot is in a protective stop"

    def _tell(self) -> None:
        self._node.send_message(self._names.speed_scaling, Float64(data=100.0 * self._playing))
