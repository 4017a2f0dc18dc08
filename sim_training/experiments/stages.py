"""Work in stages, each of which leaves one output. One whose output is there is not run again."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import NamedTuple

from sim_training.workers import worker_pool


class Stage(NamedTuple):
    """One piece of work for one core."""

    out: Path  # appears whole, or not at all
    make: Callable[[Path], object]  # is given `out`; it must pickle
    needs: Sequence["Stage"] = ()


def in_order(wanted: Sequence[Stage]) -> list[Stage]:
    """Return the stages and all that they need, once each, every one after its needs."""
    found: dict[Path, Stage] = {}
    for stage in wanted:
        for each in (*in_order([s for s in stage.needs if s.out not in found]), stage):
            found.setdefault(each.out, each)
    return list(found.values())


def run_stages(stages: Sequence[Stage], cores: int) -> Iterator[tuple[Stage, float]]:
    """Run those that are not done, and yield each with its processor seconds as it ends."""
    waiting = [stage for stage in stages if not stage.out.exists()]
    running: dict[Future[float], Stage] = {}
    with worker_pool(cores, "run the same command with fewer --cores") as pool:
        while waiting or running:
            unfinished = {stage.out for stage in (*waiting, *running.values())}
            ready = [s for s in waiting if not any(n.out in unfinished for n in s.needs)]
            for stage in ready[: cores - len(running)]:
                waiting = [other for other in waiting if other is not stage]
                running[pool.submit(_timed, stage.make, stage.out)] = stage
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()


def _timed(make: Callable[[Path], object], out: Path) -> float:
    began = time.process_time()
    make(out)
    return time.process_time() - began
