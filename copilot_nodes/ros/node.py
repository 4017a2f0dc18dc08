"""What the nodes share: topics by name, diagnostics, and a clean start and stop."""

import faulthandler
import gc
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeVar

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.exceptions import InvalidParameterTypeException
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.inbox import Sample
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from copilot_nodes.ros.dds import configure_dds, enlarge_buffers
from copilot_nodes.ros.executor import Executor, Schedule
from copilot_nodes.ros.messages import fill, message_class, status, status_values, to_sample
from copilot_nodes.session import (
    BAD_INPUT,
    PARENT_VARIABLE,
    USUAL_TASK,
    Session,
    require_domain,
)

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
Health = tuple[bytes, str, dict[str, str]]
"""A level, a sentence, and named values."""

T = TypeVar("T")
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_FROZEN = (
    60  # s without a turn of the executor, after which a node says where it is stuck, and dies
)
_FAREWELL = 5  # s that DDS gets to shut down, once the node's own work is done


class RigNode(Node):
    """A node of one rig. It knows the task and the robot's profile."""

    def __init__(self, name: str, task: str = USUAL_TASK) -> None:
        super().__init__(name)
        enlarge_buffers()
        self.task = load_task(self.setting("task", task) or USUAL_TASK)
        self.profile = load_robot(self.setting("robot", Session.robot))
        self.finished = False
        self._outlets: dict[str, tuple[Any, Any]] = {}
        self._newest: dict[str, bytes] = {}
        self._watched: dict[str, Any] = {}
        self._watcher: Node | None = None
        self.schedule = Schedule()
        self._said = ""
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.every(0.5, self._report)

    def health(self) -> Health:
        """Return how the node is, for `/diagnostics`."""
        raise NotImplementedError

    def close(self) -> None:
        """Leave things safe. Called once, however the node ends."""

    def setting(self, name: str, default: T, fixed: bool = True) -> T:
        """Declare a parameter, by default one that is fixed at start-up, and return its value."""
        try:
            return self.declare_parameter(name, default, ParameterDescriptor(read_only=fixed)).value
        except InvalidParameterTypeException as error:
            cure = "put it in quotes" if isinstance(default, str) else f"give one like {default}"
            raise UserError(f"the parameter {name} has the wrong type: {cure}.") from error

    def now(self) -> int:
        """Return the time for stamps, in ns."""
        return int(self.get_clock().now().nanoseconds)

    def every(self, seconds: float, callback: Callable[[], object]) -> None:
        """Call back at a steady period, whatever is done to the computer's clock."""
        self.schedule.every(seconds, callback)

    def offer(self, *topics: str, kind: Any = None, depth: int = 1) -> None:
        """Advertise topics, reliably so that every tool can subscribe. Ours need no `kind`."""
        for topic in topics:
            message = kind or message_class(topic)
            self._outlets[topic] = (self.create_publisher(message, topic, depth), message())

    def wanted(self, topic: str) -> bool:
        """Return whether anybody subscribes to a topic that this node offers."""
        return self._outlets[topic][0].get_subscription_count() > 0

    def send(self, topic: str, stamp: int, *parts: Array) -> None:
        """Publish a pose, a wrench or a gripper, given as batches of one."""
        publisher, message = self._outlets[topic]
        values = [value for part in parts for value in part[0].tolist()]
        fill(message, values, stamp, self.profile.base_frame)
        publisher.publish(message)

    def send_message(self, topic: str, message: Any) -> None:
        """Publish a ready message, or a serialised one."""
        self._outlets[topic][0].publish(message)

    def send_status(self, topic: str, health: Health) -> None:
        """Publish a status message."""
        self.send_message(topic, status(self.get_name(), *health))

    def listen(
        self,
        topic: str,
        callback: Callable[[Any], object],
        raw: bool = False,
        depth: int = 1,
        kind: Any = None,
    ) -> Any:
        """Subscribe best-effort, which suits any publisher. Our own topics need no `kind`.

        With a depth of 1, only the newest message of each round is decoded and handled.
        """
        kind = kind or message_class(topic)
        qos = QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)
        if raw or depth > 1:
            return self.create_subscription(kind, topic, callback, qos, raw=raw)

        def handle(data: bytes) -> None:
            callback(deserialize_message(data, kind))

        post = partial(self.schedule.post, handle)
        return self.create_subscription(kind, topic, post, qos, raw=True)

    def watch_for_rivals(self, callback: Callable[[str], object], *topics: str) -> None:
        """Keep calling back: with a sentence while a topic has a second publisher, else empty."""
        names = {topic: self.resolve_topic_name(topic) for topic in topics}

        def look() -> None:
            shared = (topic for topic, name in names.items() if self.count_publishers(name) > 1)
            callback(next((f"{topic} has a second publisher" for topic in shared), ""))

        self.every(0.05, look)

    def listen_for_samples(
        self, topic: str, callback: Callable[[Sample], object], kind: Any = None
    ) -> None:
        """Subscribe to a pose, a wrench or a gripper, as plain values."""
        self.listen(topic, lambda message: callback(to_sample(message, self.now())), kind=kind)

    def watch(self, *topics: str) -> None:
        """Keep each topic's newest message. It is taken and decoded only if it is asked for.

        Being woken for each costs far more, so these are on a node that nothing spins.
        """
        self._watcher = self._watcher or hidden_node(self, "watch")
        qos = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        for topic in {*topics} - self._watched.keys():
            kind, name = message_class(topic), self.resolve_topic_name(topic)
            self._watched[topic] = self._watcher.create_subscription(kind, name, id, qos, raw=True)

    def newest_raw(self, topic: str) -> bytes | None:
        """Return a watched topic's newest message, still serialised."""
        if watched := self._watched.get(topic):
            with watched.handle:
                if taken := watched.handle.take_message(watched.msg_type, True):
                    self._newest[topic] = taken[0]
        return self._newest.get(topic)

    def destroy_node(self) -> None:
        """End the watching too."""
        if self._watcher:
            self._watcher.destroy_node()
        super().destroy_node()

    def newest(self, topic: str) -> Any:
        """Return a watched topic's newest message, or None."""
        data = self.newest_raw(topic)
        return deserialize_message(data, message_class(topic)) if data else None

    def sample(self, topic: str) -> Sample | None:
        """Return a watched pose, wrench or gripper as plain values, or None."""
        message = self.newest(topic)
        return to_sample(message, self.now()) if message else None

    def status_of(self, topic: str) -> dict[str, str]:
        """Return the values of a watched status topic."""
        return status_values(self.newest(topic))

    def serve(self, name: str, action: Callable[[], tuple[bool, str]]) -> None:
        """Offer a Trigger service."""
        self.create_service(Trigger, name, responder(action))

    def _report(self) -> None:
        level, text, values = self.health()
        message = DiagnosticArray(
            status=[status(self.get_fully_qualified_name(), level, text, values)]
        )
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)
        if level != OK and text != self._said:
            self.get_logger().warning(text)
        self._said = text


def hidden_node(owner: Node, job: str, context: Any = None) -> Node:
    """Return a node beside another. Give it names that the owner has already remapped."""
    bare = ("use_global_arguments", "enable_rosout", "start_parameter_services")
    name, namespace = f"_{owner.get_name()}_{job}", owner.get_namespace()
    return Node(name, namespace=namespace, context=context, **dict.fromkeys(bare, False))


def responder(action: Callable[[], tuple[bool, str]]) -> Callable[[Any, Any], Any]:
    """Return the callback of a Trigger service that answers with an action's result."""

    def respond(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success, response.message = action()
        return response

    return respond


def make_executor() -> Executor:
    """Return what spins a `RigNode`. rclpy's own executors would not call its timers."""
    return Executor()


def _restart_freeze_timer() -> None:
    """A thread outside Python keeps this time, so it ends a deadlock inside DDS too."""
    faulthandler.dump_traceback_later(_FROZEN, exit=True)


def _spin(node: RigNode, executor: Executor, parent: int, signals: list[int]) -> None:
    """Spin until it is time to stop."""
    executor.add_node(node)
    node.get_logger().info("ready")  # The first line is slow; later it would delay control.
    gc.freeze()  # A full collection over everything imported would trip the watchdogs.
    restarted = time.monotonic()
    while not (signals or node.finished):
        executor.spin_once(timeout_sec=0.1)
        if os.getppid() != parent:
            node.get_logger().error("whatever started this node has died, so it stops too")
            return
        if time.monotonic() - restarted > _FROZEN / 10:
            restarted = time.monotonic()
            _restart_freeze_timer()


def run_node(make: Callable[[], RigNode]) -> int:
    """Spin a node until it finishes or a signal comes, and return the exit status."""
    signals: list[int] = []
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda received, _: signals.append(received))
    parent = int(os.environ.get(PARENT_VARIABLE) or os.getppid())
    _restart_freeze_timer()
    with ExitStack() as farewell:
        try:
            require_domain()
            configure_dds()
            rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
            farewell.callback(rclpy.try_shutdown)
            node, executor = make(), make_executor()
            farewell.callback(node.destroy_node)
            farewell.callback(executor.shutdown)
            try:
                _spin(node, executor, parent, signals)
            finally:
                node.close()
            signal.alarm(_FAREWELL)  # Dying of this counts as a clean exit: see `exit_status`.
        except UserError as error:
            print(f"error: {error}", file=sys.stderr)
            return BAD_INPUT
        finally:
            for number in _STOP_SIGNALS:  # Python drops its handlers as it exits; launch repeats.
                signal.signal(number, signal.SIG_IGN)
    return 0
