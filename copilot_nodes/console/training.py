"""Training and evaluating from the page, by the commands that a terminal would run."""

import asyncio
import json
import os
import re
import secrets
import sys
import termios
from itertools import count
from pathlib import Path
from subprocess import DEVNULL, Popen
from typing import Any

from copilot_core.errors import UserError
from copilot_nodes.console.topic_cache import Setup
from copilot_nodes.session.supervisor import stop_processes
from sim_training.report.wording import verdict

FEWEST = 3  # episodes that a surrogate can be fitted to
_TRIALS = 200
_BAR = re.compile(r"([\w ]+): +(\d+)%\|")  # as tqdm draws it
_RUNNING = ("training", "evaluating")


class Training:
    """One run at a time, into `trained/` in the folder of the episodes.

    Attributes:
        stage: Empty, `training`, `evaluating`, `done` or `failed`.
        copilot: The folder of the newest run.
        reports: Each evaluation's page, by the secret name under which it is served.
    """

    command: tuple[str, ...] = (sys.executable, "-m", "copilot_cli")

    def __init__(self) -> None:
        self.stage, self.copilot = "", Path()
        self.reports: dict[str, Path] = {}
        self._share: float | None = None
        self._said = self._warning = ""
        self._result: dict[str, Any] | None = None
        self._job: asyncio.Task[None] | None = None

    @property
    def running(self) -> bool:
        """Whether a run is under way."""
        return self.stage in _RUNNING

    def status(self) -> dict[str, Any]:
        """Return what the page shows of it."""
        shown = {"stage": self.stage, "share": self._share, "said": self._said}
        return shown | {"folder": str(self.copilot), "result": self._result}

    def start(self, setup: Setup) -> None:
        """Begin a run. With a copilot in the session, it carries on from that one."""
        self.stage, self._result, self._share, self._said = "training", None, None, ""
        self._job = asyncio.create_task(self._run(setup))

    def cancel(self) -> None:
        """End the run, if there is one."""
        if self._job and self.running:
            self._job.cancel()
            self.stage = ""

    async def _run(self, setup: Setup) -> None:
        bags = Path(setup.record).expanduser().absolute()
        rig = [f"--task={setup.given[0]}", f"--robot={setup.given[1]}"]
        try:
            out = self.copilot = _new_folder(bags / "trained", setup.task.name)
            report = out.with_name(f"{out.name}-report")
            start = [f"--from={setup.copilot}"] * bool(setup.copilot)
            await self._call("train", str(bags), f"--out={out}", *rig, *start)
            self.stage, warning = "evaluating", self._warning
            await self._call(
                "evaluate", str(out), f"--report={report}", f"--trials={_TRIALS}", *rig
            )
            figures = json.loads((report / "report.json").read_bytes())
        except (UserError, OSError) as error:
            self.stage, self._said = "failed", str(error)
            return
        self.reports[name := secrets.token_urlsafe()] = report / "index.html"
        self._result = {"verdict": verdict(figures), "warning": warning, "report": f"report/{name}"}
        self.stage = "done"

    async def _call(self, *words: str) -> None:
        """Run a command on a terminal of its own, since only there does it draw its progress."""
        self._share, self._said, self._warning, pending = None, "", "", b""
        ours, theirs = os.openpty()
        loop, ended = asyncio.get_running_loop(), asyncio.Event()

        def read() -> None:
            nonlocal pending
            try:
                *lines, pending = re.split(rb"[\r\n]", pending + os.read(ours, 1 << 16))
            except OSError:  # The command has ended.
                loop.remove_reader(ours)
                ended.set()
                return
            for line in (*lines, pending):  # A bar's line ends only when the next is drawn.
                self._hear(line.decode(errors="replace").strip())

        with os.fdopen(ours, "rb"):
            with os.fdopen(theirs, "wb") as terminal:
                termios.tcsetwinsize(terminal, (24, 200))
                command = [*self.command, *words]
                process = Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=terminal)
            loop.add_reader(ours, read)
            try:
                os.setpriority(os.PRIO_PROCESS, process.pid, 19)  # The live nodes come first.
                await ended.wait()
                await asyncio.to_thread(process.wait)
            finally:
                loop.remove_reader(ours)
                await asyncio.to_thread(stop_processes, [process])
        if process.returncode:
            why = self._said.removeprefix("error: ")
            killed = f"{words[0]} was killed, perhaps for want of memory"
            raise UserError(killed if process.returncode < 0 else why)

    def _hear(self, line: str) -> None:
        if bar := _BAR.match(line):
            if bar[1] == self.stage:  # Others, such as that of reading the bags, come first.
                self._share, self._said = int(bar[2]) / 100, ""
        elif line:
            self._said = line
            self._warning = line if line.startswith("warning: ") else self._warning


def _new_folder(parent: Path, task: str) -> Path:
    stem = re.sub(r"[^\w-]", "_", task)
    folder = next(path for n in count(1) if not (path := parent / f"{stem}-{n}").exists())
    folder.mkdir(parents=True)
    return folder
