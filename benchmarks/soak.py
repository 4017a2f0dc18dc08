"""Whether a long session keeps its rate and its memory. Run it on an idle computer.

The simulated operator performs assisted episodes without a pause, and all are recorded, while a
browser shows the console. The last stretch is set beside the second, since the first is a warm-up.
The exit status is 1 if the rate has fallen, or a node has grown.
"""

import argparse
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import rclpy
from browser import open_console, reserve_console

from copilot_cli.options import add_json, positive
from copilot_cli.printing import print_json, print_table, say
from copilot_nodes.ros.dds import configure_dds
from copilot_nodes.ros.node import OK, Health, RigNode, make_executor
from copilot_nodes.session import Session
from copilot_nodes.session.supervisor import Graph, private_domain

_STRETCHES = 6
_COUNTED = ("robot/command", "copilot/status")
_SLOWEST, _LARGEST = 0.98, 1.05  # of the last stretch over the second


class Counter(RigNode):
    """Counts messages."""

    def __init__(self) -> None:
        super().__init__("soak")
        self.heard = dict.fromkeys(_COUNTED, 0)
        for topic in _COUNTED:
            self.listen(topic, self._counter(topic), raw=True, depth=200)

    def health(self) -> Health:
        """Return nothing of interest."""
        return OK, "", {}

    def _counter(self, topic: str) -> Any:
        return lambda _: self.heard.update({topic: self.heard[topic] + 1})


def _megabytes(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def measure(robot: str, cameras: str, minutes: float) -> dict[str, Any]:
    """Return each stretch's rates and resident memory, and the episodes that were recorded."""
    rows: dict[str, list[float]] = {}
    with TemporaryDirectory() as bags:
        port, link = reserve_console()
        shown = {"cameras": cameras, "console": port}
        session = Session.from_text(
            shown | {"robot": robot, "copilot": "peg", "record": bags, "pilot": "held_out"}
        )
        os.environ |= session.environment() | {"ROS_DOMAIN_ID": private_domain()}
        configure_dds()
        rclpy.init(args=[])
        counter, executor, seconds = Counter(), make_executor(), 60 * minutes / _STRETCHES
        executor.add_node(counter)
        with Graph(session) as graph, open_console(link):
            for stretch in range(1, _STRETCHES + 1):
                counter.heard, end = dict.fromkeys(_COUNTED, 0), time.monotonic() + seconds
                while time.monotonic() < end:
                    executor.spin_once(timeout_sec=0.1)
                    if any(process.poll() is not None for process in graph.processes.values()):
                        sys.exit("error: a node has ended: see its message above.")
                now = {f"{topic}, Hz": count / seconds for topic, count in counter.heard.items()}
                now |= {f"{name}, MB": _megabytes(p.pid) for name, p in graph.processes.items()}
                for name, value in now.items():
                    rows.setdefault(name, []).append(round(value, 1))
                say(f"stretch {stretch} of {_STRETCHES}: {now}")
        executor.shutdown()
        rclpy.try_shutdown()
        return {"stretches": rows, "episodes": len(list(Path(bags).glob("ep_*")))}


def main() -> int:
    """Measure and print."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=positive, default=60, help="in all (default: 60)")
    parser.add_argument("--robot", default="sim", help="a simulated robot (default: sim)")
    parser.add_argument("--cameras", default="wrist,scene", help="(default: wrist,scene)")
    add_json(parser)
    given = parser.parse_args()
    report = measure(given.robot, given.cameras, given.minutes)
    rows = report["stretches"]
    ratios = {name: round(row[-1] / row[1], 3) if row[1] else 0.0 for name, row in rows.items()}
    if given.json:
        print_json(report | {"ratios": ratios})
    else:
        head = ["", *range(1, _STRETCHES + 1), "last over second"]
        print_table([head, *([name, *row, ratios[name]] for name, row in rows.items())])
        print(f"{report['episodes']} episodes were recorded.")
    return int(
        any(r < _SLOWEST if name.endswith("Hz") else r > _LARGEST for name, r in ratios.items())
    )


if __name__ == "__main__":
    sys.exit(main())
