"""A robot's state topics, read when they are wanted and not at their kilohertz."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy


class Newest:
    """The newest useful message of a topic, and when it came on the monotonic clock."""

    def __init__(
        self, node: Any, kind: Any, topic: str, useful: Callable[[Any], bool] | None = None
    ) -> None:
        """`node` must be one that nothing spins, or its executor would take the messages."""
        # Best effort, as franka_ros2 publishes. That suits a reliable publisher too.
        qos = QoSProfile(depth=5 if useful else 1, reliability=ReliabilityPolicy.BEST_EFFORT)
        self._subscription = node.create_subscription(kind, topic, lambda _: None, qos)
        self.topic, self._kind, self._useful = self._subscription.topic_name, kind, useful
        self._node = node
        self.message: Any = None
        self.time, self._polled, self.heard = -math.inf, time.monotonic(), False

    def poll(self) -> bool:
        """Take what has come, and return whether any of it is new."""
        before, now = self.message, time.monotonic()
        with self._subscription.handle:
            taken = [*iter(lambda: self._subscription.handle.take_message(self._kind, False), None)]
        for message, info in taken:
            self.heard = True
            if not self._repeats(message) and (self._useful is None or self._useful(message)):
                # Not the robot's stamp: its clock may differ. Ours may be set, hence the bounds.
                age = (time.time_ns() - (info["received_timestamp"] or time.time_ns())) / 1e9
                self.message, self.time = message, min(max(now - age, self._polled), now)
        self._polled = now
        return self.message is not before

    def other_kind(self) -> str:
        """Return the type that the topic is published as, if that is not the one expected."""
        kinds = {one.topic_type for one in self._node.get_publishers_info_by_topic(self.topic)}
        package = self._kind.__module__.partition(".")[0]
        return "" if f"{package}/msg/{self._kind.__name__}" in kinds else min(kinds, default="")

    def _repeats(self, message: Any) -> bool:
        """Return whether a message has the stamp of the one before, as a frozen driver's has."""
        if not (self.message and hasattr(message, "header")):
            return False
        stamp = message.header.stamp
        return bool(stamp.sec or stamp.nanosec) and stamp == self.message.header.stamp


def has_joints(names: Sequence[str]) -> Callable[[Any], bool]:
    """Return the test for a JointState that gives those joints, on a topic shared with others."""
    return lambda message: (
        len(message.position) >= max(len(message.name), 1) and set(names) <= set(message.name)
    )


def picked(message: Any, values: Sequence[float], names: Sequence[str]) -> list[float]:
    """Return a JointState's positions or velocities in the order of `names`, or zeros."""
    named = dict(zip(message.name, values, strict=False))
    return [named.get(name, 0.0) for name in names]
