"""Wires between the nodes, on which messages can be spoilt, delayed or lost."""

import math
import random
import time
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

from rclpy.serialization import deserialize_message, serialize_message

from copilot_nodes.ros.messages import message_class
from copilot_nodes.ros.node import RigNode
from copilot_nodes.session import NodeSpec

Spoiler = Callable[[Any, random.Random], Iterable[tuple[float, Any]]]
"""Gives the messages to pass on in place of one, each with its delay in s."""

TAPPED = {
    "teleop_input": ("input/pose", "input/engaged"),
    "robot_bridge": ("operator/pose", "operator/engaged", "target/pose"),
    "copilot": ("scene/fixed_pose", "robot/wrench"),
}
"""The topics that each node hears only through a wire."""


def wired(topic: str) -> str:
    """Return the name of a wire's far end."""
    return f"wired/{topic}"


class Tapped(NodeSpec):
    """A node that listens to the far ends."""

    def ros_arguments(self) -> list[str]:
        """Return its parameters and remappings."""
        rules = [f"{topic}:={wired(topic)}" for topic in TAPPED.get(self.name, ())]
        return [*super().ros_arguments(), *(word for rule in rules for word in ("-r", rule))]


@dataclass
class Tampering:
    """What is being done to one topic."""

    topic: str
    spoil: Spoiler


class Wires:
    """Passes every tapped topic on untouched, but for `tampering`."""

    def __init__(self, node: RigNode, rng: random.Random) -> None:
        self._node, self._rng = node, rng
        self.tampering: Tampering | None = None
        self.newest: dict[str, bytes] = {}
        self._late: list[tuple[float, str, Any]] = []
        for topic in (topic for topics in TAPPED.values() for topic in topics):
            node.offer(wired(topic), kind=message_class(topic), depth=10)
            node.listen(topic, partial(self._pass_on, topic), raw=True, depth=10)
        node.every(0.01, self._send_due)

    @property
    def drained(self) -> bool:
        """Whether no delayed message is still on its way."""
        return not self._late

    def _pass_on(self, topic: str, data: bytes) -> None:
        self.newest[topic] = data
        if not self.tampering or self.tampering.topic != topic:
            self._node.send_message(wired(topic), data)
            return
        spoilt = self.tampering.spoil(deserialize_message(data, message_class(topic)), self._rng)
        self._late += [(time.monotonic() + delay, topic, message) for delay, message in spoilt]
        self._send_due()

    def _send_due(self) -> None:
        self._late.sort(key=lambda entry: entry[0])
        while self._late and self._late[0][0] <= time.monotonic():
            _, topic, message = self._late.pop(0)
            self._node.send_message(wired(topic), message)


def dropped(share: float) -> Spoiler:
    """Lose that share of the messages."""
    return lambda message, rng: [(0.0, message)] * (rng.random() >= share)


def delayed(seconds: float) -> Spoiler:
    """Deliver every message that much later."""
    return lambda message, _: [(seconds, message)]


def reordered(message: Any, rng: random.Random) -> list[tuple[float, Any]]:
    """Let a third of the messages be overtaken."""
    return [(0.03 * (rng.random() < 1 / 3), message)]


def duplicated(message: Any, _: random.Random) -> list[tuple[float, Any]]:
    """Send each message again a little later."""
    return [(0.0, message), (0.005, deepcopy(message))]


def nan(message: Any, rng: random.Random) -> list[tuple[float, Any]]:
    """Put NaN or infinity on one axis."""
    vector = message.pose.position if hasattr(message, "pose") else message.wrench.force
    setattr(vector, rng.choice("xyz"), rng.choice([math.nan, math.inf]))
    return [(0.0, message)]


def zero_quaternion(message: Any, _: random.Random) -> list[tuple[float, Any]]:
    """Leave the orientation unset, as a careless driver does."""
    turn = message.pose.orientation
    turn.x = turn.y = turn.z = turn.w = 0.0
    return [(0.0, message)]


def wrong_frame(message: Any, _: random.Random) -> list[tuple[float, Any]]:
    """Name another frame."""
    message.header.frame_id = "camera"
    return [(0.0, message)]


def moved(aside: float = 0.0, up: float = 0.0) -> Spoiler:
    """Move the pose by so many metres."""

    def spoil(message: Any, _: random.Random) -> list[tuple[float, Any]]:
        message.pose.position.y += aside
        message.pose.position.z += up
        return [(0.0, message)]

    return spoil


def turned(degrees: float) -> Spoiler:
    """Turn the pose about the vertical."""
    sine, cosine = math.sin(math.radians(degrees) / 2), math.cos(math.radians(degrees) / 2)

    def spoil(message: Any, _: random.Random) -> list[tuple[float, Any]]:
        q = message.pose.orientation
        q.x, q.y = cosine * q.x - sine * q.y, cosine * q.y + sine * q.x
        q.z, q.w = cosine * q.z + sine * q.w, cosine * q.w - sine * q.z
        return [(0.0, message)]

    return spoil


def flooded(message: Any, _: random.Random) -> list[tuple[float, Any]]:
    """Send each message fifty times."""
    return [(0.0, serialize_message(message))] * 50


def clock_set(seconds: int) -> Spoiler:
    """Stamp messages as if their sender's clock had been set by that much."""

    def spoil(message: Any, _: random.Random) -> list[tuple[float, Any]]:
        message.header.stamp.sec += seconds
        return [(0.0, message)]

    return spoil
