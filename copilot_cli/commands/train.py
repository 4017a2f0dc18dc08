"""Train a copilot from bags. After an interruption, the same command carries on. Needs no ROS."""

import importlib.util
import time
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from copilot_cli.options import (
    add_bags,
    add_json,
    add_ray,
    add_seed,
    chosen_episodes,
    chosen_filters,
    names,
    positive,
    seeds,
    steps,
)
from copilot_cli.printing import print_json, print_table, say
from copilot_core.errors import UserError, install
from copilot_core.formatting import figure

if TYPE_CHECKING:
    from copilot_core.bundle import Copilot
    from copilot_core.task import Task
    from sim_training.rig import Setup
    from surrogate.knn.model import Surrogate

EXAMPLE = "train bags/ --task peg --out copilot/ --minutes 2"


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    also = "; or a surrogate made by `fit`. Without any, a shipped surrogate is the operator"
    add_bags(parser, also=also, recorded=True, optional=True)
    parser.add_argument(
        "--task",
        help="a shipped task or a YAML file, or several with commas between them (default: peg, "
        "or that of --from); bags of other tasks are left out",
    )
    parser.add_argument("--robot", default="sim", help="whose gains to train for (default: sim)")
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the copilot")
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument(
        "--minutes",
        type=positive,
        help="in all, for each copilot (default: 3, or 1 to refit on one task)",
    )
    budget.add_argument(
        "--steps", type=steps, help="control steps instead, to repeat a run exactly"
    )
    parser.add_argument(
        "--from",
        dest="start",
        metavar="COPILOT",
        help="start from this copilot, a folder or a shipped one, and refit it to the bags",
    )
    parser.add_argument("--no-force", action="store_true", help="for a robot with no wrist wrench")
    parser.add_argument(
        "--backend",
        choices=("auto", "cpu", "warp"),
        default="auto",
        help="the physics (default: auto, which is the CPU until Warp has been measured on a GPU)",
    )
    add_seed(parser)
    parser.add_argument(
        "--seeds", type=seeds, metavar="N,N", help="train a copilot for each, into OUT/TASK-seedN"
    )
    add_ray(parser)
    add_json(parser)


def require_training_libraries() -> None:
    """Refuse to go on where the `train` extra is not installed."""
    for name in ("torch", "onnx", "matplotlib"):
        if importlib.util.find_spec(name) is None:
            raise UserError(f"training needs {name}: {install('train')}.")


def execute(arguments: Namespace) -> None:
    """Fit, train and report."""
    began = time.monotonic()
    require_training_libraries()
    from copilot_core.bundle import Copilot
    from copilot_core.files.outputs import require_unused
    from copilot_core.task import ANY
    from sim_training.fan_out import spread_over

    start, out = Copilot(arguments.start) if arguments.start else None, arguments.out
    setups = _setups(arguments, start)
    several = len(setups) > 1 or arguments.seeds is not None
    if not several:
        require_unused(out)
    with spread_over(arguments.ray, say, cores=2) as spread:
        fitted = {s.task.name: _surrogate(arguments, s.task, start) for s in setups}
        from sim_training.learning.multi_run import Run, train_into, train_many
        from sim_training.learning.train import Options, train

        general = any(setup.task.name == ANY for setup in setups)
        minutes = arguments.minutes or (1.0 if start and not general else 3.0)
        uses_force = not arguments.no_force and (not start or start.spec.uses_force)
        options = Options(
            minutes, arguments.steps, arguments.seed, uses_force, start, arguments.backend
        )
        runs = [
            Run(fitted[setup.task.name], setup, replace(options, seed=seed))
            for setup in setups
            for seed in arguments.seeds or [arguments.seed]
        ]
        try:
            if several:
                manifests = train_many(runs, out, spread, say)
            elif arguments.ray:
                manifests = train_into({out: runs[0]}, spread, say)
            else:
                spent = time.monotonic() - began
                manifests = {out: train(runs[0].surrogate, setups[0], out, options, say, spent)}
        except KeyboardInterrupt:
            raise KeyboardInterrupt("run the same command to carry on.") from None
    reports = [
        made.training | {"surrogate": made.evaluation, "out": str(folder)}
        for folder, made in manifests.items()
    ]
    if arguments.json:
        print_json({"runs": reports} if several else reports[0])
    else:
        for report in reports:
            _print(report)


def _setups(arguments: Namespace, start: "Copilot | None") -> list["Setup"]:
    from copilot_core.robot import load_robot
    from copilot_core.task_file import load_task
    from sim_training.rig import Setup

    if given := arguments.task:
        tasks = [load_task(name) for name in ([given] if Path(given).is_file() else names(given))]
    else:
        tasks = [start.manifest.task if start else load_task("peg")]
    robot = load_robot(arguments.robot)
    return [Setup(task, robot) for task in tasks]


def _surrogate(arguments: Namespace, task: "Task", start: "Copilot | None") -> "Surrogate":
    """Return the operator to train against."""
    from copilot_core.task import ANY
    from copilot_data.bags.selection import Filters
    from surrogate.knn.borrowing import for_task, shipped_surrogate
    from surrogate.knn.fit import fit
    from surrogate.knn.model import is_surrogate, load_surrogate
    from surrogate.knn.refit import refit

    if arguments.bags is None:
        if not (arguments.task or start):
            raise UserError("give bags to train from, or a --task to train for without any.")
        return shipped_surrogate(task)
    if is_surrogate(arguments.bags):
        if chosen_filters(arguments) != Filters():
            raise UserError(f"{arguments.bags} is a surrogate: give the filters to `fit` instead.")
        return for_task(load_surrogate(arguments.bags), task)
    if task.name == ANY:  # Bags of every task will do.
        return for_task(fit(chosen_episodes(arguments), measure=False), task)
    episodes = chosen_episodes(arguments, task.name)
    return refit(episodes, start, task) if start else fit(episodes, measure=False)


def _print(report: dict[str, Any]) -> None:
    shown = report["demonstrations"]
    rows = [["", "success [95 % interval]", "trials"]]
    rows.append(["demonstrations", figure(shown, "success", 2), shown["trials"]])
    for way in ("unassisted", "assisted"):
        summary = report["surrogate"][way]
        rows.append([f"surrogate, {way}", figure(summary, "success", 2), summary["trials"]])
    print(f"Trained for {report['steps']:,} steps; aim error {1000 * report['aim_error']:.1f} mm.")
    print_table(rows)
    print(f"It trained on that surrogate. Judge it with `teleop-copilot evaluate {report['out']}`.")
