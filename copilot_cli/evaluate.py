"""Judge a copilot in simulation, on operators that it has not met. Needs no ROS."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from copilot_cli.options import add_json, add_seed, count
from copilot_cli.printing import figure, print_json, print_table, say

EXAMPLE = "evaluate copilot/ --pilot my_operators:Shaky --trials 200"
_WAYS = ("unassisted", "assisted")


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    parser.add_argument("copilot", metavar="COPILOT", help="a folder, or a shipped copilot's name")
    parser.add_argument(
        "--pilot",
        default="held_out",
        help="held_out (default), tuning, demonstrator, FAMILY.OPERATOR, surrogate, a folder "
        "made by `fit`, or module:Class",
    )
    parser.add_argument("--task", help="a shipped task or a YAML file (default: the copilot's own)")
    parser.add_argument("--robot", default="gripper", help="a robot profile (default: gripper)")
    parser.add_argument("--trials", type=count, default=1000, help="each way (default: 1000)")
    add_seed(parser)
    add_json(parser)


def measure(arguments: Namespace) -> dict[str, Any]:
    """Return the report."""
    from copilot_core.bundle import Copilot
    from copilot_core.errors import UserError
    from copilot_core.pilot import PilotFactory
    from copilot_core.robot import load_robot
    from copilot_core.task import load_task
    from sim_training.evaluation.evaluate import evaluate
    from sim_training.rig import Setup
    from surrogate.knn_pilot import KnnPilot
    from surrogate.model import SURROGATE_FOLDER, is_surrogate, load_surrogate
    from surrogate.pilots import find_pilots

    copilot, name = Copilot(arguments.copilot), arguments.pilot
    task = load_task(arguments.task) if arguments.task else copilot.manifest.task
    copilot.require_task(task)
    setup = Setup(task, load_robot(arguments.robot))
    for warning in copilot.untrained_gains(setup.robot.compliance):
        say(f"warning: {warning}")
    pilots: dict[str, PilotFactory]
    if name == "surrogate" or is_surrogate(Path(name)):
        own = name == "surrogate"
        surrogate = load_surrogate(copilot.folder / SURROGATE_FOLDER if own else Path(name))
        if surrogate.manifest.lacks:
            raise UserError(surrogate.manifest.lacks)
        pilots, setup = (
            {name: partial(KnnPilot, surrogate)},
            replace(setup, starts=surrogate.starts),
        )
    else:
        pilots = find_pilots(name, task)
    about = {"task": task.name, "robot": setup.robot.name, "pilot": name, "seed": arguments.seed}
    return about | evaluate(setup, pilots, copilot, arguments.trials, arguments.seed)


def execute(arguments: Namespace) -> None:
    """Evaluate and report."""
    (print_json if arguments.json else print_report)(measure(arguments))


def print_report(report: dict[str, Any]) -> None:
    """Print the report for a person."""
    print(f"{report['task']}, in simulation, with simulated operators. [95 % intervals]")
    rows: list[list[object]] = [["pilot", "", "trials", "success", "seconds", "peak N", "failures"]]
    groups = report["pilots"] | ({"all": report} if len(report["pilots"]) > 1 else {})
    for name, group in groups.items():
        for way in _WAYS:
            summary = group[way]
            causes = ", ".join(f"{n} {cause}" for cause, n in summary["failures"].items() if n)
            digits = {"success": 3, "seconds": 1, "peak_force": 1}
            figures = [figure(summary, key, places) for key, places in digits.items()]
            rows.append([name if way == _WAYS[0] else "", way, summary["trials"], *figures, causes])
    print_table(rows)

    def drift(check: dict[str, Any]) -> str:
        return f"{check['drift_mm']['max']:.2f} mm" if check["drift_mm"] else "-"

    print()
    rows = [["intent", "holding still: most drift", "backing out: got out", "then most drift"]]
    for way in _WAYS:
        still, back = report[way]["hold_still"], report[way]["back_out"]
        got_out = f"{figure(back, 'success', 3)} of {back['trials']}"
        rows.append([way, f"{drift(still)} in {still['trials']} trials", got_out, drift(back)])
    print_table(rows)
