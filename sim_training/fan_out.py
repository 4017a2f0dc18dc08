"""Running a list of jobs, on this computer or on a Ray cluster, with the same results."""

import importlib.util
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, TypeVar

from copilot_core.errors import UserError, install
from sim_training.workers import usable_cores, worker_pool

T = TypeVar("T")
Files = dict[str, bytes]  # a folder, by the paths within it


class JobRunner(Protocol):
    """Where jobs run."""

    def __call__(self, function: Callable[..., T], jobs: Sequence[tuple[Any, ...]]) -> Iterator[T]:
        """Call a module-level function on each tuple of arguments, and yield the results in order.

        Arguments and results must pickle. A job may be run twice, and on a computer that has none
        of the user's files. Jobs whose results are not taken may never run.
        """


def here(function: Callable[..., T], jobs: Sequence[tuple[Any, ...]]) -> Iterator[T]:
    """Run each job in this process, when its result is asked for."""
    return (function(*job) for job in jobs)


def on_every_core(function: Callable[..., T], jobs: Sequence[tuple[Any, ...]]) -> Iterator[T]:
    """Run the jobs in a process for each core. Threads would share the physics, but not Python."""
    if (cores := min(usable_cores(), len(jobs))) < 2:
        yield from here(function, jobs)
        return
    with worker_pool(cores, "allow it fewer cores with `taskset`") as pool:
        yield from pool.map(function, *zip(*jobs, strict=True))


@contextmanager
def spread_over(
    address: str | None,
    say: Callable[[str], object] = lambda line: None,
    cores: int = 1,
    local: JobRunner = here,
) -> Iterator[JobRunner]:
    """Yield the Ray cluster at `address`, or without one, `local`.

    Args:
        address: HOST:PORT of the cluster's head.
        say: Is told when a node is lost.
        cores: What a job gets on a cluster. Any `Setup` among its arguments takes as many threads.
        local: What runs the jobs on this computer.
    """
    if address is None:
        yield local
        return
    if importlib.util.find_spec("ray") is None:
        raise UserError(f"--ray needs Ray: {install('cluster')}.")
    from sim_training.cluster.connection import connected

    with connected(address):
        from sim_training.cluster.client import Cluster

        yield Cluster(say, cores)


def pack(folder: Path) -> Files:
    """Return a folder as a job's result."""
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def unpack(files: Files, folder: Path) -> None:
    """Undo `pack`."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
