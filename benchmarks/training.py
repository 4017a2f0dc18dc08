"""Training's speed beside bare physics, on two cores beside one, and its memory.

Bare physics is MuJoCo's batch alone, on the same threads, repeating the very steps that training
took: the same states and the same controls. All take turns, so all meet the same machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from copilot_cli.options import add_json
from copilot_cli.printing import print_json, print_table
from copilot_core.arrays import Array
from copilot_core.bundle import Copilot
from copilot_core.formatting import with_interval
from copilot_core.robot import load_robot
from sim_training.learning.env import TrainingEnv
from sim_training.learning.ppo import ENVIRONMENTS, Learner
from sim_training.rig import SUBSTEPS, Setup
from surrogate.knn.model import SURROGATE_FOLDER, load_surrogate

_WARM_UP = 8  # iterations, after which the trials are at all stages, as in the rest of a run


def one_round(learner: Learner, env: TrainingEnv) -> tuple[float, float]:
    """Return the control steps per second of one training iteration, and of its physics alone."""
    batch, taken = env.rig.cell.physics.batch, []
    rollout = batch.rollout

    def noting(steps: int, control: Array, **options: Any) -> object:
        taken.append((batch.state.copy(), control, options["ids"]))
        return rollout(steps, control, **options)

    with patch.object(batch, "rollout", noting):
        began = time.perf_counter()
        steps = learner.iterate(env, progress=0.5).steps
        training = time.perf_counter() - began
    end, bare = batch.state.copy(), 0.0
    for state, control, rows in taken:
        batch.state[:] = state
        began = time.perf_counter()
        rollout(SUBSTEPS, control, ids=rows)
        bare += time.perf_counter() - began
    batch.state[:] = end
    return steps / training, steps / bare


def _confine(cores: list[int]) -> None:
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), cores)


def throughput(task: str, rounds: int) -> list[list[str]]:
    """Return a table of medians and quartiles. The run on one core is the same run as on two."""
    copilot, cores = Copilot(task), sorted(os.sched_getaffinity(0))
    surrogate = load_surrogate(copilot.folder / SURROGATE_FOLDER)
    torch.set_num_threads(1)
    rates = np.zeros((2, _WARM_UP + rounds, 2))
    with threadpool_limits(1):
        runs = []
        for threads in (1, 2):
            setup = Setup(
                copilot.manifest.task,
                load_robot("gripper"),
                starts=surrogate.starts,
                threads=threads,
            )
            runs.append((Learner(0), TrainingEnv(setup, surrogate, copilot.spec, ENVIRONMENTS, 0)))
            runs[-1][0].nets.start_from(copilot)
        for turn in range(_WARM_UP + rounds):
            for threads, run in enumerate(runs, 1):
                _confine(cores[:threads])
                torch.manual_seed(turn)
                rates[threads - 1, turn] = one_round(*run)
    _confine(cores)

    def spread(values: Array, digits: int) -> str:
        low, median, high = np.percentile(values, [25, 50, 75])
        return with_interval(median, (low, high), digits)

    one, two = rates[:, _WARM_UP:].transpose(0, 2, 1)
    rows = [[task, "training, steps/s", "bare physics", "ratio"]]
    for name, (training, bare) in (("one core", one), ("two cores", two)):
        rows.append([name, spread(training, 0), spread(bare, 0), spread(training / bare, 2)])
    return [*rows, ["two over one", *(spread(ratio, 2) for ratio in two / one), ""]]


def peak_memory(task: str, minutes: float) -> float:
    """Return the most memory that a whole `train` command holds, in GB."""
    with tempfile.TemporaryDirectory() as folder:
        words = ["train", Copilot(task).folder / SURROGATE_FOLDER, "--task", task]
        words += ["--minutes", minutes, "--out", Path(folder, "copilot")]
        command = [sys.executable, "-m", "copilot_cli", *map(str, words)]
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit("error: `train` failed; its message is above.")
    return usage.ru_maxrss / 1e6


def main() -> None:
    """Measure and print."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", default="peg", help="a shipped copilot's name")
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--minutes", type=float, default=0.5, help="of the run for memory; 0 skips")
    add_json(parser)
    given = parser.parse_args()
    memory = round(peak_memory(given.task, given.minutes), 2) if given.minutes else None
    table = throughput(given.task, given.rounds)
    if given.json:
        print_json({"gigabytes": memory, "table": table})
        return
    print(f"`train` holds {memory or '-'} GB at most. Median [quartiles] of {given.rounds} rounds:")
    print_table(table)


if __name__ == "__main__":
    main()
