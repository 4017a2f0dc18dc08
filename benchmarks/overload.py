"""A simulated session on one oversubscribed core: its status, its STOP and its forces.

The nodes share that core with programs that only spin. This program watches from another. First
the simulated operator works undisturbed. Then `robot/stop` is called over and over, and then again
while `target/pose` is flooded.
"""

import argparse
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import serialize_message
from std_srvs.srv import Trigger

from copilot_cli.options import add_json, add_seed, count, positive
from copilot_cli.printing import print_json, print_table
from copilot_core.errors import UserError
from copilot_core.robot import load_robot
from copilot_nodes.ros.dds import configure_dds
from copilot_nodes.ros.messages import message_class, status_values
from copilot_nodes.session import Session
from copilot_nodes.session.supervisor import Graph, private_domain

_STOPS = 10  # in each of the two rounds
_PATIENCE = 15.0  # s after which a stop counts as unanswered
_START_UP = 90.0  # s
_SPIN = 'while [ -d "/proc/$PPID" ]; do :; done'  # It ends with this program, however that ends.


class Watcher:
    """Notes when each status comes, and what the simulator's judge says."""

    def __init__(self) -> None:
        node, qos = (
            Node("overload"),
            QoSProfile(depth=50, reliability=ReliabilityPolicy.BEST_EFFORT),
        )
        for topic, take in (("robot/status", self._on_status), ("sim/status", self._on_verdict)):
            node.create_subscription(message_class(topic), topic, take, qos)
        self.stop, self.recover = (
            node.create_client(Trigger, f"robot/{name}") for name in ("stop", "recover")
        )
        kind = message_class("target/pose")
        self._flood = node.create_publisher(kind, "target/pose", 1)
        self._noise, self.flooding, self.flooded = serialize_message(kind()), False, 0
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)
        self.heard: list[float] = []
        self.outcomes: Counter[str] = Counter()
        self.simulated = self.peak_force = self._seconds = 0.0
        self._outcome = "running"

    def wait(self, seconds: float, done: Callable[[], object] = bool) -> float:
        """Listen for that long, or until `done`, and return the seconds that it took."""
        began = time.monotonic()
        while not done() and time.monotonic() - began < seconds:
            for _ in range(20 * self.flooding):
                self._flood.publish(self._noise)
                self.flooded += 1
            self._executor.spin_once(timeout_sec=0 if self.flooding else 0.05)
        return time.monotonic() - began

    def stops(self) -> list[float]:
        """Return the seconds in which each of several stops was answered."""
        took = [0.0]
        while len(took) <= _STOPS and took[-1] < _PATIENCE:
            self.wait(0.3)
            took.append(self.wait(_PATIENCE, self.stop.call_async(Trigger.Request()).done))
            self.recover.call_async(Trigger.Request())
        return took[1:]

    def _on_status(self, _: Any) -> None:
        self.heard.append(time.monotonic())

    def _on_verdict(self, message: Any) -> None:
        values = status_values(message)
        self.simulated += max(float(values["seconds"]) - self._seconds, 0)
        self.peak_force = max(self.peak_force, float(values["peak_force"]))
        if self._outcome == "running" != values["outcome"]:
            self.outcomes[values["outcome"]] += 1
        self._seconds, self._outcome = float(values["seconds"]), values["outcome"]


@contextmanager
def spinning(number: int, cores: set[int]) -> Iterator[None]:
    """Run programs that only spin, each in a session of its own, since Linux shares by session."""
    with ExitStack() as spinners:
        for _ in range(number):
            spinner = subprocess.Popen(["sh", "-c", _SPIN], start_new_session=True)
            spinners.enter_context(spinner)
            spinners.callback(spinner.kill)
            os.sched_setaffinity(spinner.pid, cores)
        yield


def measure(session: Session, times: int, seconds: float, after: float) -> dict[str, Any]:
    """Run the session in a DDS domain of its own."""
    core, *others = sorted(os.sched_getaffinity(0), reverse=True)
    os.environ |= session.environment() | {"ROS_DOMAIN_ID": private_domain()}
    os.sched_setaffinity(0, {core})
    with Graph(session):
        os.sched_setaffinity(0, others or {core})
        configure_dds()
        rclpy.init(args=[])
        watcher = Watcher()
        if watcher.wait(_START_UP, lambda: watcher.simulated > after) >= _START_UP:
            raise UserError("the simulated operator never got to work: see the lines above.")
        with spinning(times, {core}):
            watcher.heard, watcher.simulated = [time.monotonic()], 0.0
            watcher.wait(seconds)
            report = {
                "simulated seconds": round(watcher.simulated, 1),
                "peak force, N": watcher.peak_force,
                "outcomes": dict(watcher.outcomes),
            }
            quiet = watcher.stops()
            watcher.flooding, began = True, time.monotonic()
            flooded = watcher.stops()
            rate = watcher.flooded / (time.monotonic() - began)
            gaps: list[float] = np.diff([*watcher.heard, time.monotonic()]).tolist()
        rclpy.try_shutdown()
    spreads = {"between statuses": gaps, "to stop": quiet, "to stop in the flood": flooded}
    return report | {
        "flood, messages a second": round(rate),
        **{
            f"ms {name}: median, most": [round(1000 * f(took)) for f in (np.median, np.max)]
            for name, took in spreads.items()
        },
    }


def main() -> int:
    """Measure and print."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robot", default="fr3", help="a simulated robot (default: fr3)")
    parser.add_argument("--times", type=count, default=20, help="spinning programs (default: 20)")
    parser.add_argument("--seconds", type=positive, default=120, help="of work (default: 120)")
    parser.add_argument(
        "--after", type=positive, default=0.5, help="seconds into the first trial (default: 0.5)"
    )
    add_seed(parser)
    add_json(parser)
    given = parser.parse_args()
    try:
        if load_robot(given.robot).real:
            raise UserError("a real robot is never overloaded on purpose: give a simulated one.")
        session = Session(robot=given.robot, seed=given.seed, console="off")
        report = measure(session, given.times, given.seconds, given.after)
    except UserError as error:
        sys.exit(f"error: {error}")
    if given.json:
        print_json(report)
    else:
        print_table([[name, str(value)] for name, value in report.items()])
    return 0


if __name__ == "__main__":
    sys.exit(main())
