"""ros2_control's controller manager, as its source behaves."""

from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.parameter import Parameter

from copilot_core.robot.hardware import Ros2
from copilot_nodes.ros.interfaces import interface
from copilot_nodes.ros.node import RigNode

_STRICT = 2


class Manager:
    """Knows which controllers are active. Without `ros2.manager`, it offers no services for it."""

    def __init__(self, node: RigNode, names: Ros2) -> None:
        self._node, self._names = node, names
        self._loaded = {names.controller, *names.broadcasters}
        # As the docs say to spawn it: inactive, unless the pose would then be missing.
        waits = names.manager and not names.pose_needs_controller
        self._active = self._loaded - {names.controller} if waits else set(self._loaded)
        self.hardware = True  # whether its component is active
        self.robot_in_error = False  # which keeps the component from being activated
        self._switched = self._claimed = False
        if names.controller:
            node.create_service(GetParameters, f"{names.controller}/get_parameters", self._gains)
        if names.manager:
            for kind, name, answer in (
                ("SwitchController", "switch_controller", self._switch),
                ("ListControllers", "list_controllers", self._list),
                ("SetHardwareComponentState", "set_hardware_component_state", self._activate),
            ):
                service = interface(f"controller_manager_msgs/srv/{kind}")
                node.create_service(service, f"{names.manager}/{name}", answer)
            node.serve("sim/deactivate", self.deactivate)
            node.serve("sim/claim", self._toggle_claim)

    @property
    def controlling(self) -> bool:
        """Whether the pose controller is active."""
        return self._names.controller in self._active

    def publishes(self, topic: str) -> bool:
        """Return whether a state topic is alive: it is not while its own controller is inactive."""
        idle = self._loaded - self._active
        return self.hardware and not any(topic.startswith(f"{name}/") for name in idle)

    def deactivate(self) -> tuple[bool, str]:
        """Deactivate the pose controller, as another program would."""
        self._become(self._active - {self._names.controller})
        return True, "the controller is inactive"

    def lose_hardware(self) -> None:
        """Deactivate the component and every controller, as when reading it fails."""
        self.hardware = False
        self._become(set())

    def restart(self) -> None:
        """Activate everything."""
        self.hardware = True
        self._become(set(self._loaded))

    def take_switch(self) -> bool:
        """Return whether the controller has started or stopped since the last call."""
        switched, self._switched = self._switched, False
        return switched

    def _become(self, active: set[str]) -> None:
        self._switched |= self._names.controller in active ^ self._active
        self._active = active

    def _toggle_claim(self) -> tuple[bool, str]:
        self._claimed = not self._claimed
        if self._claimed:
            self.deactivate()
        return True, "another controller has the joints" if self._claimed else "the joints are free"

    def _activate(self, request: Any, response: Any) -> Any:
        asked = request.name == self._names.hardware and request.target_state.label == "active"
        response.ok = asked and not self.robot_in_error
        self.hardware |= response.ok
        return response

    def _switch(self, request: Any, response: Any) -> Any:
        starting, stopping = set(request.activate_controllers), set(request.deactivate_controllers)
        able = self._loaded - self._active if self.hardware else set()
        if self._claimed:
            able.discard(self._names.controller)
        # A best-effort switch drops what it cannot do, and calls that a success.
        response.ok = request.strictness != _STRICT or (
            starting <= able and stopping <= self._active
        )
        if response.ok:
            self._become((self._active - stopping) | (starting & able))
        return response

    def _list(self, request: Any, response: Any) -> Any:
        listed = interface("controller_manager_msgs/msg/ControllerState")
        response.controller = [
            listed(name=name, state="active" if name in self._active else "inactive")
            for name in sorted(self._loaded)
        ]
        return response

    def _gains(self, request: Any, response: Any) -> Any:
        gains = self._node.profile.compliance  # What it is set to, and not what it really has.
        values = dict.fromkeys(self._names.stiffness, gains.stiffness)
        values |= dict.fromkeys(self._names.angular_stiffness, gains.angular_stiffness)
        if set(request.names) <= set(values):  # rclcpp gives nothing if one name is unknown.
            asked = [Parameter(name, value=values[name]) for name in request.names]
            response.values = [parameter.get_parameter_value() for parameter in asked]
        return response
