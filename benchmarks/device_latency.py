"""From a device's report to the robot's target, through a whole session with the copilot on.

A pseudo-terminal plays a wireless SpaceMouse. Each report holds a serial number in an axis, inside
the dead zone. `operator/joy` shows which command a report went into, and the bridge's next
`robot/command` is stamped just after that command's target went to the robot. USB is not included.
"""

import argparse
import os
import struct
import sys
import tempfile
import threading
import time
import tty
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.serialization import deserialize_message

from copilot_cli.options import add_json, positive
from copilot_cli.printing import print_json, print_table
from copilot_core.errors import UserError
from copilot_nodes.ros.messages import message_class, status_values, to_sample
from copilot_nodes.ros.node import OK, Health, RigNode, run_node
from copilot_nodes.session import Session
from copilot_nodes.session.supervisor import Graph, private_domain

_TOPICS = ("operator/joy", "operator/pose", "robot/command", "copilot/status")
_NUMBERS, _FULL = 30, 350  # serial numbers that fit in the dead zone; the raw full scale
_START_UP, _WARM_UP = 60.0, 1.0  # s


class Probe(RigNode):
    """Sways the SpaceMouse from side to side, and keeps what the session publishes."""

    def __init__(self, port: int, rate: float, seconds: float, report: dict[str, Any]) -> None:
        super().__init__("probe")
        self._port, self._rate, self._seconds, self._result = port, rate, seconds, report
        self._heard: dict[str, list[bytes]] = {topic: [] for topic in _TOPICS}
        for topic, messages in self._heard.items():  # Decoding waits, so as to take no core.
            self.listen(topic, messages.append, raw=True, depth=200)
        self.watch("robot/status")
        self._sent: list[int] = []
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._operate, daemon=True)
        self._thread.start()

    def health(self) -> Health:
        """Return that all is well."""
        return OK, "measuring", {}

    def close(self) -> None:
        """Stop the hand, and work out the figures if it had finished."""
        self._stop.set()
        self._thread.join()
        if len(self._sent) < self._rate * self._seconds:
            raise UserError("the arm did not follow throughout: measure on a quieter machine.")
        heard = {
            topic: [deserialize_message(data, message_class(topic)) for data in messages]
            for topic, messages in self._heard.items()
        }
        self._result |= _figures(np.array(self._sent), heard)

    def _following(self) -> bool:
        return self.status_of("robot/status").get("mode") == "following"

    def _operate(self) -> None:
        give_up = time.monotonic() + _START_UP
        while not (self._heard["copilot/status"] and self._following()):
            for deadman in (0, 1):
                os.write(self._port, bytes([3, deadman]).ljust(13, b"\0"))
                self._stop.wait(0.3)
            if self._stop.is_set() or time.monotonic() > give_up:
                self.finished = True
                return
        self._stop.wait(_WARM_UP)
        started = time.monotonic()
        while len(self._sent) < self._rate * self._seconds and not self._stop.is_set():
            number = len(self._sent)
            if number % 25 == 0 and not self._following():
                break
            sway = 150 if (number / self._rate + 0.5) % 2 < 1 else -150
            self._sent.append(self.now())
            os.write(self._port, struct.pack("<B6h", 1, sway, 0, 0, 0, 0, 1 + number % _NUMBERS))
            time.sleep(max(started + (number + 1) / self._rate - time.monotonic(), 0))
        self._stop.wait(0.05)
        os.write(self._port, bytes([1]).ljust(13, b"\0"))  # The cap is let go.
        self.finished = True


def _stamp(message: Any) -> int:
    return int(message.header.stamp.sec * 10**9 + message.header.stamp.nanosec)


def _figures(sent: np.ndarray, heard: dict[str, list[Any]]) -> dict[str, Any]:
    """A report counts as delivered with the first target that holds it or a newer one."""
    seconds = (sent[-1] - sent[0]) / 1e9
    poses = {_stamp(m): to_sample(m, 0).values[:3] for m in heard["operator/pose"]}
    targets = np.array([_stamp(message) for message in heard["robot/command"]])
    places = np.array([to_sample(message, 0).values[:3] for message in heard["robot/command"]])
    commanded, arrived = np.full((2, len(sent)), np.inf)
    for joy in heard["operator/joy"]:
        stamp, serial = _stamp(joy), round(-joy.axes[5] * _FULL) - 1
        newest = int(np.searchsorted(sent, stamp)) - 1
        number = newest - (newest - serial) % _NUMBERS
        if serial < 0 or number < 0:
            continue
        commanded[number] = min(commanded[number], stamp - sent[number])
        # With the hand in free space there is no correction, so a target equals its command.
        first = int(np.searchsorted(targets, stamp))
        gaps = np.abs(places[first : first + 30] - poses.get(stamp, np.nan)).max(axis=1, initial=0)
        if len(same := np.flatnonzero(gaps < 1e-9)):
            arrived[number] = min(arrived[number], targets[first + same[0]] - sent[number])
    report: dict[str, Any] = {"reports": len(sent), "overtaken": int(np.isinf(arrived).sum())}
    since = (sent - sent[0]).astype(float)
    for name, took in (("command", commanded), ("target", arrived)):
        delays = (np.minimum.accumulate((since + took)[::-1])[::-1] - since) / 1e6
        if not np.isfinite(delays[:-_NUMBERS]).all():
            raise UserError("the targets did not match the commands: see the nodes' messages.")
        delays = delays[np.isfinite(delays)]
        ranks = {"p50_ms": 50, "p99_ms": 99, "max_ms": 100}
        report[name] = {key: round(float(np.percentile(delays, q)), 2) for key, q in ranks.items()}
    during = (sent[0] <= targets) & (targets <= sent[-1])
    moves = np.abs(np.diff(places[during], axis=0)).max(axis=1) > 0
    used = [int(status_values(m).get("operator/pose", 0)) for m in heard["copilot/status"]]
    counts = {
        "reports": len(sent) - 1,
        "new_targets": int(moves.sum()),
        "policy_steps": sum(sent[0] <= stamp <= sent[-1] for stamp in used),
    }
    return report | {"hz": {name: round(float(n / seconds), 1) for name, n in counts.items()}}


def measure(robot: str, rate: float, seconds: float) -> dict[str, Any]:
    """Run a session in a DDS domain of its own. The report is empty if that failed."""
    port, near = os.openpty()
    tty.setraw(near)
    report: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as folder:
        preset = Path(folder) / "mouse.yaml"
        settings = f"{{path: {os.ttyname(near)}, model: SpaceMouseWireless}}"
        preset.write_text(f"extends: spacemouse\nsettings: {settings}\n")
        session = Session(robot=robot, device=str(preset), copilot="peg", console="off")
        os.environ |= session.environment() | {"ROS_DOMAIN_ID": private_domain()}
        with Graph(session):
            run_node(lambda: Probe(port, rate, seconds, report))
    return report


def main() -> int:
    """Measure and print."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robot", default="sim", help="a simulated robot (default: sim)")
    parser.add_argument("--rate", type=positive, default=125.0, help="in Hz (default: 125)")
    parser.add_argument("--seconds", type=positive, default=40.0, help="to measure (default: 40)")
    add_json(parser)
    arguments = parser.parse_args()
    if not (report := measure(arguments.robot, arguments.rate, arguments.seconds)):
        return 1
    if arguments.json:
        print_json(report)
        return 0
    rows = [[f"to the {name}", *report[name].values()] for name in ("command", "target")]
    print_table([["from the report", "50 %, ms", "99 %, ms", "most, ms"], *rows])
    print(f"Of {report['reports']} reports, {report['overtaken']} were overtaken by a newer one.")
    print_table([[name.replace("_", " "), f"{hz} Hz"] for name, hz in report["hz"].items()])
    return 0


if __name__ == "__main__":
    sys.exit(main())
