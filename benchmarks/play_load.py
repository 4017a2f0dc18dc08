"""What the nodes of `play` take of the processor while a browser drives, and what they warn of."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from console_load import FLAGS, cpu_seconds
from playwright.sync_api import sync_playwright

_SETTLE, _LEG = 6.0, 1.0  # s


def measure(tree: Path, cameras: str, seconds: float) -> dict[str, Any]:
    """Drive to and fro in the `play` of a source tree."""
    words = [sys.executable, "-m", "copilot_cli", "play", "--no-browser", "--cameras", cameras]
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with (
        TemporaryDirectory() as bags,
        subprocess.Popen([*words, "--record", bags], cwd=tree, **pipes) as play,
        sync_playwright() as playwright,
    ):
        try:
            assert play.stdout
            url = next(found[0] for line in play.stdout if (found := re.search(r"http\S+", line)))
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=FLAGS
            )
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.goto(url)
            time.sleep(_SETTLE)
            nodes = _nodes(play.pid)
            page.keyboard.down("Space")
            before, began, slow = (
                {name: cpu_seconds(pid) for name, pid in nodes.items()},
                time.time(),
                [],
            )
            for leg in range(round(seconds / _LEG)):
                page.keyboard.down(key := "ad"[leg % 2])
                time.sleep(_LEG)
                page.keyboard.up(key)
                slow.append(re.search(r"only \d+ of \d+ Hz", page.inner_text("body")))
            spent = time.time() - began
            cores = {name: (cpu_seconds(pid) - before[name]) / spent for name, pid in nodes.items()}
        finally:
            play.send_signal(signal.SIGINT)
    warned = [found[0] for found in slow if found]
    by_node = {name: round(share, 2) for name, share in cores.items()}
    return {"cores": round(sum(cores.values()), 2), "nodes": by_node, "warned": warned}


def _nodes(parent: int) -> dict[str, int]:
    tasks = Path(f"/proc/{parent}/task").glob("*/children")
    pids = [int(pid) for task in tasks for pid in task.read_text().split()]
    lines = {pid: Path(f"/proc/{pid}/cmdline").read_text().split("\0") for pid in pids}
    return {" ".join(line[2:4]): pid for pid, line in lines.items()}


if __name__ == "__main__":
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    for chosen in sys.argv[1:] or ["", "wrist,scene"]:
        print(chosen or "no cameras", measure(Path(__file__).parents[1], chosen, 20))
