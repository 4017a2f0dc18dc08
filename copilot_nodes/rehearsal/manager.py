"""The controller manager and the robot's own services, as franka_ros2 documents them."""

import math
from functools import partial
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.action import ActionServer
from rclpy.parameter import Parameter

from copilot_core.hardware import Ros2
from copilot_nodes.interfaces import interface
from copilot_nodes.node import RigNode
from copilot_nodes.robots.ros2_control import SETUP

_DEFAULT_THRESHOLD = 20.0  # N, until the robot is told another: too low for contact work


class Manager:
    """A reflex deactivates everything, which then comes back only in the right order."""

    def __init__(self, node: RigNode, names: Ros2) -> None:
        self._node, self._names, franka = node, names, node.profile.franka
        self.broadcasting, self.controlling = True, not names.manager
        self._error, self._hardware, self._switched = False, True, False
        told = franka.collision_force if franka else math.inf
        self.threshold = _DEFAULT_THRESHOLD if names.setup else told
        self.payload = 0.0  # kg, as told. Its physics take no notice.
        if names.controller:
            node.create_service(GetParameters, f"{names.controller}/get_parameters", self._gains)
        if names.manager:
            for kind, name, answer in (
                ("SwitchController", "switch_controller", self._switch),
                ("SetHardwareComponentState", "set_hardware_component_state", self._activate),
            ):
                service = interface(f"controller_manager_msgs/srv/{kind}")
                node.create_service(service, f"{names.manager}/{name}", answer)
        for name, kind in SETUP.items() if names.setup else ():
            service = interface(f"franka_msgs/srv/{kind}")
            node.create_service(service, f"{names.setup}/{name}", partial(self._set, name))
        if names.recovery_action:
            action = interface("franka_msgs/action/ErrorRecovery")
            ActionServer(node, action, names.recovery_action, partial(self._recover, action))
        for name in names.recovery_services:
            node.serve(name, self._clear)

    def reflex(self) -> tuple[bool, str]:
        """Stop, as after a collision."""
        self._error = self._switched = True
        self._hardware = self.broadcasting = self.controlling = False
        return True, "a reflex has stopped the arm"

    def take_switch(self) -> bool:
        """Return whether the controller has started or stopped since the last call."""
        switched, self._switched = self._switched, False
        return switched

    def _clear(self) -> tuple[bool, str]:
        if self._error and not self._names.manager:  # Such a driver restarts its controllers.
            self._hardware = self.broadcasting = self.controlling = self._switched = True
        self._error = False
        return True, "the error is cleared"

    def _recover(self, action: Any, goal: Any) -> Any:
        if self.controlling:
            goal.abort()
        else:
            self._clear()
            goal.succeed()
        return action.Result()

    def _activate(self, request: Any, response: Any) -> Any:
        asked = request.name == self._names.hardware and request.target_state.label == "active"
        response.ok = asked and not self._error
        self._hardware |= response.ok
        return response

    def _switch(self, request: Any, response: Any) -> Any:
        names, starting = self._names, set(request.activate_controllers)
        known = {names.controller, *names.broadcasters}
        response.ok = self._hardware and {*starting, *request.deactivate_controllers} <= known
        if response.ok:
            before = self.controlling
            self.broadcasting |= not starting.isdisjoint(names.broadcasters or known)
            self.controlling |= names.controller in starting
            self.controlling &= names.controller not in request.deactivate_controllers
            self._switched |= self.controlling != before
        return response

    def _set(self, name: str, request: Any, response: Any) -> Any:
        response.success = not self.controlling
        if self.controlling:
            response.error = "command exception error"
        elif name == "set_load":
            self.payload = request.mass
        elif "collision" in name:
            self.threshold = float(min(request.upper_force_thresholds_nominal[:3]))
        return response

    def _gains(self, request: Any, response: Any) -> Any:
        gains = self._node.profile.compliance  # What it is set to, and not what it really has.
        values = dict.fromkeys(self._names.stiffness, gains.stiffness)
        values |= dict.fromkeys(self._names.angular_stiffness, gains.angular_stiffness)
        if set(request.names) <= set(values):  # rclcpp gives nothing if one name is unknown.
            asked = [Parameter(name, value=values[name]) for name in request.names]
            response.values = [parameter.get_parameter_value() for parameter in asked]
        return response
