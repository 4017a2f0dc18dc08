"""A bag's topics as arrays of stamps and numbers."""

import struct
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from rosbags.serde import SerdeError

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_data.bag import Bag
from copilot_data.messages import RawMessage
from copilot_data.messages import typestore as typestore

Kind = Literal["pose", "wrench", "number"]


def _xyz(vector: Any) -> tuple[float, ...]:
    return (vector.x, vector.y, vector.z)


def _pose(position: Any, rotation: Any) -> tuple[float, ...]:
    return (*_xyz(position), *_xyz(rotation), rotation.w)


_READERS: dict[str, tuple[Kind, Callable[[Any], tuple[float, ...]]]] = {
    "geometry_msgs/msg/Pose": ("pose", lambda m: _pose(m.position, m.orientation)),
    "geometry_msgs/msg/PoseStamped": ("pose", lambda m: _pose(m.pose.position, m.pose.orientation)),
    "geometry_msgs/msg/PoseWithCovarianceStamped": (
        "pose",
        lambda m: _pose(m.pose.pose.position, m.pose.pose.orientation),
    ),
    "geometry_msgs/msg/TransformStamped": (
        "pose",
        lambda m: _pose(m.transform.translation, m.transform.rotation),
    ),
    "geometry_msgs/msg/Wrench": ("wrench", lambda m: _xyz(m.force) + _xyz(m.torque)),
    "geometry_msgs/msg/WrenchStamped": (
        "wrench",
        lambda m: _xyz(m.wrench.force) + _xyz(m.wrench.torque),
    ),
    "sensor_msgs/msg/JointState": (
        "number",
        lambda m: (m.position[0] if len(m.position) else np.nan,),
    ),
    "std_msgs/msg/Bool": ("number", lambda m: (float(m.data),)),
    "std_msgs/msg/Float32": ("number", lambda m: (m.data,)),
    "std_msgs/msg/Float64": ("number", lambda m: (m.data,)),
}


@dataclass(frozen=True)
class Stream:
    """One topic's valid messages, in order of their stamps."""

    kind: Kind
    stamps: Array  # (m,) ns: the header's, or the time of receipt where that is absent or zero
    values: Array  # (m, 7) position and quaternion, (m, 6) wrench, or (m, 1)
    invalid: int  # messages left out for a NaN or a zero quaternion
    received: Array | None = None  # (m,) ns


@dataclass(frozen=True)
class Contents:
    """All that one pass through a bag finds."""

    bag: Bag
    types: dict[str, str]
    counts: Counter[str]
    seconds: float
    streams: dict[str, Stream]  # of the topics whose types hold motion


def decode(bag: Bag, raw: RawMessage) -> Any:
    """Return a message of a standard type as an object."""
    try:
        return typestore().deserialize_cdr(raw.data, raw.type)
    except (SerdeError, struct.error, ValueError, AssertionError, IndexError) as error:
        raise UserError(
            f"{bag.path} has a message on {raw.topic} that is not a valid {raw.type}: copy the "
            "bag again, or move it out of the folder."
        ) from error


def read_contents(bag: Bag) -> Contents:
    """Count every message, and decode those that hold motion."""
    types: dict[str, str] = {}
    counts: Counter[str] = Counter()
    stamps: defaultdict[str, list[int]] = defaultdict(list)
    values: defaultdict[str, list[tuple[float, ...]]] = defaultdict(list)
    received: defaultdict[str, list[int]] = defaultdict(list)
    first, last = np.inf, -np.inf
    for raw in bag.messages():
        types[raw.topic] = raw.type
        counts[raw.topic] += 1
        first, last = min(first, raw.received), max(last, raw.received)
        if raw.type in _READERS:
            message = decode(bag, raw)
            header = getattr(message, "header", None)
            stamp = header.stamp.sec * 10**9 + header.stamp.nanosec if header else 0
            stamps[raw.topic].append(stamp or raw.received)
            received[raw.topic].append(raw.received)
            values[raw.topic].append(_READERS[raw.type][1](message))
    streams = {t: _stream(_READERS[types[t]][0], stamps[t], values[t], received[t]) for t in stamps}
    return Contents(bag, types, counts, (last - first) / 1e9 if counts else 0.0, streams)


def _stream(
    kind: Kind, stamps: list[int], rows: list[tuple[float, ...]], received: list[int]
) -> Stream:
    values = np.array(rows, dtype=float)
    valid = np.isfinite(values).all(axis=1)
    if kind == "pose":
        valid &= np.linalg.norm(values[:, 3:], axis=1) > 0.5
    ordered, index = np.unique(np.array(stamps)[valid], return_index=True)
    return Stream(
        kind, ordered, values[valid][index], int((~valid).sum()), np.array(received)[valid][index]
    )
