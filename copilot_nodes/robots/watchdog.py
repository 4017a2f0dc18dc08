"""A process that stills an admittance controller when the bridge stops feeding it the wrench.

Such a controller keeps its last target and its last wrench. Left with them, it moves the arm to
where the two balance, and feels nothing on the way. A killed bridge can take neither back, so this
process outlives it, and sends the present pose and a wrench of zero.
"""

import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any

import rclpy
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rclpy.signals import SignalHandlerOptions

from copilot_core.robot.hardware import Ros2
from copilot_nodes.robots.publishers import WATCHDOG
from copilot_nodes.robots.ros2_state import Newest

_REPEATS, _PAUSE = 5, 0.02  # and s between: the dead bridge's last messages may be on their way
_FAREWELL = 2.0  # s


class Watchdog:
    """The bridge's end. The process acts after `timeout` s without a `beat`, or when we die."""

    def __init__(self, names: Ros2, namespace: str, timeout: float) -> None:
        words = [namespace, names.pose, names.target, names.wrench_feed, str(timeout)]
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__, *words],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # A signal to the bridge's whole group must not reach it.
        )
        assert self._process.stdin and self._process.stdout
        self._beats, self._word = self._process.stdin, self._process.stdout
        os.set_blocking(self._beats.fileno(), False)

    @property
    def alive(self) -> bool:
        """Whether the process runs."""
        return self._process.poll() is None

    @property
    def ready(self) -> bool:
        """Whether it hears the robot, and the controller hears it."""
        return bool(select.select([self._word], [], [], 0)[0]) and self.alive

    def beat(self) -> None:
        """Say that a wrench has been fed."""
        with suppress(BrokenPipeError):  # `alive` tells.
            self._beats.write(b".")

    def close(self) -> None:
        """Let it still the arm, and end."""
        self._beats.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_FAREWELL)
        self._word.close()


def _guard(node: Any, pose_topic: str, target_topic: str, feed_topic: str, timeout: float) -> None:
    pose = Newest(node, PoseStamped, pose_topic)
    target = node.create_publisher(PoseStamped, target_topic, 1)
    feed = node.create_publisher(WrenchStamped, feed_topic, 1)

    def still(times: int) -> None:
        pose.poll()
        for _ in range(times):
            target.publish(pose.message)
            feed.publish(WrenchStamped())
            time.sleep(_PAUSE)

    def heard(seconds: float | None) -> bool:
        return bool(select.select([sys.stdin], [], [], seconds)[0])

    while not (pose.poll() and target.get_subscription_count() and feed.get_subscription_count()):
        if heard(_PAUSE) and not os.read(0, 4096):
            return
    print("ready", flush=True)
    fed = False
    while True:
        if not heard(timeout if fed else None):
            still(1)  # Only once: a pose that is repeated would be old when the robot is back.
            fed = False
        elif os.read(0, 4096):
            fed = True
        else:
            still(_REPEATS * fed)
            return


def main(namespace: str, pose: str, target: str, feed: str, timeout: str) -> None:
    """Guard until the bridge has gone. DDS is set up by the environment that it passed on."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node(
        WATCHDOG, namespace=namespace, start_parameter_services=False, enable_rosout=False
    )
    _guard(node, pose, target, feed, float(timeout))
    signal.alarm(round(_FAREWELL))  # in case DDS hangs as it shuts down
    node.destroy_node()
    rclpy.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
