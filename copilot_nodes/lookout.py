"""A node that only listens, for commands that look at a rig."""

import os
import time
from collections.abc import Callable
from typing import Self

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from copilot_nodes.dds import configure_dds
from copilot_nodes.devices.host import RosHost
from copilot_nodes.session import Session, require_domain


class Lookout:
    """Sees the graph as a session's own nodes would. Its callbacks run only inside `wait`."""

    def __init__(self, session: Session, timeout: float) -> None:
        """`timeout` is the silence, in s, after which a device on its `host` is lost."""
        require_domain()
        os.environ |= session.environment()
        configure_dds()
        context = self._context = rclpy.Context()
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        name = f"lookout_{os.getpid()}"
        self.node = rclpy.create_node(name, namespace=session.ros_namespace, context=context)
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        self.host = RosHost(self.node, timeout, lambda: None)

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
