"""A folder of episodes: their numbers, who holds an unfinished one, and how each is moved.

Every move is one rename, so a kill leaves an episode in one place or the other.
"""

import fcntl
import os
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Self

from copilot_core.files.outputs import whole_file
from copilot_data.bags.bag import DISCARDED, Bag
from copilot_data.bags.edits import Edit, sidecar
from copilot_data.bags.reading.storage import UNFINISHED

_DRAFT, _READY = "draft", "ready"
_NUMBERED = re.compile(r"ep_(\d+)(\..+)?")  # A deleted bag's later labels still hold its number.


class Claim:
    """An unfinished episode, held by a lock on its storage file that ends with its process."""

    def __init__(self, scratch: Path, file: BinaryIO) -> None:
        self.scratch, self.file = scratch, file
        self.folder = scratch.parents[1]
        self.path = scratch / f"{scratch.name}.mcap"
        self.reserve = scratch / "reserve"  # disk space that is set aside for closing the bag
        self.ready = scratch / _READY  # a whole bag that is to take the storage file's place

    @classmethod
    def take(cls, scratch: Path) -> Self | None:
        """Return a hold on an unfinished episode, or None if another has it or it has gone."""
        path = scratch / f"{scratch.name}.mcap"
        try:
            file = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o666), "r+b", buffering=0)
        except FileNotFoundError:
            return None
        with suppress(BlockingIOError, FileNotFoundError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.path.samestat(path.stat(), os.fstat(file.fileno())):  # It may have just moved.
                return cls(scratch, file)
        file.close()
        return None

    @classmethod
    def next_in(cls, folder: Path) -> Self:
        """Return a hold on a new episode. No number is used twice."""
        (folder / UNFINISHED).mkdir(parents=True, exist_ok=True)
        while True:
            scratch = folder / UNFINISHED / _next_name(folder)
            try:
                scratch.mkdir()
            except FileExistsError:  # Another recorder shares the folder.
                continue
            if claim := cls.take(scratch):
                return claim

    def prepare(self, build: Callable[[Path], object]) -> None:
        """Have `build` make a bag's folder, which becomes `ready` once it is whole and on disk."""
        draft = self.scratch / _DRAFT / self.scratch.name
        shutil.rmtree(draft.parent, ignore_errors=True)
        draft.parent.mkdir()
        try:
            build(draft)
            for path in (*draft.iterdir(), draft):
                sync(path)
            draft.rename(self.ready)
            sync(self.scratch)
        finally:
            shutil.rmtree(draft.parent, ignore_errors=True)

    def publish(self, discard: bool = False) -> Path:
        """Move the bag into view, or aside, and let go. The ready one goes if there is one."""
        with self.file:
            if not self.ready.is_dir():
                return _move_episode(self.scratch, self.folder, discard)
            self.file.truncate(0)  # First, or a kill here would have the episode recovered twice.
            os.fsync(self.file.fileno())
            path = _move_episode(self.ready, self.folder, discard, self.scratch.name)
            shutil.rmtree(self.scratch, ignore_errors=True)
            return path


def move_aside(bag: Path) -> Path:
    """Hide a bag among its folder's discarded ones, and return its new path."""
    return _move_episode(bag, bag.parent, discard=True)


def restore(bag: Path) -> Path:
    """Undo a discard, and return the bag's new path. One that never had an outcome has none."""
    if (opened := Bag(bag)).labels.get("outcome") == "discarded":
        opened.edit(Edit(labels={"outcome": ""}))
    return _move_episode(bag, bag.parents[1], discard=False)


def _move_episode(bag: Path, folder: Path, discard: bool, name: str = "") -> Path:
    home = folder / DISCARDED if discard else folder
    home.mkdir(exist_ok=True)
    target = home / (name or bag.name)
    if target.exists():
        target = home / _next_name(folder)
    if (labels := sidecar(bag)).exists():  # Wherever a kill leaves the bag, they lie beside it.
        with whole_file(sidecar(target)) as copy:
            shutil.copyfile(labels, copy)
            sync(copy)
    bag.rename(target)
    with suppress(OSError):  # The move has happened, and the caller must know where to.
        sync(home)
        labels.unlink(missing_ok=True)
    return target


def sync(path: Path) -> None:
    """Wait until a file, or a folder's list of files, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _next_name(folder: Path) -> str:
    # Bags move from the first place to the others, and both ways between those.
    places = (folder / UNFINISHED, folder, folder / DISCARDED, folder)
    names = [path.name for place in places for path in place.glob("ep_*")]
    taken = [int(match[1]) for name in names if (match := _NUMBERED.fullmatch(name))]
    return f"ep_{max(taken, default=0) + 1:04d}"
