"""Setting up, activating and recovering a robot under ros2_control."""

from typing import Any

import numpy as np
from rclpy.parameter import parameter_value_to_python

from copilot_core.errors import UserError
from copilot_core.hardware import Ros2
from copilot_nodes.interfaces import interface
from copilot_nodes.node import RigNode
from copilot_nodes.robots import Steps
from copilot_nodes.robots.calls import Action, Service

_BEST_EFFORT = 1  # A controller that is already in the state asked for is no error.
_ACTIVE = 3  # of lifecycle_msgs/State
_SEE_LOG = "see the bring-up's log"
_RELEASE = "release the robot's stop button, and check that its own panel shows no error"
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
        if names.manager:
            kinds, manager = "controller_manager_msgs/srv", names.manager
            self._switch = Service(
                node, f"{kinds}/SwitchController", f"{manager}/switch_controller"
            )
            self._hardware = Service(
                node,
                f"{kinds}/SetHardwareComponentState",
                f"{manager}/set_hardware_component_state",
            )
        if names.recovery_action:
            self._recovery = Action(node, "franka_msgs/action/ErrorRecovery", names.recovery_action)
        self._triggers = [Service(node, "std_srvs/srv/Trigger", n) for n in names.recovery_services]
        self._setup = {
            name: Service(node, f"franka_msgs/srv/{kind}", f"{names.setup}/{name}")
            for name, kind in SETUP.items()
            if names.setup
        }

    def require_gains(self) -> Steps:
        """Refuse a controller so stiff that the target's lead would exceed the force limit."""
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
        yield from self._switching(deactivate_controllers=[self._names.controller])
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

    def activate(self) -> Steps:
        """Activate the pose controller."""
        yield from self._switching(activate_controllers=[self._names.controller])

    def clear_error(self) -> Steps:
        """Clear the robot's error, and bring its state back, in the order that its maker gives."""
        names, doing = self._names, "clearing the robot's error"
        if names.recovery_action:
            yield from self._recovery.perform(doing, _RELEASE)
        for trigger in self._triggers:
            yield from trigger.require(doing, _RELEASE)
        if names.hardware:
            active = interface("lifecycle_msgs/msg/State")(id=_ACTIVE, label="active")
            yield from self._hardware.require(
                "activating the hardware", _SEE_LOG, name=names.hardware, target_state=active
            )
        if names.broadcasters:
            yield from self._switching(activate_controllers=list(names.broadcasters))

    def _switching(self, **change: list[str]) -> Steps:
        if self._names.manager:
            yield from self._switch.require(
                "switching controllers", _SEE_LOG, strictness=_BEST_EFFORT, **change
            )
