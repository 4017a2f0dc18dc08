"""What an export needs of a bag beyond its motion: images, joints, frames and the bridge's mode."""

from array import array
from collections import defaultdict
from typing import Any

import numpy as np

from copilot_data.bag import Bag
from copilot_data.storage import RawMessage
from copilot_data.streams import Stream, decode

IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
JOINT_STATE = "sensor_msgs/msg/JointState"
_STATUS = "diagnostic_msgs/msg/DiagnosticStatus"
JOINT_FIELDS = ("position", "velocity", "effort")


class Survey:
    """One pass through a bag. Of images it keeps only the stamps."""

    def __init__(self, bag: Bag, types: dict[str, str], joints: str, status: str) -> None:
        """`joints` and `status` are the topics of the arm's joints and of the bridge, or empty."""
        self.frames: dict[str, str] = {}  # by topic
        self.firsts: dict[str, RawMessage] = {}  # of the cameras' topics
        self.image_stamps: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))
        # Several drivers may share the joints' topic, each with its own names.
        self._joints: dict[tuple[str, tuple[str, ...]], tuple[array[int], array[float]]] = {}
        self._following: list[tuple[int, bool]] = []
        unframed = {t for t, kind in types.items() if _has_header(kind)}
        for raw in bag.messages():
            if raw.topic in unframed:
                unframed.remove(raw.topic)
                self.frames[raw.topic] = decode(bag, raw).header.frame_id
                self.firsts[raw.topic] = raw
            if raw.type in IMAGES:
                self.image_stamps[raw.topic].append(_stamp(decode(bag, raw), raw))
            elif raw.topic == joints:
                self._add_joints(decode(bag, raw), raw)
            elif raw.topic == status and raw.type == _STATUS:
                values = {pair.key: pair.value for pair in decode(bag, raw).values}
                if "mode" in values:
                    led = values["mode"] == "following" and values.get("homing") != "moving"
                    self._following.append((raw.received, led))

    def following(self) -> Stream | None:
        """Return 1 while the bridge passed the operator's commands on, if the bag tells."""
        if not self._following:
            return None
        stamps, modes = zip(*self._following, strict=True)
        return _ordered("number", stamps, np.array(modes, float)[:, None])

    def joints(self, field: str) -> dict[tuple[str, ...], Stream]:
        """Return a stream of one field for each set of names. They resample as a wrench does."""
        streams = {
            names: _ordered("wrench", stamps, np.array(values).reshape(len(stamps), -1))
            for (kind, names), (stamps, values) in self._joints.items()
            if kind == field
        }
        return {names: stream for names, stream in streams.items() if len(stream.stamps)}

    def _add_joints(self, message: Any, raw: RawMessage) -> None:
        names = tuple(message.name) or tuple(f"joint{i + 1}" for i in range(len(message.position)))
        for field in JOINT_FIELDS:
            if names and len(row := getattr(message, field)) == len(names):
                stamps, values = self._joints.setdefault((field, names), (array("q"), array("d")))
                stamps.append(_stamp(message, raw))
                values.extend(row.tolist())


def _has_header(kind: str) -> bool:
    stamped = kind.startswith("geometry_msgs/") and kind.endswith("Stamped")
    return stamped or kind in (*IMAGES, CAMERA_INFO)


def _stamp(message: Any, raw: RawMessage) -> int:
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec or raw.received


def _ordered(kind: Any, stamps: Any, values: Any) -> Stream:
    valid = np.isfinite(values).all(axis=1)
    ordered, index = np.unique(np.array(stamps)[valid], return_index=True)
    return Stream(kind, ordered, values[valid][index], int((~valid).sum()))
