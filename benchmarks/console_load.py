"""Whether the control rate holds on two cores with the console open and recording on.

One session runs throughout: the simulated arm, the copilot, the recorder and the console. A probe
is its device, and moves the arm in circles so that the page has always something new to draw. A
headless Chromium on the same two cores, with no graphics card, opens and closes the page in turn.
"""

import argparse
import math
import os
import struct
import sys
import threading
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from browser import new_page, reserve_console
from playwright.sync_api import CDPSession
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from copilot_cli.options import add_json, count, positive
from copilot_cli.printing import print_json, print_table
from copilot_core.errors import UserError
from copilot_nodes.ros.messages import status_values
from copilot_nodes.ros.node import OK, Health, RigNode, run_node
from copilot_nodes.session import BAD_INPUT, Session
from copilot_nodes.session.supervisor import Graph, private_domain
from copilot_nodes.teleop_input.node import RATE

_TIMED = ("robot/command", "robot/pose", "target/pose", "console/joy")
_GAPS = {"p99_gap_ms": 99, "longest_gap_ms": 100}
_START_UP, _SETTLE = 60.0, 2.0  # s
_COUNT_FRAMES = """window.drawn = 0; const ask = requestAnimationFrame;
window.requestAnimationFrame = (then) => ask((time) => { drawn++; then(time); });"""


class Probe(RigNode):
    """Drives, keeps an episode open, and notes each message's stamp and each unasked halt."""

    def __init__(self) -> None:
        super().__init__("probe")
        self.stamps: dict[str, list[float]] = {name: [] for name in (*_TIMED, "policy", "halts")}
        self.following = False
        self._starter = self.create_client(Trigger, "recorder/start")
        self.offer("input/pose", "input/engaged", "input/gripper")
        for topic in _TIMED:
            self.listen(topic, self._keeper(self.stamps[topic]), raw=True, depth=200)
        self.listen("copilot/status", lambda _: self.stamps["policy"].append(time.time()), True, 50)
        self.listen("robot/status", self._on_status, depth=50)
        self.watch("recorder/status")
        self.every(1 / RATE, self._drive)
        self.every(1.0, lambda: self.recording or self._starter.call_async(Trigger.Request()))

    @property
    def recording(self) -> bool:
        """Whether an episode is open."""
        return bool(self.status_of("recorder/status").get("episode"))

    def health(self) -> Health:
        """Return that all is well."""
        return OK, "probing", {}

    def _keeper(self, stamps: list[float]) -> Any:
        def keep(data: bytes) -> None:
            seconds, nanoseconds = struct.unpack_from("<iI", data, 4)
            stamps.append(seconds + nanoseconds / 1e9)

        return keep

    def _on_status(self, message: Any) -> None:
        following = status_values(message)["mode"] == "following"
        if self.following and not following:
            self.stamps["halts"].append(time.time())
        self.following = following

    def _drive(self) -> None:
        now, stamp = time.monotonic(), self.now()
        pose = [0.02 * math.cos(2 * now), 0.02 * math.sin(2 * now), 0, 0, 0, 0, 1]
        self.send("input/gripper", stamp, np.ones((1, 1)))
        self.send("input/pose", stamp, np.array([pose]))
        self.send_message("input/engaged", Bool(data=self.following or now % 0.5 > 0.1))


def cpu_seconds(pid: int) -> float:
    """Return the processor time that a process has used."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _browser_seconds(browser: CDPSession) -> float:
    return sum(part["cpuTime"] for part in browser.send("SystemInfo.getProcessInfo")["processInfo"])


def _alternate(probe: Probe, url: str, pid: int, rounds: int, seconds: float) -> dict[str, Any]:
    """Open and close the page, and return the figures of each condition."""
    give_up = time.monotonic() + _START_UP
    while not (probe.following and probe.recording):
        if time.monotonic() > give_up:
            raise UserError("the session did not start to record: see its messages.")
        time.sleep(0.2)
    windows: dict[str, list[tuple[float, ...]]] = {"closed": [], "open": []}
    with new_page() as page:
        page.add_init_script(_COUNT_FRAMES)
        assert page.context.browser
        whole = page.context.browser.new_browser_cdp_session()

        def used() -> Any:
            return np.array([cpu_seconds(pid), _browser_seconds(whole), page.evaluate("drawn")])

        for condition in ["closed", "open"] * rounds:
            page.goto(url if condition == "open" else "about:blank")
            if condition == "open":
                page.wait_for_selector("#ahead .reading:not(:empty)")
            time.sleep(_SETTLE)
            before, began = used(), time.time()
            time.sleep(seconds)
            windows[condition].append((began, time.time(), *(used() - before)))
    if not probe.recording:
        raise UserError("the recording ended early: see the recorder's messages.")
    return {name: _figures(probe, np.array(rows)) for name, rows in windows.items()}


def _figures(probe: Probe, windows: Any) -> dict[str, Any]:
    spans = windows[:, 1] - windows[:, 0]
    figures: dict[str, Any] = {"seconds": round(spans.sum(), 1)}
    for name, kept in probe.stamps.items():
        stamps = np.array(kept[:])
        within = [stamps[(stamps >= began) & (stamps < ended)] for began, ended in windows[:, :2]]
        total = sum(map(len, within))
        figures[name] = total if name == "halts" else {"hz": round(total / spans.sum(), 1)}
        if name in _TIMED:
            gaps = 1000 * np.concatenate([np.diff(part) for part in within])
            for key, rank in _GAPS.items():
                figures[name][key] = round(np.percentile(gaps, rank), 1) if gaps.size else None
    figures["console_cpu_percent"] = round(100 * windows[:, 2].sum() / spans.sum(), 1)
    figures["browser_cpu_percent"] = round(100 * windows[:, 3].sum() / spans.sum(), 1)
    figures["page_fps"] = round(windows[:, 4].sum() / spans.sum(), 1)
    return figures


def measure(robot: str, cameras: str, rounds: int, seconds: float) -> dict[str, Any]:
    """Run the session in a DDS domain of its own. The report is empty if it was interrupted."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    port, link = reserve_console()
    os.environ["ROS_DOMAIN_ID"] = private_domain()
    report: dict[str, Any] = {}

    def conduct(probe: Probe, pid: int) -> None:
        try:
            report.update(_alternate(probe, link, pid, rounds, seconds))
        except UserError as error:
            print(f"error: {error}", file=sys.stderr)
        finally:
            probe.finished = True

    with TemporaryDirectory() as bags:
        chosen = {"robot": robot, "cameras": cameras, "console": port, "record": bags}
        with Graph(Session.from_text(chosen | {"device": "topic", "copilot": "peg"})) as graph:

            def start() -> Probe:
                probe, pid = Probe(), graph.processes["console"].pid
                threading.Thread(target=conduct, args=(probe, pid), daemon=True).start()
                return probe

            run_node(start)
    if report:
        rates = [report[name]["robot/command"]["hz"] for name in ("open", "closed")]
        report["rate_ratio"] = round(rates[0] / rates[1], 3)
    return report


def main() -> int:
    """Measure and print."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robot", default="sim", help="a simulated robot (default: sim)")
    parser.add_argument("--cameras", default="", help="to show and record too, as wrist,scene")
    parser.add_argument("--rounds", type=count, default=3, help="closed, then open (default: 3)")
    parser.add_argument("--seconds", type=positive, default=8.0, help="of each (default: 8)")
    add_json(parser)
    given = parser.parse_args()
    try:
        report = measure(given.robot, given.cameras, given.rounds, given.seconds)
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        return BAD_INPUT
    if not report:
        return 1
    if given.json:
        print_json(report)
        return 0
    both = (report["closed"], report["open"])
    rows = [[f"{name}, Hz", *(f[name]["hz"] for f in both)] for name in (*_TIMED, "policy")]
    for key in _GAPS:
        rows += [[f"{name}, {key}", *(f[name][key] for f in both)] for name in _TIMED]
    keys = ("halts", "console_cpu_percent", "browser_cpu_percent", "page_fps", "seconds")
    rows += [[key.replace("_", " "), *(f[key] for f in both)] for key in keys]
    print_table([["", "no page", "page open"], *rows])
    print(f"The rate of targets with the page open is {report['rate_ratio']} of that without.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
