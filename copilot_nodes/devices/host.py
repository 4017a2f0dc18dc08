"""A ROS node as a driver's `Host`."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from copilot_nodes.ros.interfaces import interface

# Deeper than a command's queue, or the release of a quick tap could push out its press.
_QOS = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)


class RosHost:
    """Gives drivers their topics and their time."""

    def __init__(self, node: Node, timeout: float, wake: Callable[[], object]) -> None:
        self._node, self.timeout, self._wake = node, timeout, wake

    def clock(self) -> float:
        """Return seconds on a monotonic clock."""
        return time.monotonic()

    def wake(self) -> None:
        """Say that there is news."""
        self._wake()

    def subscribe(self, topic: str, kind: str, callback: Callable[[Any, float], object]) -> None:
        """Call back with each message and its age. One without a stamp counts as new."""

        def arrived(message: Any) -> None:
            header = getattr(message, "header", None)
            stamp = header.stamp.sec * 10**9 + header.stamp.nanosec if header else 0
            now = self._node.get_clock().now().nanoseconds
            callback(message, (now - stamp) / 1e9 if stamp else 0.0)

        self._node.create_subscription(interface(kind), topic, arrived, _QOS)

    def publisher(self, topic: str, kind: str) -> Callable[..., None]:
        """Return a function that publishes a message with the fields that it is given."""
        make = interface(kind)
        outlet = self._node.create_publisher(make, topic, 1)
        return lambda **fields: outlet.publish(make(**fields))
