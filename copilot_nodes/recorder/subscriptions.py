"""The recorder's subscriptions: each of its publishers' type, with a QoS that suits them."""

import time
from typing import Any

import rclpy
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

from copilot_core.topics import CAMERA_INFO, COMPRESSED, IMAGE
from copilot_data.bags.reading.messages import TF, RawMessage
from copilot_data.bags.writing.bag_file import LATCHED, Channel
from copilot_nodes.recorder.definitions import definition, find_class
from copilot_nodes.recorder.episodes import Recording
from copilot_nodes.recorder.recorded_topics import RecordedTopic
from copilot_nodes.ros.node import hidden_node

_QUEUE, _IMAGE_QUEUE = 2000, 60  # two seconds' worth, for while an episode is being closed
_LASTING = 100  # messages kept of a latched topic whose messages add up, as those of /tf_static do
_TYPES = {"color": (IMAGE, COMPRESSED), "depth": (IMAGE, COMPRESSED), "info": (CAMERA_INFO,)}


class Subscription:
    """Passes a source's messages to a recording, and tells it of those that were lost.

    Its node is in no executor. Taking messages in batches costs less than being woken for each,
    and a command never waits behind a backlog of such calls.
    """

    def __init__(self, node: Node, source: RecordedTopic, recording: Recording) -> None:
        self._node, self._source, self._recording = node, source, recording
        self._subscription: Any = None
        self._kind, self._qos = source.type, (False, False)
        self._lasting = int(source.content == "info")
        self._depth = _IMAGE_QUEUE if source.is_image else _QUEUE
        self._number, self._rising = 0, False
        if source.type:  # Ours keep one message, so reliability would only burden the control loop.
            self._subscribe(reliable=False, latched=False)

    def look(self) -> None:
        """Follow the topic's publishers as they come and go. Call this now and then."""
        source, streams = self._source, self._recording.streams
        if source.type or not (found := self._node.get_publishers_info_by_topic(source.topic)):
            return
        streams.published.add(source.name)
        kind = self._kind or found[0].topic_type
        publishers = [publisher for publisher in found if publisher.topic_type == kind]
        if problem := self._problem(kind, publishers):
            if source.expect != "optional":
                streams.problems[source.name] = problem
            return
        streams.problems.pop(source.name, None)
        offers = [publisher.qos_profile for publisher in publishers]
        # A subscription hears only those who offer at least what it asks for.
        reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offers)
        latched = all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offers)
        latched &= not source.is_image
        if latched and source.content == "data":
            self._lasting = self._lasting or (_LASTING if kind == TF else 1)
        if self._subscription is None:
            self._kind = kind
            if not source.is_image:
                known = str(publishers[0].topic_type_hash)
                type_hash = known if known.startswith("RIHS01") else ""
                channel = Channel(definition(kind), type_hash, LATCHED if latched else "")
                self._recording.channels[source.name] = channel
            self._subscribe(reliable, latched)
        elif (asked := (reliable and self._qos[0], latched and self._qos[1])) != self._qos:
            self.drain()
            self._node.destroy_subscription(self._subscription)
            self._subscribe(*asked)

    def drain(self) -> None:
        """Pass on the messages that have come."""
        if self._subscription is None:
            return
        with (handle := self._subscription.handle):
            for _ in range(self._depth):
                if (taken := handle.take_message(self._subscription.msg_type, True)) is None:
                    break
                self._take(*taken)

    def _problem(self, kind: str, publishers: list[Any]) -> str:
        topic, fitting = self._source.topic, _TYPES.get(self._source.content, (kind,))
        if not publishers:
            return f"{topic} is no longer a {kind}: restart the session to record it"
        if kind not in fitting:
            return f"{topic} is a {kind}, not a {fitting[0]}: name another topic"
        if self._subscription is None and find_class(kind) is None:
            return f"{topic} is not recorded, since {kind} is not installed: source its workspace"
        return ""

    def _subscribe(self, reliable: bool, latched: bool) -> None:
        qos = QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        self._qos = (reliable, latched)
        self._subscription = self._node.create_subscription(
            find_class(self._kind), self._source.topic, lambda _: None, qos, raw=True
        )

    def _alone(self) -> bool:
        return self._subscription.get_publisher_count() <= 1

    def _take(self, data: bytes, info: dict[str, Any]) -> None:
        name, received = self._source.name, info["received_timestamp"] or time.time_ns()
        number = info.get("publication_sequence_number") or 0
        gap = number - self._number - 1
        # Each publisher counts for itself, and we are not told whose message this is.
        if gap > 0 and self._rising and self._alone():
            self._recording.lost(name, gap, received)
        self._number, self._rising = number, gap >= 0 and self._number > 0
        if self._lasting and self._source.content == "data" and not self._alone():
            self._lasting = _LASTING
        self._recording.add(RawMessage(name, self._kind, received, data), self._lasting)


class Subscriptions:
    """Every source's feed, on hidden nodes.

    Images come through a context of their own, and so through their own socket and thread. Where
    they share those, a burst of frames pushes the robot's state out of the buffer.
    """

    def __init__(self, owner: Node, sources: list[RecordedTopic], recording: Recording) -> None:
        self._data, self._images = hidden_node(owner, "data"), None
        if any(source.is_image for source in sources):
            context = rclpy.Context()
            rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
            self._images = hidden_node(owner, "images", context)
        self._feeds = [
            Subscription(self._images if s.is_image else self._data, s, recording) for s in sources
        ]

    def look(self) -> None:
        """Follow the publishers as they come and go."""
        for feed in self._feeds:
            feed.look()

    def drain(self) -> None:
        """Pass on the messages that have come."""
        for feed in self._feeds:
            feed.drain()

    def close(self) -> None:
        """End the subscriptions."""
        self._data.destroy_node()
        if self._images:
            self._images.destroy_node()
            self._images.context.shutdown()
