"""A process for each core of this computer."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager

from copilot_core.errors import UserError


def usable_cores() -> int:
    """Return the cores that this process should use, which for a worker is one."""
    return 1 if multiprocessing.parent_process() else len(os.sched_getaffinity(0))


@contextmanager
def worker_pool(cores: int, cure: str) -> Iterator[ProcessPoolExecutor]:
    """Yield a pool whose workers are killed on any error. `cure` is for when one of them dies."""
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(cores, multiprocessing.get_context("spawn"), _init_worker) as pool:
        try:
            yield pool
        except BaseException as error:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            if isinstance(error, BrokenProcessPool):
                why = "a worker was killed, perhaps for want of memory"
                raise UserError(f"{why}: {cure}.") from error
            raise


def _init_worker() -> None:
    """Keep a worker to one thread, and let it end with its parent, however that ends."""
    os.environ.update(OMP_NUM_THREADS="1", TQDM_DISABLE="1")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    from tqdm import tqdm  # It reads the environment as it is imported.

    tqdm.set_lock(threading.RLock())  # Its own is a semaphore, which a killed worker would leak.

    def follow() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow, daemon=True).start()
