"""ros2_control's controller manager, whose word on a switch is checked against its list."""

import time
from collections.abc import Sequence
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor

from copilot_core.errors import UserError
from copilot_nodes.robots import Steps
from copilot_nodes.robots.calls import Service
from copilot_nodes.ros.interfaces import interface
from copilot_nodes.ros.node import RigNode

_KINDS = "controller_manager_msgs/srv"
_BEST_EFFORT = 1  # A controller that is already in the state asked for is no error.
_ACTIVE = 3  # of lifecycle_msgs/State
_PERIOD = 0.1  # s between two looks at the list


class ControllerManager:
    """`states` gives each loaded controller's state, such as `active`, as last listed."""

    def __init__(self, node: RigNode, name: str) -> None:
        self._switch = Service(node, f"{_KINDS}/SwitchController", f"{name}/switch_controller")
        self._list = Service(node, f"{_KINDS}/ListControllers", f"{name}/list_controllers")
        self._hardware = Service(
            node, f"{_KINDS}/SetHardwareComponentState", f"{name}/set_hardware_component_state"
        )
        self.states: dict[str, str] = {}
        self._watching = self._watch()

    def poll(self) -> None:
        """Keep `states` up to date. Call this often."""
        next(self._watching)

    def activate(self, controllers: Sequence[str]) -> Steps:
        """Activate controllers, and complain unless they then are active."""
        yield from self._switching(activate_controllers=list(controllers))
        for name in controllers:
            if (state := self.states.get(name, "not loaded")) != "active":
                raise UserError(
                    f"{name} is still {state}: load it, deactivate any other controller that "
                    "moves the arm, and see the bring-up's log"
                )

    def deactivate(self, controller: str) -> Steps:
        """Deactivate a controller, and complain if it then is active."""
        yield from self._switching(deactivate_controllers=[controller])
        if self.states.get(controller) == "active":
            raise UserError(f"{controller} is still active: see the bring-up's log")

    def activate_hardware(self, name: str) -> Steps:
        """Activate a hardware component."""
        active = interface("lifecycle_msgs/msg/State")(id=_ACTIVE, label="active")
        yield from self._hardware.require(
            "activating the hardware", "see the bring-up's log", name=name, target_state=active
        )

    def _switching(self, **change: list[str]) -> Steps:
        """A best-effort switch drops a controller that fails its checks, and still says `ok`."""
        yield from self._switch.call("switching controllers", strictness=_BEST_EFFORT, **change)
        self.states = _states((yield from self._list.call("switching controllers")))
        self._watching = self._watch()  # An answer that is on its way may predate the switch.

    def _watch(self) -> Steps:
        while True:
            due = time.monotonic() + _PERIOD
            try:
                self.states = _states((yield from self._list.call("listing controllers")))
            except UserError:
                self.states = {}
            while time.monotonic() < due:
                yield "waiting"


def states_now(name: str, namespace: str, seconds: float) -> dict[str, str]:
    """Wait for a manager's list, before any node spins. It is empty if none comes in time."""
    kind, executor = interface(f"{_KINDS}/ListControllers"), SingleThreadedExecutor()
    node = rclpy.create_node("controller_lister", namespace=namespace, use_global_arguments=False)
    try:
        client = node.create_client(kind, f"{name}/list_controllers")
        if not client.wait_for_service(seconds):
            return {}
        executor.add_node(node)
        executor.spin_until_future_complete(future := client.call_async(kind.Request()), seconds)
        return _states(future.result()) if future.done() else {}
    finally:
        executor.shutdown()
        node.destroy_node()


def _states(answer: Any) -> dict[str, str]:
    return {controller.name: controller.state for controller in answer.controller}
