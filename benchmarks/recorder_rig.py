"""The real recorder node in its own process, and a ROS node that feeds and commands it."""

import os
import struct
import subprocess
import time
from pathlib import Path
from typing import Any

import rclpy
from rclpy.serialization import serialize_message
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from copilot_nodes.ros.dds import configure_dds
from copilot_nodes.session import NETWORK_VARIABLE, NodeSpec
from copilot_nodes.session.supervisor import node_command, private_domain

_PATIENCE, _POLL = 90.0, 0.02  # s
_STAMP = struct.Struct("<iI")


def go_private() -> None:
    """Keep this process and its children to a domain of their own, on loopback."""
    os.environ |= {"ROS_DOMAIN_ID": private_domain(), NETWORK_VARIABLE: "0"}
    configure_dds()


def stamp_of(data: bytes) -> int:
    """Return the stamp of a serialised message that starts with a header."""
    seconds, nanoseconds = _STAMP.unpack_from(data, 4)
    return seconds * 10**9 + nanoseconds


class Outlet:
    """Publishes ready-made messages in turn, each with a fresh stamp, which it remembers."""

    def __init__(self, node: Any, topic: str, messages: list[Any], qos: Any = 1) -> None:
        self._publisher = node.create_publisher(type(messages[0]), topic, qos)
        self._bodies = [serialize_message(message) for message in messages]
        self.stamps: list[int] = []

    def send(self) -> None:
        """Publish the next one."""
        body, stamp = self._bodies[len(self.stamps) % len(self._bodies)], time.time_ns()
        parts = (body[:4], _STAMP.pack(*divmod(stamp, 10**9)), memoryview(body)[12:])
        self._publisher.publish(b"".join(parts))
        self.stamps.append(stamp)


def start_recorder(folder: Path, **parameters: str) -> subprocess.Popen[bytes]:
    """Start the node."""
    command = node_command(NodeSpec("recorder", {"record": str(folder), **parameters}), "/")
    return subprocess.Popen([*command, "--log-level", "warn"])


class RecorderClient:
    """Calls the recorder's services."""

    def __init__(self) -> None:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node("recorder_client")

    def call(self, name: str, result: Path) -> None:
        """Call a service until it has made a path. A call may go to a node that is dead."""
        client = self.node.create_client(Trigger, f"recorder/{name}")
        for poll in range(round(_PATIENCE / _POLL)):
            if result.exists():
                self.node.destroy_client(client)
                return
            if poll % 25 == 5:
                client.call_async(Trigger.Request())
            time.sleep(_POLL)
        raise RuntimeError(f"recorder/{name} did not make {result}")
