"""Later labels: what was said about a bag after it was recorded, in a file beside it."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from pydantic import Field, NonNegativeFloat

from copilot_core.files.config import Config, load_config
from copilot_core.files.outputs import whole_file

SUFFIX = ".labels.json"
_LOCK = ".labels.lock"


def now() -> str:
    """Return the time as text that sorts."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


class Edit(Config):
    """One change to a bag's labels. What it does not name stays as it was."""

    time: str = Field(default_factory=now)  # The edits of one command share theirs.
    labels: dict[str, str | None] = {}  # None brings back the recorded value
    add_tags: tuple[str, ...] = ()
    remove_tags: tuple[str, ...] = ()
    # Seconds after the bag's first message. An end of None is the bag's, so (0, None) is no trim.
    trim: tuple[NonNegativeFloat, NonNegativeFloat | None] | None = None
    excluded: bool | None = None


class LaterLabels(NamedTuple):
    """What a bag's edits add up to."""

    labels: dict[str, str]
    tags: frozenset[str]
    trim: tuple[float, float | None] | None
    excluded: bool


class History(Config):
    """The file: every edit, oldest first."""

    version: int = 1
    bag_start: int  # ns of its first message, which tells it from a later bag of the same name
    edits: tuple[Edit, ...]


def add_up(edits: tuple[Edit, ...]) -> LaterLabels:
    """Return the state that a run of edits leaves."""
    labels: dict[str, str | None] = {}
    tags: frozenset[str] = frozenset()
    trim, excluded = None, False
    for edit in edits:
        labels |= edit.labels
        tags = tags.union(edit.add_tags).difference(edit.remove_tags)
        trim = edit.trim or trim
        excluded = excluded if edit.excluded is None else edit.excluded
    kept = {key: value for key, value in labels.items() if value is not None}
    return LaterLabels(kept, tags, None if trim == (0, None) else trim, excluded)


def sidecar(bag: Path) -> Path:
    """Return where the later labels of the bag at this path are kept."""
    bag = bag.resolve()
    return bag.with_name(bag.name + SUFFIX)


def read_history(path: Path) -> History | None:
    """Return the file's edits, or None if there is no file."""
    return load_config(History, path) if path.exists() else None


def write_history(path: Path, history: History) -> None:
    """Replace the file in one step, so that a reader sees the old one or the new."""
    with whole_file(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        edits = [{"time": e.time} | e.model_dump(exclude_defaults=True) for e in history.edits]
        json.dump(history.model_dump() | {"edits": edits}, file, indent=1)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other writers out of the labels in this file's folder. Readers need no lock."""
    with (path.parent / _LOCK).open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
