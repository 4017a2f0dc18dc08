"""What a figure of the manual can be a measurement of. Each returns plain data."""

import json
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from user_command import command

from copilot_core.bundle import Copilot
from copilot_core.files.config import read_mapping
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.augmentation.trial_bags import demonstrate
from sim_training.backends import Backend
from sim_training.evaluation.conditions import Stress
from sim_training.evaluation.trials import Trials, run_trials, summarise
from sim_training.experiments import ablation, table1
from sim_training.experiments.size import load_size
from sim_training.experiments.stages import in_order
from sim_training.experiments.task_folder import TaskFolder
from sim_training.rig import Setup
from surrogate.mixed_pilots import MixedPilots
from surrogate.pilots import find_pilots

Figures = dict[str, Any]


def _setup(task: str, robot: str, engine: str, **stress: Any) -> Setup:
    backend: Backend = "drake" if engine == "drake" else "cpu"
    return Stress(**stress).applied_to(Setup(load_task(task), load_robot(robot), backend=backend))


def trials(
    task: str,
    copilot: str,
    n: int,
    robot: str = "fr3",
    pilot: str = "held_out",
    engine: str = "mujoco",
    **stress: Any,
) -> Figures:
    """Run the trials of `evaluate`, in one condition. The copilot may be `none`."""
    setup = _setup(task, robot, engine, **stress)
    told = load_robot(robot).model_copy(update={"sensor": setup.robot.sensor})
    helper = None if copilot == "none" else Copilot(copilot).working_on(setup.task, told)
    pilots = find_pilots(pilot, setup.task)
    done = run_trials(setup, partial(MixedPilots, list(pilots.values())), helper, n, seed=0)
    each = {
        name.partition(".")[2]: summarise(Trials(*(field[i :: len(pilots)] for field in done)))
        for i, name in enumerate(pilots)
    }
    return summarise(done) | ({"pilots": each} if pilot != "held_out" else {})


def evaluate(copilot: str, flags: str) -> Figures:
    """Run that command."""
    report = command("evaluate", copilot, *flags.split())
    return {key: value for key, value in report.items() if key != "pilots"}


def script(line: str, copilot: str = "none") -> Figures:
    """Run another benchmark. `copilot` names the shipped one that it uses."""
    name, *flags = line.split()
    words = [sys.executable, str(Path(__file__).with_name(name)), *flags, "--json"]
    return json.loads(subprocess.run(words, stdout=subprocess.PIPE).stdout)


def specialist(task: str, steps: int, n: int) -> Figures:
    """Train a copilot from a task file alone, and run its trials."""
    with TemporaryDirectory() as scratch:
        command("train", "--task", task, "--steps", steps, "--out", out := Path(scratch, "copilot"))
        return trials(task, str(out), n)


def timed_training(task: str, copilot: str, seconds: int, n: int) -> Figures:
    """Time `train` on 20 demonstrations on the FR3, from a copilot or `none`, and judge it."""
    with TemporaryDirectory() as scratch:
        bags, out = Path(scratch, "bags"), Path(scratch, "copilot")
        demonstrate(_setup(task, "fr3", "mujoco"), 20, 1, bags)
        began, start = time.monotonic(), ("--from", copilot) * (copilot != "none")
        command("train", bags, "--task", task, "--minutes", seconds / 60, "--out", out, *start)
        return {"took": round(time.monotonic() - began, 1)} | trials(task, str(out), n)


def from_drake(task: str, episodes: int, steps: int, n: int, sensor: str) -> Figures:
    """Record demonstrations in Drake, fit and train in MuJoCo, and assist in Drake."""
    with TemporaryDirectory() as scratch:
        bags, out = Path(scratch, "bags"), Path(scratch, "copilot")
        shown = demonstrate(_setup(task, "gripper", "drake", sensor=sensor), episodes, 1, bags)
        command("train", bags, "--task", task, "--robot", "gripper", "--steps", steps, "--out", out)
        assisted = trials(task, str(out), n, "gripper", engine="drake", sensor=sensor)
    recorded = {"recorded": round(shown.seconds.sum())}
    return {"demonstrations": summarise(shown) | recorded, "assisted": assisted}


def experiment(name: str, task: Any, robot: str, copilot: str = "none") -> Figures:
    """Run an experiment at the small size. With a `copilot`, Table I gets only the shipped row."""
    with TemporaryDirectory() as scratch:
        size = load_size("small").model_copy(update={"robot": robot})
        cells = {"ablation": ablation, "table1": table1}[name].stages(
            TaskFolder(Path(scratch), task, size, seed=0)
        )
        if copilot != "none":
            cells = {k: v for k, v in cells.items() if k.startswith(("none.", "shipped."))}
        for stage in in_order(list(cells.values())):
            stage.make(stage.out)
        return {cell: read_mapping(stage.out) for cell, stage in cells.items()}
