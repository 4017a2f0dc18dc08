"""franka_ros2 v3.4.0, with the settings of config/bringup."""

from functools import partial
from typing import Any, ClassVar

from rclpy.action import ActionServer

from copilot_core.robot.hardware import Ros2
from copilot_nodes.rehearsal.manager import Manager
from copilot_nodes.rehearsal.vendors.driver import Driver
from copilot_nodes.robots.ros2_control import SETUP
from copilot_nodes.ros.interfaces import interface
from copilot_nodes.ros.node import RigNode

_DEFAULT_THRESHOLD = 20.0  # N, until the robot is told another: too low for contact work


class FrankaDriver(Driver):
    """A reflex under control deactivates everything, which comes back only in the right order.

    With no controller active the state goes on, as it does once the bring-up has been restarted.
    The robot then still refuses its settings.
    """

    RATES: ClassVar[dict[str, float]] = {"franka_robot_state_broadcaster": 500, "joint_states": 30}

    def __init__(self, node: RigNode, names: Ros2, manager: Manager) -> None:
        super().__init__(node, names, manager)
        if names.setup:
            self.threshold = _DEFAULT_THRESHOLD
            for name, kind in SETUP.items():
                service = interface(f"franka_msgs/srv/{kind}")
                node.create_service(service, f"{names.setup}/{name}", partial(self._set, name))
        if names.recovery_action:
            action = interface("franka_msgs/action/ErrorRecovery")
            ActionServer(node, action, names.recovery_action, partial(self._recover, action))

    @property
    def stopped(self) -> bool:
        """Whether the arm drops its commands."""
        return self._manager.robot_in_error or not self._manager.hardware

    def stop(self) -> None:
        """Go into a reflex."""
        self._manager.robot_in_error = True
        if self._manager.controlling:
            self._manager.lose_hardware()

    def _recover(self, action: Any, goal: Any) -> Any:
        if self._manager.controlling:
            goal.abort()
        else:
            self._manager.robot_in_error = False
            goal.succeed()
        return action.Result()

    def _set(self, name: str, request: Any, response: Any) -> Any:
        manager = self._manager
        mode = "Reflex" if manager.robot_in_error else "Move" if manager.controlling else ""
        response.success = not mode
        if mode:
            response.error = f"the command is rejected in the mode {mode}"
        elif name == "set_load":
            self.payload = request.mass
        elif "collision" in name:
            self.threshold = float(min(request.upper_force_thresholds_nominal[:3]))
        return response
