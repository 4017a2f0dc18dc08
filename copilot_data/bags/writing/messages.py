"""Plain values as serialised messages on our own topics, without ROS."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from copilot_core.arrays import Array
from copilot_core.topics import JOINTS, POSE, STATUS, TYPES, WRENCH
from copilot_data.bags.reading.messages import RawMessage, typestore


def motion_message(
    topic: str,
    stamp: int,
    values: Array,
    frame: str = "",
    joints: Sequence[str] = ("gripper",),
    kind: str = "",
) -> RawMessage:
    """Return a pose, a wrench, a switch, or joints' positions and then any speeds and efforts."""
    kind, values = kind or TYPES[topic], np.ascontiguousarray(values, float)
    time = _make("builtin_interfaces/Time", *divmod(stamp, 10**9))
    header, first, rest = _make("std_msgs/Header", time, frame), values[:3], values[3:]
    fields: list[Any] = [bool(values[0])]
    if kind == POSE:
        halves = [_make("geometry_msgs/Point", *first), _make("geometry_msgs/Quaternion", *rest)]
        fields = [header, _make("geometry_msgs/Pose", *halves)]
    elif kind == WRENCH:
        halves = [_make("geometry_msgs/Vector3", *half) for half in (first, rest)]
        fields = [header, _make("geometry_msgs/Wrench", *halves)]
    elif kind == JOINTS:
        fields = [header, list(joints), *np.split(values, [len(joints), 2 * len(joints)])]
    return _serialised(topic, kind, stamp, fields)


def driver_message(stamp: int, by_policy: bool) -> RawMessage:
    """Return the `operator/status` that says who drives."""
    driver = _make("diagnostic_msgs/KeyValue", "driver", "policy" if by_policy else "operator")
    return _serialised("operator/status", STATUS, stamp, [0, "teleop_input", "", "", [driver]])


def _make(name: str, *fields: Any) -> Any:
    return typestore().types[name.replace("/", "/msg/")](*fields)


def _serialised(topic: str, kind: str, stamp: int, fields: list[Any]) -> RawMessage:
    data = typestore().serialize_cdr(typestore().types[kind](*fields), kind)
    return RawMessage(f"/{topic}", kind, stamp, bytes(data))
