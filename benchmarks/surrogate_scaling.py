"""The surrogate's time per step and its memory, with ten times the demonstrations.

Every demonstration is a trial of its own by the simulated demonstrator. One surrogate is fitted to
a tenth of them and one to all. Each then drives its own trials, and the two take turns at each
step. Only the processor time of the pilot counts. Memory is all that the C allocator hands out to
load the surrogate and to build its search.
"""

import argparse
import ctypes
import gc
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from identification import record

from copilot_cli.options import add_json, add_seed, count
from copilot_cli.printing import print_json, print_table
from copilot_core.command import Command
from copilot_core.formatting import figure
from copilot_core.intervals import mean_interval
from copilot_core.pilot import View
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from copilot_data.episodes.episode import load_episodes
from sim_training.rig import Rig, Setup
from surrogate.knn.fit import fit
from surrogate.knn.model import Surrogate, load_surrogate
from surrogate.knn.pilot import KnnPilot
from surrogate.knn.search import Knn

FACTOR = 10
_PILOTS, _STEPS = 256, 120  # 8 s: a pick, a carry and the first tries
_AIM_ERROR = 0.001  # m
_BLOCKS = 10  # of consecutive steps, whose spread gives the interval


class _Timed(KnnPilot):
    took = 0.0

    def act(self, view: View) -> Command:
        began = time.thread_time()
        command = super().act(view)
        self.took = time.thread_time() - began
        return command


class _Heap(ctypes.Structure):
    _fields_ = [("counts", ctypes.c_size_t * 10)]  # glibc's mallinfo2


def _allocated() -> int:
    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = _Heap
    counts = mallinfo().counts
    return counts[4] + counts[7]  # mapped, and in use on the heap


def _megabytes(surrogate: Surrogate) -> float:
    with TemporaryDirectory() as folder:
        surrogate.save(Path(folder))
        before = _allocated()
        loaded = load_surrogate(Path(folder))
        search = Knn(loaded.steps, loaded.manifest.weights)
        held = _allocated() - before
    del search
    return held / 1e6


def measure(task: str = "peg", episodes: int = 24, seed: int = 0) -> dict[str, Any]:
    """Return the figures of the `few` and the `many`, and their `time_ratio` and `memory_ratio`."""
    setup = Setup(load_task(task), load_robot("gripper"), threads=1)
    with TemporaryDirectory() as folder:
        record(setup, Path(folder), FACTOR * episodes, seed)
        recorded = load_episodes(Path(folder))
        surrogates = [fit(some, measure=False) for some in (recorded[:episodes], recorded)]

    rigs = [Rig(setup, partial(_Timed, s, aim_error=_AIM_ERROR), _PILOTS, seed) for s in surrogates]
    took = np.zeros((2, _STEPS))
    for step in range(_STEPS):
        for which, rig in enumerate(rigs):
            rig.restart(np.flatnonzero(~rig.running))
            rig.step()
            assert isinstance(rig.pilot, _Timed)
            took[which, step] = rig.pilot.took

    few, many = (
        {
            "episodes": surrogate.manifest.episodes,
            "distinct_steps": len(np.unique(surrogate.steps.state, axis=0)),
            "ms_per_step": 1000 * seconds.mean(),
            "megabytes": _megabytes(surrogate),
        }
        for surrogate, seconds in zip(surrogates, took, strict=True)
    )
    blocks = took.reshape(2, _BLOCKS, -1).sum(axis=-1)
    return {
        "task": task,
        "few": few,
        "many": many,
        "time_ratio": np.mean(blocks[1] / blocks[0]),
        "time_ratio_interval": mean_interval(blocks[1] / blocks[0]),
        "memory_ratio": many["megabytes"] / few["megabytes"],
    }


def main() -> None:
    """Measure and print."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", default="peg")
    parser.add_argument("--episodes", type=count, default=24, help="the fewer (default: 24)")
    add_seed(parser)
    add_json(parser)
    arguments = parser.parse_args()
    report = measure(arguments.task, arguments.episodes, arguments.seed)
    if arguments.json:
        print_json(report)
        return
    rows = [
        [s["episodes"], s["distinct_steps"], figure(s, "ms_per_step", 2), figure(s, "megabytes", 1)]
        for s in (report["few"], report["many"])
    ]
    ratios = ["ratio", "", figure(report, "time_ratio", 2), figure(report, "memory_ratio", 1)]
    print_table([["episodes", "distinct steps", f"ms for {_PILOTS} pilots", "MB"], *rows, ratios])


if __name__ == "__main__":
    main()
