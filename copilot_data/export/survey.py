"""What an export needs of a bag beyond its motion: cameras, joints and who drove."""

from array import array
from collections.abc import Callable
from typing import Any

import numpy as np

from copilot_core.arrays import Array
from copilot_core.topics import CAMERA_INFO, IMAGES, STATUS
from copilot_data.bag import Bag
from copilot_data.reading.logs import Kind
from copilot_data.reading.messages import RawMessage
from copilot_data.streams import Stream, decode

JOINT_FIELDS = ("position", "velocity", "effort")


class Survey:
    """One pass through a bag.

    Attributes:
        firsts: The first message on each topic of images or of CameraInfo.
    """

    def __init__(
        self, bag: Bag, joints: str, status: str, stamps: Callable[[str], Array], operator: str = ""
    ) -> None:
        """Read the bag.

        Args:
            bag: The bag.
            joints: The topic of the arm's joints, or empty.
            status: The topic of the bridge's status, or empty.
            stamps: Gives the stamps of a topic's messages, in the order stored.
            operator: The topic of the operator's status, or empty.
        """
        self.firsts: dict[str, RawMessage] = {}
        self._topics, self._stamps = (joints, status, operator), stamps
        # Several drivers may share the joints' topic, each with its own names.
        self._joints: dict[tuple[str, tuple[str, ...]], tuple[array[int], array[float]]] = {}
        self._following: list[float] = []
        self._by_policy: list[float] = []
        number = 0
        for raw in bag.messages():
            if raw.type in (*IMAGES, CAMERA_INFO):
                self.firsts.setdefault(raw.topic, raw)
            elif raw.topic == joints:
                self._add_joints(decode(bag, raw), number)
                number += 1
            elif raw.topic == status and raw.type == STATUS:
                values = {pair.key: pair.value for pair in decode(bag, raw).values}
                led = values.get("mode") == "following" and values.get("homing") != "moving"
                self._following.append(led if "mode" in values else np.nan)
            elif raw.topic == operator and raw.type == STATUS:
                driver = {pair.key: pair.value for pair in decode(bag, raw).values}.get("driver")
                self._by_policy.append(driver == "policy" if driver else np.nan)

    def following(self) -> Stream | None:
        """Return 1 while the bridge passed the operator's commands on, if the bag tells."""
        return self._flags(self._following, self._topics[1])

    def by_policy(self) -> Stream | None:
        """Return 1 while a policy drove in the operator's place, if the session had one."""
        return self._flags(self._by_policy, self._topics[2])

    def joints(self, field: str) -> dict[tuple[str, ...], Stream]:
        """Return a stream of one field for each set of names. They resample as a wrench does."""
        streams = {}
        for (kind, names), (numbers, values) in self._joints.items():
            if kind == field:
                stamps = self._stamps(self._topics[0])[np.array(numbers)]
                streams[names] = _ordered("wrench", stamps, np.reshape(values, (-1, len(names))))
        return {names: stream for names, stream in streams.items() if len(stream.stamps)}

    def _flags(self, values: list[float], topic: str) -> Stream | None:
        flags = np.array(values, float)[:, None]
        return None if np.isnan(flags).all() else _ordered("number", self._stamps(topic), flags)

    def _add_joints(self, message: Any, number: int) -> None:
        names = tuple(message.name) or tuple(f"joint{i + 1}" for i in range(len(message.position)))
        for field in JOINT_FIELDS:
            if names and len(row := getattr(message, field)) == len(names):
                numbers, values = self._joints.setdefault((field, names), (array("q"), array("d")))
                numbers.append(number)
                values.extend(row.tolist())


def _ordered(kind: Kind, stamps: Array, values: Array) -> Stream:
    valid = np.isfinite(values).all(axis=1)
    ordered, index = np.unique(stamps[valid], return_index=True)
    return Stream(kind, ordered, values[valid][index], int((~valid).sum()))
