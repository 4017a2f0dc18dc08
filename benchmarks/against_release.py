"""What users wait for, in this checkout and in an earlier commit. Run it on an idle computer.

Both run in this environment, one after the other, on two cores. Each row is one run of each.
"""

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from browser import open_console
from console_load import cpu_seconds

from copilot_cli.options import add_json
from copilot_cli.printing import print_json, print_table

_ROOT = Path(__file__).resolve().parents[1]
_COMMAND = [sys.executable, "-m", "copilot_cli"]
_SETTLE, _LEGS = 6.0, 15  # s, and seconds of driving to and fro
_READ: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}

Figures = dict[str, float]


def evaluate(tree: Path, scratch: Path) -> Figures:
    """Time the whole command, with its checks of trust and without its report."""
    began, words = time.monotonic(), "evaluate peg --robot fr3 --trials 300 --no-report"
    subprocess.run([*_COMMAND, *words.split()], cwd=tree, check=True, **_READ)
    return {"`evaluate peg --robot fr3 --trials 300`, s": time.monotonic() - began}


def demo(tree: Path, scratch: Path) -> Figures:
    """Time it, and its first picture of a copilot."""
    began, shown = time.monotonic(), []
    with subprocess.Popen([*_COMMAND, "demo", "--out", scratch / "demo"], cwd=tree, **_READ) as run:
        for line in run.stdout or ():
            shown += [time.monotonic() - began] * bool(re.search(r"\.webp|index\.html", line))
    if run.returncode:
        sys.exit(f"error: the demo of {tree} failed.")
    return {"`demo`, s": time.monotonic() - began, "its first picture of a copilot, s": shown[0]}


def play(cameras: str, tree: Path, scratch: Path) -> Figures:
    """Drive from a browser, and count the nodes' processor time and the page's warnings."""
    words = ["play", "--no-browser", "--cameras", cameras, "--record", str(scratch)]
    with subprocess.Popen([*_COMMAND, *words], cwd=tree, **_READ) as run:
        try:
            links = (
                found[0] for line in run.stdout or () if (found := re.search(r"http\S+", line))
            )
            with open_console(next(links)) as page:
                time.sleep(_SETTLE)
                nodes = Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()
                page.keyboard.down("Space")
                before, began, warned = sum(cpu_seconds(int(n)) for n in nodes), time.time(), 0
                for leg in range(_LEGS):
                    page.keyboard.press("ad"[leg % 2], delay=1000)
                    warned += bool(re.search(r"only \d+ of \d+ Hz", page.inner_text("body")))
                cores = (sum(cpu_seconds(int(n)) for n in nodes) - before) / (time.time() - began)
        finally:
            run.send_signal(signal.SIGINT)
    if not cameras:
        return {"`play` with a browser driving: cores that the nodes take": cores}
    slow = f"seconds of {_LEGS} in which the page warned of a low rate"
    return {"the same, with both cameras": cores, slow: warned}


def latency(tree: Path, scratch: Path) -> Figures:
    """Run that commit's own `device_latency.py`."""
    words = [sys.executable, "benchmarks/device_latency.py", "--seconds", "20", "--json"]
    environment = os.environ | {"PYTHONPATH": str(tree)}
    done = subprocess.run(words, cwd=tree, env=environment, check=True, stdout=subprocess.PIPE)
    took = json.loads(done.stdout)["target"]
    median = "a device's report to the robot's target: median, ms"
    return {median: took["p50_ms"], "its 99th percentile, ms": took["p99_ms"]}


PARTS: dict[str, Callable[[Path, Path], Figures]] = {
    "evaluate": evaluate,
    "demo": demo,
    "play": partial(play, ""),
    "cameras": partial(play, "wrist,scene"),
    "latency": latency,
}


def main() -> None:
    """Measure and print."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", default="87c2cfc", help="(default: 87c2cfc)")
    parser.add_argument("--parts", nargs="+", default=list(PARTS), choices=PARTS)
    add_json(parser)
    given, rows = parser.parse_args(), dict[str, list[float]]()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with TemporaryDirectory() as old:
        archive = subprocess.check_output(["git", "archive", given.commit], cwd=_ROOT)
        subprocess.run(["tar", "-x", "-C", old], input=archive, check=True)
        subprocess.run([sys.executable, "-m", "compileall", "-q", old], check=True)
        for part in given.parts:
            for tree in (Path(old), _ROOT):
                with TemporaryDirectory() as scratch:
                    for name, value in PARTS[part](tree, Path(scratch)).items():
                        rows.setdefault(name, []).append(round(value, 2))
    if given.json:
        print_json(rows)
        return
    table = [[name, a, b, round(b / a, 2) if a else None] for name, (a, b) in rows.items()]
    print_table([["", given.commit, "now", "ratio"], *table])


if __name__ == "__main__":
    main()
