"""Setting up, activating and recovering a robot under ros2_control."""

import time
from typing import Any

import numpy as np
from rclpy.parameter import parameter_value_to_python

from copilot_core.errors import UserError
from copilot_core.robot.hardware import Ros2
from copilot_nodes.robots import Steps
from copilot_nodes.robots.calls import Action, Service
from copilot_nodes.robots.controller_manager import ControllerManager
from copilot_nodes.robots.ros2_status import SERVO_MODE
from copilot_nodes.ros.node import RigNode

_CLEARING = "clearing the robot's error"
_RELEASE = "release the robot's stop button, and check that its own panel shows no error"
_REMOTE = f"{_RELEASE}. A UR must be in remote control, with its External Control program loaded"
_AGAIN = 0.5  # s between two rounds of the recovery services
XARM_RECOVERY: dict[str, tuple[str, dict[str, int]]] = {
    "clean_error": ("Call", {}),
    "motion_enable": ("SetInt16ById", {"id": 8, "data": 1}),  # 8 is every joint
    "set_mode": ("SetInt16", {"data": SERVO_MODE}),
    "set_state": ("SetInt16", {"data": 0}),
}
SETUP = {
    "set_load": "SetLoad",
    "set_tcp_frame": "SetTCPFrame",
    "set_stiffness_frame": "SetStiffnessFrame",
    "set_force_torque_collision_behavior": "SetForceTorqueCollisionBehavior",
}


class Ros2Control:
    """Each method does nothing where the profile names nothing for it."""

    def __init__(self, node: RigNode, names: Ros2) -> None:
        self._profile, self._names = node.profile, names
        if names.controller:
            kind = "rcl_interfaces/srv/GetParameters"
            self._parameters = Service(node, kind, f"{names.controller}/get_parameters")
        self._manager = ControllerManager(node, names.manager) if names.manager else None
        self._xarm = [
            (Service(node, f"xarm_msgs/srv/{kind}", f"{names.xarm}/{name}"), fields)
            for name, (kind, fields) in XARM_RECOVERY.items()
            if names.xarm
        ]
        if names.recovery_action:
            self._recovery = Action(node, "franka_msgs/action/ErrorRecovery", names.recovery_action)
        self._triggers = [Service(node, "std_srvs/srv/Trigger", n) for n in names.recovery_services]
        self._setup = {
            name: Service(node, f"franka_msgs/srv/{kind}", f"{names.setup}/{name}")
            for name, kind in SETUP.items()
            if names.setup
        }

    def require_gains(self) -> Steps:
        """Refuse a controller so stiff that an allowed tracking error exceeds the force limit."""
        names, gains = self._names, self._profile.compliance
        most = dict.fromkeys(names.stiffness, gains.stiffness)
        most |= dict.fromkeys(names.angular_stiffness, gains.angular_stiffness)
        if not most:
            return
        answer = yield from self._parameters.call("reading the controller's gains", names=[*most])
        values = [parameter_value_to_python(value) for value in answer.values]
        if len(values) != len(most) or not all(isinstance(v, int | float) for v in values):
            raise UserError(
                f"{names.controller} lacks one of the parameters {', '.join(most)}: correct "
                "`ros2.stiffness` and `ros2.angular_stiffness` in the profile"
            )
        for (name, limit), value in zip(most.items(), values, strict=True):
            if value > 1.01 * limit:
                raise UserError(
                    f"{names.controller} has {name} {value:g} and the profile's compliance says "
                    f"{limit:g}, so the force limit would not hold: make them agree"
                )

    def set_up(self) -> Steps:
        """Give a Franka its payload, frames and collision thresholds, which it takes at rest."""
        if not (self._setup and (franka := self._profile.franka)):
            return
        yield from self.deactivate()
        if self._names.recovery_action:  # A reflex outlasts its bring-up, and bars these settings.
            yield from self._recovery.perform(_CLEARING, _RELEASE)
        joints, wrench = list(franka.collision_joint_torques), franka.collision_wrench
        unmoved = {"transformation": np.eye(4).ravel().tolist()}  # Desk's, whoever came before
        requests: tuple[dict[str, Any], ...] = (
            {
                "mass": franka.payload,
                "center_of_mass": list(franka.payload_centre),
                "load_inertia": franka.payload_inertia,
            },
            unmoved,
            unmoved,
            {
                "lower_torque_thresholds_nominal": list(map(float, joints)),
                "upper_torque_thresholds_nominal": list(map(float, joints)),
                "lower_force_thresholds_nominal": wrench,
                "upper_force_thresholds_nominal": wrench,
            },
        )
        cure = "stop any other controller that moves the arm, and check the profile's `franka`"
        for service, fields in zip(self._setup.values(), requests, strict=True):
            yield from service.require("setting the payload and thresholds", cure, **fields)

    def inactive(self) -> str:
        """Return how the pose controller has stopped, or nothing. Call this often."""
        names = self._names
        if not self._manager:
            return ""
        self._manager.poll()
        if not self._manager.states:
            return f"{names.manager} does not list its controllers"
        if self._manager.states.get(names.controller) != "active":
            return f"{names.controller} has been deactivated, by a reflex or another program"
        return ""

    def activate(self) -> Steps:
        """Activate the pose controller."""
        if self._manager:
            yield from self._manager.activate([self._names.controller])

    def deactivate(self) -> Steps:
        """Deactivate it, so that it forgets its target."""
        if self._manager:
            yield from self._manager.deactivate(self._names.controller)

    def clear_error(self) -> Steps:
        """Clear the robot's error, and bring its state back, in the order that its maker gives."""
        names = self._names
        yield from self.deactivate()
        if names.recovery_action:
            yield from self._recovery.perform(_CLEARING, _RELEASE)
        for service, fields in self._xarm:
            yield from service.require(_CLEARING, _RELEASE, **fields)
        if self._triggers:
            yield from self._trigger()
        if self._manager and names.hardware:
            yield from self._manager.activate_hardware(names.hardware)
        if self._manager and names.broadcasters:
            yield from self._manager.activate(names.broadcasters)

    def _trigger(self) -> Steps:
        """Call the recovery services in order, again and again until the last one succeeds.

        A UR refuses to be unlocked for 5 s after a protective stop, and to play until it is. It may
        also refuse a step that it did not need.
        """
        until = time.monotonic() + self._profile.timeouts.answer
        cure = _REMOTE if self._names.speed_scaling else _RELEASE
        while True:
            for trigger in self._triggers[:-1]:
                yield from trigger.call(_CLEARING)
            try:
                yield from self._triggers[-1].require(_CLEARING, cure)
                return
            except UserError:
                if (again := time.monotonic() + _AGAIN) > until:
                    raise
            while time.monotonic() < again:
                yield _CLEARING
