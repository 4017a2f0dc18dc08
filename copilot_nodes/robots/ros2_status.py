"""Robots that drop their commands while their state goes on, and say so on a topic of their own."""

from collections.abc import Callable
from typing import Any, NamedTuple

from copilot_core.robot.hardware import Ros2

SERVO_MODE = 1  # of an xArm, in which it takes a stream of joint targets
_READY_UP_TO = 2  # of an xArm's states: 3 is paused, 4 stopped, and 5 follows a change of mode


class Status(NamedTuple):
    """A topic that tells whether the robot obeys."""

    topic: str
    kind: str
    stopped: Callable[[Any], str]  # from a message to why it does not, or to nothing


def status_of(names: Ros2) -> Status | None:
    """Return the status that a profile names, if any."""
    if names.xarm:
        return Status(f"{names.xarm}/robot_states", "xarm_msgs/msg/RobotMsg", _xarm_stopped)
    if names.speed_scaling:
        return Status(names.speed_scaling, "std_msgs/msg/Float64", _ur_stopped)
    return None


def _xarm_stopped(message: Any) -> str:
    if message.err:
        return f"the xArm has the error C{message.err}"
    if message.state > _READY_UP_TO:
        return f"the xArm is stopped, in state {message.state}"
    if message.mode != SERVO_MODE:
        return f"the xArm is in mode {message.mode}, not in servo mode"
    return ""


def _ur_stopped(message: Any) -> str:
    stopped = "the robot's program is not running, as after a protective or an emergency stop"
    return "" if message.data > 0 else stopped
