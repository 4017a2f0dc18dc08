"""Train a copilot from bags. After an interruption, the same command carries on. Needs no ROS."""

import importlib.util
import time
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from copilot_cli.options import (
    add_bags,
    add_json,
    add_seed,
    chosen_episodes,
    chosen_filters,
    count,
    positive,
)
from copilot_cli.printing import figure, print_json, print_table, say
from copilot_core.errors import UserError

EXAMPLE = "train bags/ --task peg --out copilot/ --minutes 5"


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    add_bags(parser, also="; or a surrogate made by `fit`", recorded=True)
    parser.add_argument(
        "--task",
        default="peg",
        help="a shipped task or a YAML file (default: peg); bags of other tasks are left out",
    )
    parser.add_argument("--robot", default="sim", help="whose gains to train for (default: sim)")
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the copilot")
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument("--minutes", type=positive, default=5.0, help="in all (default: 5)")
    budget.add_argument(
        "--steps", type=count, help="control steps instead, to repeat a run exactly"
    )
    parser.add_argument("--no-force", action="store_true", help="for a robot with no wrist wrench")
    add_seed(parser)
    add_json(parser)


def require_training_libraries() -> None:
    """Refuse to go on where the `train` extra is not installed."""
    for name in ("torch", "onnx", "matplotlib"):
        if importlib.util.find_spec(name) is None:
            raise UserError(f"training needs {name}: run `pip install '.[train]'` in the checkout.")


def execute(arguments: Namespace) -> None:
    """Fit, train and report."""
    began = time.monotonic()
    require_training_libraries()
    from copilot_core.outputs import require_unused
    from copilot_core.robot import load_robot
    from copilot_core.task import load_task
    from copilot_data.curation.selection import Filters
    from sim_training.rig import Setup
    from surrogate.fit import fit
    from surrogate.model import is_surrogate, load_surrogate

    setup = Setup(load_task(arguments.task), load_robot(arguments.robot))
    require_unused(arguments.out)
    if is_surrogate(arguments.bags):
        if chosen_filters(arguments) != Filters():
            raise UserError(f"{arguments.bags} is a surrogate: give the filters to `fit` instead.")
        surrogate = load_surrogate(arguments.bags)
    else:
        surrogate = fit(chosen_episodes(arguments, setup.task.name), measure=False)

    from sim_training.learning.train import Options, train

    options = Options(arguments.minutes, arguments.steps, arguments.seed, not arguments.no_force)
    try:
        manifest = train(surrogate, setup, arguments.out, options, say, time.monotonic() - began)
    except KeyboardInterrupt:
        raise KeyboardInterrupt("run the same command to carry on.") from None
    report = manifest.training | {"surrogate": manifest.evaluation, "out": str(arguments.out)}
    if arguments.json:
        print_json(report)
    else:
        _print(report)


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
