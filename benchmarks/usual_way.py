"""The usual way, to set beside ours: Stable-Baselines3's PPO on our environment, and robosuite.

It needs the extra `compare`. robosuite 1.5.2 fails on MuJoCo 4, so it is installed on first use
into an environment of its own.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import time
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from subprocess import PIPE, STDOUT
from typing import Any

import numpy as np

from copilot_cli.options import add_seed, positive
from copilot_cli.printing import print_json, say
from copilot_core.command import POLICY_RATE
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.gym import AssistEnv, AssistVectorEnv, Problem
from sim_training.rig import SUBSTEPS, Rig, Setup
from surrogate.pilots import find_pilots

_WORKERS_PER_CORE = 4
_ROLLOUT = 2048  # steps, as in Stable-Baselines3's defaults and in our own learner
_FIRST_LOOK, _LATER = 20.0, 1.3  # s to the first checkpoint, and the factor to each next
_SCREENING, _MARGIN = 100, 0.03  # trials for a checkpoint, and how near earns it a full judging
_ROBOSUITE = ("robosuite==1.5.2", "mujoco==3.3.7")
_ROBOSUITE_HOME = Path(__file__).parents[1] / ".loaders" / "robosuite"


def sb3_time_to(
    task: str,
    success: float,
    seconds_cap: float,
    seed: int,
    surrogate: Path | None = None,
    trials: int = 1000,
) -> dict[str, Any]:
    """Train until held-out success is reached, or until the cap. The clock stops for judging.

    Args:
        task: A shipped task.
        success: The share to reach.
        seconds_cap: Of training, the workers' start included.
        seed: Of the learner and the trials.
        surrogate: A copilot whose operator to train against; by default the shipped one's.
        trials: For each figure that is reported. Checkpoints are first screened with fewer.

    Returns:
        `seconds` to the first checkpoint that reached it, or None; `not_within`, the seconds of the
        last that did not; `best`, the summary of the one that did, or else of the best screened;
        `steps`, `steps_per_second`, `workers`, and the screened `checkpoints`.
    """
    problem, began = Problem(task, surrogate), time.perf_counter()
    model = _sb3(task, surrogate, seed)
    spent, look = time.perf_counter() - began, min(_FIRST_LOOK, seconds_cap)
    started, checkpoints, weights = spent, list[dict[str, Any]](), list[Any]()
    report: dict[str, Any] = {"seconds": None, "not_within": 0.0, "workers": model.n_envs}

    def judge(count: int, draw: int) -> dict[str, Any]:
        return problem.judge(lambda seen: model.predict(seen, deterministic=True)[0], count, draw)

    try:
        while spent < seconds_cap or not checkpoints:
            began = time.perf_counter()
            model.learn(_ROLLOUT, reset_num_timesteps=False)
            if (spent := spent + time.perf_counter() - began) < look:
                continue
            look = min(_LATER * spent, seconds_cap)
            weights.append(deepcopy(model.policy.state_dict()))
            screened = judge(min(_SCREENING, trials), seed + 1)["success"]
            checkpoints.append({"seconds": round(spent, 1), "success": screened})
            say(f"Stable-Baselines3 on {task}: {screened:.2f} after {spent:.0f} s")
            if screened >= success - _MARGIN:
                report["best"] = judge(trials, seed)
                if report["best"]["success"] >= success:
                    report["seconds"] = round(spent, 1)
                    break
            report["not_within"] = round(spent, 1)
    finally:
        model.env.close()
    if report["seconds"] is None:
        best = max(reversed(range(len(weights))), key=lambda i: checkpoints[i]["success"])
        model.policy.load_state_dict(weights[best])
        report["best"] = judge(trials, seed)
    rate = round(model.num_timesteps / (spent - started))
    return report | {
        "steps": model.num_timesteps,
        "steps_per_second": rate,
        "checkpoints": checkpoints,
    }


def _sb3(task: str, surrogate: Path | None, seed: int) -> Any:
    """Return PPO with our network, discount and exploration, and its workers."""
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import SubprocVecEnv, VecNormalize

    from sim_training.learning.env import TrainingEnv
    from sim_training.learning.networks import _HIDDEN

    torch.set_num_threads(1)  # More only spin, on the cores that the workers need.
    workers = _WORKERS_PER_CORE * len(os.sched_getaffinity(0))
    env = AssistEnv(task=task, surrogate=surrogate)
    env.reset()  # Forked workers share its imports and its first scenes, and so start at once.
    envs = SubprocVecEnv([lambda: env] * workers, start_method="fork")
    nets = {"net_arch": list(_HIDDEN), "activation_fn": torch.nn.ELU}
    return PPO(
        "MlpPolicy",
        VecNormalize(
            envs, norm_obs=False, gamma=TrainingEnv.style.discount
        ),  # The observations come scaled.
        learning_rate=5e-4,
        n_steps=_ROLLOUT // workers,
        batch_size=256,
        gamma=TrainingEnv.style.discount,
        gae_lambda=TrainingEnv.style.trace,
        policy_kwargs=nets | {"log_std_init": math.log(TrainingEnv.style.exploration)},
        seed=seed,
        device="cpu",
    )


def steps_beside_robosuite(
    seconds: float = 10.0, seed: int = 0, home: Path = _ROBOSUITE_HOME
) -> list[dict[str, Any]]:
    """Return a row for each way to step a nut assembly, on all the cores, with no learning."""
    rows = [_robosuite(seconds, seed, home)]
    for name, step in (("floating gripper", _gripper(seed)), ("FR3", _arm(seed))):
        began, steps = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - began) < seconds:
            steps += step()
        rates = {"control_rate": POLICY_RATE, "substeps": SUBSTEPS}
        rows.append({"name": f"ours, {name}", "steps_per_second": steps / elapsed} | rates)
    for row in rows:
        row["simulated_seconds_per_second"] = row["steps_per_second"] / row["control_rate"]
    return rows


def _gripper(seed: int) -> Callable[[], int]:
    """Step the Gymnasium batch, which is mostly in contact, under small random actions."""
    batch, rng = AssistVectorEnv(task="nut"), np.random.default_rng(seed)
    batch.reset(seed=seed)
    return lambda: len(batch.step(0.3 * rng.uniform(-1, 1, (batch.num_envs, 6)))[0])


def _arm(seed: int) -> Callable[[], int]:
    """Step whole trials on a whole arm, which is nearer to what robosuite simulates."""
    setup = Setup(load_task("nut"), load_robot("fr3"))
    (pilot,) = find_pilots("demonstrator", setup.task).values()
    rig = Rig(setup, pilot, 64, seed)

    def step() -> int:
        if len(ended := np.flatnonzero(~rig.running)):
            rig.restart(ended)
        rig.step()
        return rig.n

    return step


def _robosuite(seconds: float, seed: int, home: Path) -> dict[str, Any]:
    """Step one copy on each core."""
    python, done = home / "bin" / "python", home / ".installed"
    env = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    env |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    if not done.exists():
        say(f"installing robosuite into {home}")
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *_ROBOSUITE], check=True, env=env)
        done.touch()
    script = Path(__file__).with_name("robosuite_steps.py")
    pipes: dict[str, Any] = {"stdin": PIPE, "stdout": PIPE, "stderr": STDOUT, "text": True}
    copies = [
        subprocess.Popen([python, "-P", script, str(seconds), str(seed + core)], env=env, **pipes)
        for core in os.sched_getaffinity(0)
    ]
    for copy in copies:
        assert copy.stdout
        last = ""
        while (line := copy.stdout.readline()) != "ready\n":
            if not line:
                sys.exit(f"error: robosuite failed ({last.strip()}): remove {home}, and try again.")
            last = line
    for copy in copies:
        print(file=copy.stdin, flush=True)
    reports = [json.loads(copy.communicate()[0].splitlines()[-1]) for copy in copies]
    total = sum(report["steps_per_second"] for report in reports)
    return {"name": "robosuite NutAssemblyRound, Panda"} | reports[0] | {"steps_per_second": total}


def main() -> None:
    """Measure both, and print JSON."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", default="peg", choices=("peg", "gear", "nut"))
    parser.add_argument("--success", type=positive, default=0.95)
    parser.add_argument("--seconds", type=positive, default=600.0, help="of training, at most")
    add_seed(parser)
    given = parser.parse_args()
    sb3 = sb3_time_to(given.task, given.success, given.seconds, given.seed)
    print_json({"stable_baselines3": sb3, "steps": steps_beside_robosuite(seed=given.seed)})


if __name__ == "__main__":
    main()
