"""Training's speed beside bare physics, and its memory.

Bare physics is MuJoCo's batch alone, on the same threads, repeating the very steps that training
took: the same states and the same controls. The two take turns, so both meet the same machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from copilot_core.arrays import Array
from copilot_core.bundle import Copilot
from copilot_core.robot import load_robot
from sim_training.learning.env import TrainingEnv
from sim_training.learning.ppo import ENVIRONMENTS, HORIZON, Learner
from sim_training.rig import SUBSTEPS, Setup
from surrogate.model import SURROGATE_FOLDER, load_surrogate

_WARM_UP = 25  # iterations, after which most trials start near contact, as in the rest of a run


def one_round(learner: Learner, env: TrainingEnv) -> tuple[float, float]:
    """Return the seconds of one training iteration, and of its physics alone."""
    batch, taken = env.rig.cell.physics.batch, []
    rollout = batch.rollout

    def noting(steps: int, control: Array, **options: object) -> object:
        taken.append((batch.state.copy(), control))
        return rollout(steps, control, **options)

    with patch.object(batch, "rollout", noting):
        began = time.perf_counter()
        learner.iterate(env, progress=0.2)
        training = time.perf_counter() - began
    end, bare = batch.state.copy(), 0.0
    for state, control in taken:
        batch.state[:] = state
        began = time.perf_counter()
        rollout(SUBSTEPS, control)
        bare += time.perf_counter() - began
    batch.state[:] = end
    return training, bare


def peak_memory(copilot: Copilot, minutes: float) -> float:
    """Return the most memory that a whole `train` command holds, in GB."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "copilot_cli", "train", copilot.folder / SURROGATE_FOLDER]
        command += ["--task", copilot.manifest.task.name, "--minutes", str(minutes)]
        child = subprocess.Popen(
            [*map(str, command), "--out", Path(folder, "copilot")], stdout=subprocess.DEVNULL
        )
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
    parser.add_argument("--minutes", type=float, default=0.5, help="of the run for memory")
    arguments = parser.parse_args()
    copilot = Copilot(arguments.task)
    memory = peak_memory(copilot, arguments.minutes)

    surrogate = load_surrogate(copilot.folder / SURROGATE_FOLDER)
    setup = Setup(copilot.manifest.task, load_robot("gripper"), starts=surrogate.starts)
    torch.set_num_threads(1)
    with threadpool_limits(1):
        env, learner = TrainingEnv(setup, surrogate, copilot.spec, ENVIRONMENTS, 0), Learner(0)
        for _ in range(_WARM_UP):
            learner.iterate(env, progress=0.0)
        training, bare = np.transpose([one_round(learner, env) for _ in range(arguments.rounds)])

    def spread(values: Array, digits: int) -> str:
        low, median, high = np.percentile(values, [25, 50, 75])
        return f"{median:,.{digits}f} [{low:,.{digits}f}, {high:,.{digits}f}]"

    steps, cores = ENVIRONMENTS * HORIZON, len(os.sched_getaffinity(0))
    print(f"{arguments.task}, {cores} cores: median [quartiles] of {arguments.rounds} rounds")
    print(f"training, control steps/s       {spread(steps / training, 0)}")
    print(f"bare physics, control steps/s   {spread(steps / bare, 0)}")
    print(f"ratio                           {spread(bare / training, 2)}")
    print(f"peak memory of `train`, GB      {memory:.2f}")


if __name__ == "__main__":
    main()
