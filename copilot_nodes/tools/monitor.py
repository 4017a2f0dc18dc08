"""A node that only listens, for commands that look at a rig."""

import os
import time
from collections.abc import Callable
from typing import Any, Self

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.signals import SignalHandlerOptions

from copilot_nodes.devices.host import RosHost
from copilot_nodes.ros.dds import configure_dds, enlarge_buffers
from copilot_nodes.ros.interfaces import interface
from copilot_nodes.session import Session, require_domain


class Monitor:
    """Sees the graph as a session's own nodes would. Its callbacks run only inside `wait`."""

    def __init__(self, session: Session, timeout: float) -> None:
        """`timeout` is the silence, in s, after which a device on its `host` is lost."""
        require_domain()
        os.environ |= session.environment()
        configure_dds()
        context = self._context = rclpy.Context()
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        name = f"monitor_{os.getpid()}"
        self.node = rclpy.create_node(name, namespace=session.ros_namespace, context=context)
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        self.host = RosHost(self.node, timeout, lambda: None)
        self.middleware: str = rclpy.get_rmw_implementation_identifier()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.try_shutdown()

    def wait(self, seconds: float, done: Callable[[], object] = bool) -> bool:
        """Take messages for that long, or until `done`; return whether it is."""
        deadline = time.monotonic() + seconds
        while not done():
            if time.monotonic() > deadline:
                return False
            self._executor.spin_once(timeout_sec=0.02)
        return True

    def listen_raw(self, topic: str, kind: str, callback: Callable[[bytes], object]) -> str:
        """Call back with a topic's messages, still serialised, and return its full name."""
        qos = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
        made = self.node.create_subscription(interface(kind), topic, callback, qos, raw=True)
        return made.topic_name

    def decode(self, raw: bytes, kind: str) -> Any:
        """Return a serialised message as an object."""
        return deserialize_message(raw, interface(kind))

    def make_room(self) -> int:
        """Ask for sockets that hold whole images, and return the bytes that they hold."""
        return enlarge_buffers()

    def published(self) -> dict[str, set[str]]:
        """Return the types that each topic is published as, by its full name."""
        return {
            name: {one.topic_type for one in self.node.get_publishers_info_by_topic(name)}
            for name, _ in self.node.get_topic_names_and_types()
        }

    def mismatch(self, topic: str) -> tuple[str, str] | None:
        """Return a topic's type and the one that we listen for, if no publisher has that one."""
        name = self.node.resolve_topic_name(topic)
        kinds = {one.topic_type for one in self.node.get_publishers_info_by_topic(name)}
        for one in self.node.get_subscriptions_info_by_topic(name):
            if kinds and one.node_name == self.node.get_name() and one.topic_type not in kinds:
                return min(kinds), one.topic_type
        return None
