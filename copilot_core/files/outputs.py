"""Outputs that appear whole or not at all, and that one command at a time writes."""

import fcntl
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from copilot_core.errors import UserError

# It waits for the end of its input, which comes however this process dies.
_JANITOR = 'read _ || { rm -f -- "$1"; rm -rf -- "$2"; }'
_reserved: set[Path] = set()


def require_unused(folder: Path, flag: str = "--out") -> None:
    """Refuse an output folder that already holds something, or that cannot be made."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} already exists: choose another {flag}, or move it away.")
    parent = next(path for path in folder.resolve().parents if path.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise UserError(f"cannot write into {parent}: choose another {flag}.")


@contextmanager
def reserved(out: Path, flag: str = "--out") -> Iterator[None]:
    """Keep other processes from writing `out`, and leave no scratch folder of it after a kill."""
    path = out.resolve()
    if path in _reserved or not path.name:
        yield
        return
    lock = path.with_name(f".{path.name}.lock")
    with ExitStack() as stack:
        for parent in reversed([parent for parent in path.parents if not parent.exists()]):
            stack.callback(_remove_if_empty, parent)
        try:
            descriptor = _lock(lock)
        except BlockingIOError:
            raise UserError(
                f"another command is writing {out}: wait for it, or choose another {flag}."
            ) from None
        except OSError:  # The folder cannot be written, which the writer will say, or has no locks.
            pass
        else:
            stack.callback(os.close, descriptor)
            stack.callback(lock.unlink, missing_ok=True)
            _remove_abandoned(path)
            stack.enter_context(_cleaned_up_if_killed(descriptor, lock, _scratch(path)))
        _reserved.add(path)
        stack.callback(_reserved.remove, path)
        yield


@contextmanager
def scratch_folder(out: Path) -> Iterator[Path]:
    """Yield a hidden folder beside `out`, in which to make it. Nothing of it outlasts the block."""
    with reserved(out):
        scratch = _scratch(out.resolve())
        scratch.mkdir(parents=True)
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def whole_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder that becomes `folder` if the block finishes."""
    require_unused(folder)
    with scratch_folder(folder) as scratch:
        yield scratch
        require_unused(folder)
        scratch.rename(folder.resolve())


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def _scratch(out: Path) -> Path:
    return out.with_name(f".{out.name}.{os.getpid()}.tmp")


def _lock(path: Path) -> int:
    """Return the descriptor that holds a lock file. Its holder removes it before letting go."""
    while True:
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        with ExitStack() as stack:
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            with suppress(FileNotFoundError):
                if os.path.samestat(path.stat(), os.fstat(descriptor)):
                    stack.pop_all()
                    return descriptor


@contextmanager
def _cleaned_up_if_killed(descriptor: int, lock: Path, scratch: Path) -> Iterator[None]:
    """Have a small process remove both paths if this one is killed. It shares the lock."""
    with subprocess.Popen(
        ["/bin/sh", "-c", _JANITOR, "sh", lock, scratch],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=[descriptor],
        start_new_session=True,
    ) as process:
        try:
            yield
        finally:
            process.communicate(b"done\n")


def _remove_abandoned(out: Path) -> None:
    """Remove the scratch folders of `out` that a power cut has left."""
    pattern = re.compile(rf"\.{re.escape(out.name)}\.\w+\.tmp")
    for path in out.parent.glob(".*.tmp"):
        if pattern.fullmatch(path.name):
            shutil.rmtree(path, ignore_errors=True)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
