"""The console node: connects the pages to the graph."""

import sys
import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CompressedImage, Image, Joy

from copilot_core.cameras import parse_cameras
from copilot_core.errors import UserError
from copilot_core.topics import ACTIONS, TYPES
from copilot_nodes.console import tls
from copilot_nodes.console.actions import Actions
from copilot_nodes.console.address import choose_token, parse_address
from copilot_nodes.console.clients import Clients
from copilot_nodes.console.controls import Controls
from copilot_nodes.console.pictures import Pictures
from copilot_nodes.console.play import FreePlay
from copilot_nodes.console.protocol import Input
from copilot_nodes.console.server import Server
from copilot_nodes.console.services import RosServices
from copilot_nodes.console.study_runner import StudyRunner
from copilot_nodes.console.topic_cache import Setup, Status, TopicCache, part_of_page
from copilot_nodes.ros.messages import fill, message_class, status_values, to_sample
from copilot_nodes.ros.node import OK, Health, RigNode, run_node
from copilot_nodes.session import Session

_SHOWN = (
    *("operator/pose", "operator/gripper", "operator/status", "copilot/residual"),
    *("robot/pose", "robot/wrench", "robot/gripper"),
    *("scene/fixed_pose", "scene/held_pose", "scene/status"),
)
_TEXTS = ("copilot", "record", "sentence", "sitting")
_SIMULATED, _REAL = ("sim/qpos", "sim/fixed_pose", "sim/status"), ("robot/joint_states",)


class ConsoleNode(RigNode):
    """Hears only a few statuses until a page is open."""

    def __init__(self) -> None:
        super().__init__("console")
        address = parse_address(self.setting("console", Session.console), self.setting("tls", ""))
        token, context = choose_token(), tls.context_for(address.tls, address.name)
        device = self.setting("device", Session.device)
        setup = Setup(
            self.task,
            self.profile,
            device,
            part_of_page(device),
            shadow=self.setting("shadow", False),
            play=self.setting("play", False) and not self.profile.real,
            given=(self.get_parameter("task").value, self.get_parameter("robot").value),
            cameras=tuple(parse_cameras(self.setting("cameras", ""))),
            **{name: self.setting(name, "") for name in _TEXTS},
        )
        cache = self._cache = TopicCache(time.monotonic, self._decode)
        services = self._others = RosServices(self, setup, cache)
        operator = self.setting("operator", "")
        self._actions = (
            StudyRunner(setup, cache, services)
            if setup.sitting
            else (FreePlay if setup.play else Actions)(setup, cache, services, operator)
        )
        self._pictures = Pictures(setup.cameras, cache, lambda: self.now() / 1e9)
        controls = Controls(self._publish, time.monotonic, self.profile.timeouts.operator)
        self._pages = Clients(setup, cache, self._actions, controls, self._pictures)
        self._shown = {*_SHOWN, *(_REAL if self.profile.real else _SIMULATED), "/diagnostics"}
        if setup.sitting:  # A participant sees no correction, and a verdict needs no page.
            self._shown -= {"copilot/residual", "sim/status", "operator/pose"}
            for topic in ("sim/status", "operator/pose"):
                self.listen(topic, cache[topic].hear, raw=True)
        self._subscribed: dict[str, Any] = {}
        self._joy, self._pose = Joy(), PoseStamped()

        self.offer("console/joy", "console/pose")
        self.listen("robot/status", self._on_robot, raw=True)
        for topic in ("copilot/status", "recorder/status"):
            self.listen(topic, cache[topic].hear, raw=True)
        self.create_subscription(
            message_class("operator/action"), "operator/action", self._on_action, 10
        )
        self.every(0.25, self._follow_pages)

        listener = address.bind()
        self._port = listener.getsockname()[1]
        self._server = Server(self._pages, listener, token, context)
        # Not through the logger, which would publish the token on /rosout.
        lines = [f"The console is at {address.url(self._port, token)}"]
        if address.tls == tls.SELF_SIGNED:
            mark = tls.fingerprint(tls.own_certificate(address.name))
            lines.append(f"A browser will warn of its certificate, whose SHA-256 is {mark}")
        print("\n".join(lines), file=sys.stderr, flush=True)

    def health(self) -> Health:
        """Return how many pages are open."""
        pages = len(self._pages.pages)
        text = {0: "no page is open", 1: "one page is open"}.get(pages, f"{pages} pages are open")
        return OK, text, {"pages": str(pages), "port": str(self._port)}

    def close(self) -> None:
        """Let go of the deadman and of the port, and end what was started from the page."""
        self._server.stop()
        self._others.close()

    def _follow_pages(self) -> None:
        """Subscribe to what pages show only while one is open: some of it is made only then."""
        if not self._server.running:
            raise UserError("the console's web server has failed: see the message above.")
        wanted = {*self._shown, *self._pictures.wanted().values()} if self._pages.pages else set()
        for topic in self._subscribed.keys() - wanted:
            self.destroy_subscription(self._subscribed.pop(topic))
        for topic in wanted - self._subscribed.keys():
            if topic == "/diagnostics":
                made = self.listen(topic, self._on_diagnostics, depth=20, kind=DiagnosticArray)
            else:
                made = self.listen(topic, self._cache[topic].hear, raw=True, kind=_kind(topic))
            self._subscribed[topic] = made

    def _decode(self, topic: str, data: bytes) -> Any:
        message = deserialize_message(data, _kind(topic))
        if topic not in TYPES:
            return message
        if topic.endswith("/status"):
            return _status(message)
        if topic in ("sim/qpos", "robot/joint_states"):
            return list(message.position)
        return to_sample(message, self.now())

    def _on_robot(self, data: bytes) -> None:
        self._cache["robot/status"].hear(data)
        if self._actions.phase:
            self._server.call(self._actions.on_robot_status)

    def _on_action(self, message: Any) -> None:
        if message.data in ACTIONS:
            self._server.call(self._pages.spawn, self._act(message.data))
        else:
            self.get_logger().warning(f"operator/action has no word {message.data[:40]!r}")

    async def _act(self, action: str) -> None:
        """Whoever pressed a pedal may have no page open, so the terminal hears of a refusal."""
        before = list(self._actions.notices)
        await self._actions.act(action)
        for notice in list(self._actions.notices):
            if notice not in before and not notice[1]:
                self.get_logger().warning(f"{action}: {notice[2]}")

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for status in message.status:
            space, slash, node = status.name.rpartition("/")
            if slash and space == self.get_namespace().rstrip("/"):
                self._cache.diagnostics[node] = (time.monotonic(), _status(status))

    def _publish(self, given: Input) -> None:
        joy, stamp = self._joy, self.now()
        if given.pose:
            fill(self._pose, list(given.pose), stamp, "")
            self.send_message("console/pose", self._pose)
        joy.header.stamp.sec, joy.header.stamp.nanosec = divmod(stamp, 10**9)
        joy.axes, joy.buttons = given.axes, given.buttons
        self.send_message("console/joy", joy)


def _kind(topic: str) -> Any:
    if topic in TYPES:
        return message_class(topic)
    return CompressedImage if topic.endswith("/compressed") else Image


def _status(message: Any) -> Status:
    return Status(message.level[0], message.message, status_values(message))


def main() -> int:
    """Run the node."""
    return run_node(ConsoleNode)


if __name__ == "__main__":
    sys.exit(main())
