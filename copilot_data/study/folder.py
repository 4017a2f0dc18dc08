"""A study's folder: `study.json`, a file in `sittings/` for each participant and task, `bags/`."""

import fcntl
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from copilot_core.bundle import Copilot
from copilot_core.errors import UserError
from copilot_core.files.config import load_config
from copilot_core.files.outputs import require_unused, whole_file
from copilot_core.task import ANY, Task
from copilot_core.task_file import load_task
from copilot_data.study.order import balanced_orders, interleaved
from copilot_data.study.protocol import Protocol
from copilot_data.study.session import Method, StudySession

PROTOCOL, BAGS = "study.json", "bags"
_SESSIONS = "sittings"


class NextSession(NamedTuple):
    """What a participant is to do next."""

    task: str  # as `load_task` takes it
    session: StudySession
    path: Path


class Study:
    """Nothing is written until `book`."""

    def __init__(self, folder: Path, protocol: Protocol | None = None) -> None:
        """Open a study. A new one needs a protocol, and an old one must have the same."""
        self.folder = folder
        if (folder / PROTOCOL).is_file():
            self.protocol = load_config(Protocol, folder / PROTOCOL)
            self.seed = self.protocol.seed or 0
            if protocol and _seeded(protocol, self.seed) != _seeded(self.protocol, self.seed):
                raise UserError(
                    f"{folder} began with another protocol: leave out --protocol, --task and "
                    "--copilot to carry on, or name a new folder."
                )
        elif protocol:
            require_unused(folder, "folder")
            self.seed = secrets.randbelow(2**31) if protocol.seed is None else protocol.seed
            self.protocol = protocol.model_copy(update={"seed": self.seed})
        else:
            raise UserError(f"{folder} holds no study: begin one with --participant.")

    def sessions(self) -> list[StudySession]:
        """Return all that have begun, in the participants' order."""
        paths = sorted((self.folder / _SESSIONS).glob("[!.]*.json"))
        return sorted((load_config(StudySession, path) for path in paths), key=lambda s: s.number)

    def next_for(self, participant: str, robot: str, device: str) -> NextSession | None:
        """Return a participant's first unfinished task, if they have one."""
        if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,31}", participant, re.ASCII):
            raise UserError(
                f"{participant!r:.40} is no participant id: give up to 32 letters, digits, - and _."
            )
        sessions, names = self.sessions(), list(self.protocol.tasks)
        own = {s.task: s for s in sessions if s.participant.lower() == participant.lower()}
        number = max((s.number for s in sessions), default=-1) + 1
        if known := next(iter(own.values()), None):
            participant, number = known.participant, known.number
        tasks = [load_task(name) for name in names]
        methods = [self._methods(task, number) for task in tasks]  # A slip shows on the first day.
        orders = balanced_orders(len(names))
        for index in orders[number % len(orders)]:
            task, trials = tasks[index], self.protocol.tasks[names[index]]
            if task.name in own and own[task.name].finished:
                continue
            order = interleaved(len(methods[index]), trials, number, self.seed + index)
            planned = StudySession(
                participant=participant,
                number=number,
                task=task.name,
                robot=robot,
                device=device,
                time_limit=task.rules.time_limit,
                methods=methods[index],
                order=tuple(list(methods[index])[item] for item in order),
                warm_up=self.protocol.warm_up,
                forms=self.protocol.forms,
            )
            for earlier in sessions:
                _require_alike(planned, earlier)
            path = self.folder / _SESSIONS / f"{participant.lower()}.{index + 1}.json"
            return NextSession(names[index], own.get(task.name, planned), path)
        return None

    @contextmanager
    def book(self, due: NextSession) -> Iterator[None]:
        """Put a session on the disk, and keep other sessions out of the study meanwhile."""
        if not (self.folder / PROTOCOL).exists():
            with whole_file(self.folder / PROTOCOL) as scratch:
                scratch.write_text(self.protocol.model_dump_json(indent=1) + "\n", encoding="utf-8")
        with (self.folder / PROTOCOL).open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UserError(f"{self.folder} is in use by another session: end that.") from None
            if not due.path.exists():
                due.session.saved(due.path)
            yield

    def _methods(self, task: Task, number: int) -> dict[str, Method]:
        names, methods = self.protocol.methods, {}
        rng = np.random.default_rng([self.seed, number, *task.name.encode()])
        for name, place in zip(names, rng.permutation(len(names)), strict=True):
            source, policy = self.protocol.copilot(name, task.name), ""
            if source:
                if (trained := (copilot := Copilot(source)).manifest.task.name) not in (
                    task.name,
                    ANY,
                ):
                    raise UserError(
                        f"{source} is a copilot for {trained}, not {task.name}: name one for "
                        f"{task.name} in the protocol."
                    )
                policy = copilot.manifest.policy_sha256
            letter = ascii_uppercase[place]
            methods[name] = Method(letter=letter, copilot=source, policy_sha256=policy)
        return methods


def _seeded(protocol: Protocol, seed: int) -> str:
    """As text, since the order of the methods and tasks counts."""
    own = seed if protocol.seed is None else protocol.seed
    return protocol.model_copy(update={"seed": own}).model_dump_json()


def _require_alike(planned: StudySession, earlier: StudySession) -> None:
    """Trials under other conditions could not be pooled."""

    def conditions(session: StudySession) -> dict[str, object]:
        policies = {f"copilot for {k}": m.policy_sha256[:12] for k, m in session.methods.items()}
        rig = {"robot": session.robot, "device": session.device, "time limit": session.time_limit}
        return rig | policies

    then = conditions(earlier)
    for what, now in conditions(planned).items() if planned.task == earlier.task else ():
        if now != then.get(what):
            raise UserError(
                f"the {what} was {then.get(what)} for {earlier.participant}, and is now {now}: "
                "use the same, or begin a new study."
            )
