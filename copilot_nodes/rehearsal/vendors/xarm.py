"""xarm_ros2 for Jazzy, started with report_type:=dev."""

from functools import partial
from typing import Any, ClassVar

from copilot_core.robot.hardware import Ros2
from copilot_nodes.rehearsal.manager import Manager
from copilot_nodes.rehearsal.vendors.driver import Driver
from copilot_nodes.ros.interfaces import interface
from copilot_nodes.ros.node import RigNode

_REPORTS = 100  # Hz
_SERVICES = {
    "clean_error": "Call",
    "motion_enable": "SetInt16ById",
    "set_mode": "SetInt16",
    "set_state": "SetInt16",
}
_POSITION, _SERVO = 0, 1  # modes
_READY, _STOPPED, _CHANGED = 2, 4, 5  # states
_COLLISION = 31  # the error's number
_ALL_JOINTS = 8


class XArmDriver(Driver):
    """In error it drops its commands, and the controller goes on with frozen joints."""

    RATES: ClassVar[dict[str, float]] = {
        "cartesian_compliance_controller": 150,
        "xarm": _REPORTS,
        "joint_states": 10,  # joint_state_publisher's default
    }
    freezes = True
    reports_fingers_at_rest = False

    def __init__(self, node: RigNode, names: Ros2, manager: Manager) -> None:
        super().__init__(node, names, manager)
        kind, self._topic = interface("xarm_msgs/msg/RobotMsg"), f"{names.xarm}/robot_states"
        self._said, self._enabled = kind(state=_READY, mode=_SERVO), True
        for name, service in _SERVICES.items():
            answer = partial(self._answer, name)
            node.create_service(
                interface(f"xarm_msgs/srv/{service}"), f"{names.xarm}/{name}", answer
            )
        node.offer(self._topic, kind=kind)
        node.every(1 / _REPORTS, self._tell)

    @property
    def stopped(self) -> bool:
        """Whether the arm drops its commands."""
        said = self._said
        return bool(said.err or said.state > _READY or said.mode != _SERVO)

    def stop(self) -> None:
        """Go into an error, which also leaves servo mode."""
        said, self._enabled = self._said, False
        said.err, said.state, said.mode = _COLLISION, _STOPPED, _POSITION

    def _answer(self, name: str, request: Any, response: Any) -> Any:
        said = self._said
        if name == "clean_error":
            said.err = 0
        elif said.err:
            response.ret = 1
        elif name == "motion_enable":
            self._enabled = request.id == _ALL_JOINTS and bool(request.data)
        elif name == "set_mode":
            said.mode, said.state = request.data, _CHANGED
        else:
            said.state = _READY if request.data == 0 and self._enabled else _STOPPED
        return response

    def _tell(self) -> None:
        stamp = self._said.header.stamp
        stamp.sec, stamp.nanosec = divmod(self._node.now(), 10**9)
        self._node.send_message(self._topic, self._said)
