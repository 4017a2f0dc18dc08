"""The numbers in a topic's messages, in the order stored and with nothing left out."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.topics import JOINTS
from copilot_data.bags.reading.columns import Columns

Kind = Literal["pose", "wrench", "twist", "number", "joints"]


def _fields(parent: str, first: str, second: str, axes: str = "xyz") -> tuple[str, ...]:
    return (*(f"{parent}{first}.{a}" for a in "xyz"), *(f"{parent}{second}.{a}" for a in axes))


def _pose(parent: str) -> tuple[str, ...]:
    return _fields(parent, "position", "orientation", "xyzw")


def _transform(parent: str) -> tuple[str, ...]:
    return _fields(parent, "translation", "rotation", "xyzw")


FIELDS: dict[str, tuple[Kind, tuple[str, ...]]] = {
    "geometry_msgs/msg/Pose": ("pose", _pose("")),
    "geometry_msgs/msg/PoseStamped": ("pose", _pose("pose.")),
    "geometry_msgs/msg/PoseWithCovarianceStamped": ("pose", _pose("pose.pose.")),
    "geometry_msgs/msg/TransformStamped": ("pose", _transform("transform.")),
    "geometry_msgs/msg/Wrench": ("wrench", _fields("", "force", "torque")),
    "geometry_msgs/msg/WrenchStamped": ("wrench", _fields("wrench.", "force", "torque")),
    "geometry_msgs/msg/Twist": ("twist", _fields("", "linear", "angular")),
    "geometry_msgs/msg/TwistStamped": ("twist", _fields("twist.", "linear", "angular")),
    JOINTS: ("number", ("position",)),
    "std_msgs/msg/Bool": ("number", ("data",)),
    "std_msgs/msg/Float32": ("number", ("data",)),
    "std_msgs/msg/Float64": ("number", ("data",)),
}
"""The types that hold motion: their kind, and their fields in our order."""


class Log(NamedTuple):
    """One topic, joint or tf link."""

    kind: Kind
    stamps: Array  # (m,) ns from the headers; zero where there is none
    received: Array  # (m,) ns
    values: Array  # (m, k)
    frames: tuple[str, ...]  # every one that its headers name


class _Part(NamedTuple):
    rows: Array
    stamps: Array
    values: Array
    frame: str


def topic_log(groups: list[Columns], received: Array, message_type: str) -> Log:
    """Return a topic's log. That of a JointState holds its first position."""
    kind, paths = FIELDS[message_type]

    def values(group: Columns) -> Array:
        numbers = group.numbers(*paths)
        return numbers[:, : len(paths)] if numbers.size else np.full((len(numbers), 1), np.nan)

    parts = [_Part(g.index, g.stamps(), values(g), _frame(g, "header.frame_id")) for g in groups]
    return _join(kind, parts, received)


def joint_logs(groups: list[Columns], received: Array, field: str = "position") -> dict[str, Log]:
    """Return one field of a JointState topic, by joint.

    Values go with the first names, and those that have none are called by their place.
    """
    parts = defaultdict(list)
    for group in groups:
        stamps, values = group.stamps(), group.numbers(field)
        for i in range(values.shape[1]):
            part = _Part(group.index, stamps, values[:, i : i + 1], "")
            parts[group.strings.get(f"name.{i}", f"joint{i + 1}")].append(part)
    return {name: _join("number", own, received) for name, own in parts.items()}


def link_logs(groups: Iterable[Columns], received: Array) -> dict[tuple[str, str], Log]:
    """Return the transforms of a tf topic, by parent and child."""
    parts = defaultdict(list)
    for group in groups:
        for link in (f"transforms.{i}" for i in range(group.lengths["transforms"])):
            parent = _frame(group, f"{link}.header.frame_id")
            values = group.numbers(*_transform(f"{link}.transform."))
            part = _Part(group.index, group.stamps(f"{link}.header"), values, parent)
            parts[parent, _frame(group, f"{link}.child_frame_id")].append(part)
    return {link: _join("pose", own, received) for link, own in parts.items()}


def _frame(group: Columns, path: str) -> str:
    return group.strings.get(path, "").lstrip("/")  # ROS 1 had that slash.


def _join(kind: Kind, parts: list[_Part], received: Array) -> Log:
    rows, stamps, values = (np.concatenate([part[i] for part in parts]) for i in range(3))
    order = np.argsort(rows, kind="stable") if len(parts) > 1 else slice(None)
    frames = tuple(sorted({part.frame for part in parts} - {""}))
    return Log(kind, stamps[order], received[rows[order]], values[order].astype(float), frames)
