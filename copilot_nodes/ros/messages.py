"""ROS messages to and from plain values."""

from functools import cache
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from copilot_core.inbox import Sample
from copilot_core.topics import TYPES
from copilot_nodes.ros.interfaces import interface


@cache
def message_class(topic: str) -> Any:
    """Return the class of one of our topics' messages."""
    return interface(TYPES[topic])


def to_sample(message: Any, now: int) -> Sample:
    """Return a stamped pose, wrench or twist, or a JointState, as received at `now`, in ns."""
    if hasattr(message, "pose"):
        p, q = message.pose.position, message.pose.orientation
        values = [p.x, p.y, p.z, q.x, q.y, q.z, q.w]
    elif hasattr(message, "wrench") or hasattr(message, "twist"):
        f, t = _vectors(message)
        values = [f.x, f.y, f.z, t.x, t.y, t.z]
    else:
        values = list(message.position[:1])
    header = message.header
    stamp = header.stamp.sec * 10**9 + header.stamp.nanosec
    return Sample(values, stamp, (now - stamp) / 1e9, header.frame_id)


def fill(message: Any, values: list[float], stamp: int, frame: str) -> None:
    """Write values into a message of those types. Reusing one is several times faster."""
    header = message.header
    header.stamp.sec, header.stamp.nanosec = divmod(stamp, 10**9)
    header.frame_id = frame
    if len(values) == 7:
        p, q = message.pose.position, message.pose.orientation
        p.x, p.y, p.z, q.x, q.y, q.z, q.w = values
    elif len(values) == 6:
        f, t = _vectors(message)
        f.x, f.y, f.z, t.x, t.y, t.z = values
    else:
        message.name, message.position = ["gripper"], values


def _vectors(message: Any) -> tuple[Any, Any]:
    if hasattr(message, "wrench"):
        return message.wrench.force, message.wrench.torque
    return message.twist.linear, message.twist.angular


def status(name: str, level: bytes, text: str, values: dict[str, str]) -> DiagnosticStatus:
    """Return a status message."""
    pairs = [KeyValue(key=key, value=value) for key, value in values.items()]
    return DiagnosticStatus(level=level, name=name, message=text, values=pairs)


def status_values(message: DiagnosticStatus | None) -> dict[str, str]:
    """Return a status message's values; none if there has been no message."""
    return {pair.key: pair.value for pair in message.values} if message else {}
