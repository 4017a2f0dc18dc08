"""What the copilot node adds between `operator/pose` and `target/pose`, over a bare relay node.

A probe plays the rest of the rig: an operator who presses the held part against the fixed one, so
that the policy steps and corrects throughout. Commands go to the copilot and to the relay in turn,
each at the device's rate, and are timed until the answer with the same stamp comes back.
"""

import argparse
import math
import os
import subprocess
import sys
import time
from itertools import cycle
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.qos import QoSProfile, ReliabilityPolicy

from copilot_cli.options import add_json, positive
from copilot_cli.printing import print_json, print_table
from copilot_core.bundle import Copilot
from copilot_core.errors import UserError
from copilot_nodes.ros.messages import fill, status_values
from copilot_nodes.ros.node import OK, RigNode, run_node
from copilot_nodes.session import BAD_INPUT, Session
from copilot_nodes.session.supervisor import node_command, private_domain, stop_processes
from copilot_nodes.teleop_input.node import RATE

_NODES = {"copilot": "/", "relay": "/relay/"}  # name: namespace
_PERCENTILES = {"p50": 50, "p99": 99}
_START_UP, _WARM_UP = 60.0, 2.0  # s
_UP, _DOWN = np.array([[0.0, 0, 0, 1]]), np.array([[1.0, 0, 0, 0]])
_MOUTH, _TOOL = np.array([[0.5, 0.07, 0.025]]), np.array([[0.501, 0.07, 0.066]])


class Relay(RigNode):
    """The least that a Python node in the copilot's place could cost."""

    def __init__(self) -> None:
        super().__init__("relay")
        self.offer("target/pose")
        self.listen("operator/pose", lambda message: self.send_message("target/pose", message))

    def health(self) -> tuple[bytes, str, dict[str, str]]:
        """Return that all is well."""
        return OK, "relaying", {}


class Probe(RigNode):
    """Feeds both nodes, and times their answers once both are up and warm."""

    def __init__(self, seconds: float, report: dict[str, Any]) -> None:
        super().__init__("probe")
        self._seconds, self._result = seconds, report
        self._give_up, self._from = time.monotonic() + _START_UP, math.inf
        self._sent: dict[str, dict[int, float]] = {name: {} for name in _NODES}
        self._took: dict[str, list[float]] = {name: [] for name in _NODES}
        self._answered: set[str] = set()
        self._reasons: list[str] = []
        self._command = PoseStamped()
        outlets = {}
        qos = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        for name, space in _NODES.items():
            outlets[name] = self.create_publisher(PoseStamped, f"{space}operator/pose", 1)
            self.create_subscription(PoseStamped, f"{space}target/pose", self._timer_of(name), qos)
        self._turns = cycle(outlets.items())
        self.offer("operator/gripper", "robot/pose", "robot/wrench", "robot/status")
        self.offer("scene/fixed_pose", "scene/held_pose")
        self.listen("copilot/status", self._on_status, depth=10)
        self.every(1 / RATE / len(_NODES), self._send_command)
        self.every(1 / self.profile.state_rate, self._send_state)
        self.every(0.1, self._tell)

    def health(self) -> tuple[bytes, str, dict[str, str]]:
        """Return what a bridge that follows would."""
        return OK, "following", {"mode": "following"}

    def _timer_of(self, name: str) -> Any:
        def answered(message: PoseStamped) -> None:
            now, stamp = time.perf_counter(), message.header.stamp
            self._answered.add(name)
            if sent := self._sent[name].pop(stamp.sec * 10**9 + stamp.nanosec, None):
                self._took[name].append(now - sent)

        return answered

    def _measuring(self) -> bool:
        return 0 <= time.monotonic() - self._from < self._seconds

    def _send_command(self) -> None:
        (name, outlet), stamp = next(self._turns), self.now()
        position = _TOOL[0] + [0.001 * math.sin(stamp / 1e9), 0, -0.005]
        fill(
            self._command, [*position.tolist(), *_DOWN[0].tolist()], stamp, self.profile.base_frame
        )
        if name == "copilot":
            self.send("operator/gripper", stamp, np.zeros((1, 1)))
        if self._measuring():
            self._sent[name][stamp] = time.perf_counter()
        outlet.publish(self._command)

    def _send_state(self) -> None:
        stamp = self.now()
        self.send("scene/held_pose", stamp, _MOUTH + np.array([0.001, 0, 0]), _UP)
        self.send("robot/pose", stamp, _TOOL, _DOWN)
        self.send("robot/wrench", stamp, np.array([[-2.0, 0, 5, 0, 0.05, 0]]))

    def _on_status(self, message: Any) -> None:
        if self._measuring():
            self._reasons.append(message.message)
        ready = self._answered == set(_NODES) and "residual" in status_values(message)
        if ready and self._from == math.inf:
            self._from = time.monotonic() + _WARM_UP

    def _tell(self) -> None:
        self.send("scene/fixed_pose", self.now(), _MOUTH, _UP)
        self.send_status("robot/status", self.health())
        if self._from == math.inf and time.monotonic() > self._give_up:
            raise UserError("the copilot and the relay did not both answer: see their messages.")
        if time.monotonic() > self._from + self._seconds + 0.2:
            self._sum_up()
            self.finished = True

    def _sum_up(self) -> None:
        report, assisting = self._result, self._reasons.count("assisting")
        if 2 * assisting <= len(self._reasons) or not all(self._took.values()):
            raise UserError(
                "the copilot was mostly disengaged: measure again on a quieter machine."
            )
        report |= {"policy_steps": len(self._reasons), "assisting_steps": assisting}
        for name, took in self._took.items():
            report[name] = {"answered": len(took), "unanswered": len(self._sent[name])}
            for key, rank in _PERCENTILES.items():
                report[name][f"{key}_ms"] = round(1000 * float(np.percentile(took, rank)), 3)
        report["added"] = {
            f"{key}_ms": round(report["copilot"][f"{key}_ms"] - report["relay"][f"{key}_ms"], 3)
            for key in _PERCENTILES
        }


def measure(copilot: str, seconds: float) -> dict[str, Any]:
    """Run the three nodes in a DDS domain of their own. The report is empty if that failed."""
    session = Session(copilot=copilot, task=Copilot(copilot).manifest.task.name, console="off")
    os.environ |= session.environment() | {"ROS_DOMAIN_ID": private_domain()}
    commands = [
        node_command(next(node for node in session.nodes() if node.name == "copilot"), "/"),
        [sys.executable, __file__, "relay", "--ros-args", "-r", "__ns:=/relay"],
    ]
    processes = [subprocess.Popen(command, start_new_session=True) for command in commands]
    report: dict[str, Any] = {}
    try:
        run_node(lambda: Probe(seconds, report))
    finally:
        stop_processes(processes)
    return report


def main() -> int:
    """Measure and print."""
    if sys.argv[1:2] == ["relay"]:
        return run_node(Relay)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copilot", default="peg", help="a folder or a name (default: peg)")
    parser.add_argument("--seconds", type=positive, default=30.0, help="to measure (default: 30)")
    add_json(parser)
    arguments = parser.parse_args()
    try:
        report = measure(arguments.copilot, arguments.seconds)
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        return BAD_INPUT
    if not report:
        return 1
    if arguments.json:
        print_json(report)
        return 0
    keys = ("p50_ms", "p99_ms", "answered", "unanswered")
    rows = [[name, *map(report[name].get, keys)] for name in (*_NODES, "added")]
    print("From publishing operator/pose to receiving its target/pose:")
    print_table([["", "50 %, ms", "99 %, ms", "answered", "unanswered"], *rows])
    print(f"The policy assisted in {report['assisting_steps']} of {report['policy_steps']} steps.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
