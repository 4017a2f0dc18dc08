"""`robot/stop`, on a line of its own."""

from collections.abc import Callable

import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from copilot_nodes.ros.executor import events_executor
from copilot_nodes.ros.node import hidden_node, responder


class StopService:
    """A service with its own context, and so its own socket, receiving thread and queue.

    All of a context's topics share those, and a flood on one holds up the rest for seconds.
    """

    def __init__(self, owner: Node, stop: Callable[[], tuple[bool, str]]) -> None:
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self._node = hidden_node(owner, "stop", self._context)
        name = owner.resolve_service_name("robot/stop")
        self._node.create_service(Trigger, name, responder(stop))
        self._executor = events_executor(self._context)
        self._executor.add_node(self._node)

    def poll(self) -> None:
        """Carry out a request, if one has come."""
        self._executor.spin_once(timeout_sec=0)

    def close(self) -> None:
        """End the service."""
        self._executor.shutdown()
        self._node.destroy_node()
        self._context.shutdown()
