"""Judge a copilot in simulation, on operators that it has not met; or a policy. Needs no ROS."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from copilot_cli import evaluate_parts, evaluate_policy
from copilot_cli.evaluation_tables import print_report
from copilot_cli.options import add_json, add_ray, add_seed, count
from copilot_cli.printing import print_json, say
from copilot_core.errors import UserError

if TYPE_CHECKING:
    from copilot_core.bundle import Copilot
    from copilot_core.robot import RobotProfile
    from sim_training.evaluation.conditions import Stress

__all__ = ["EXAMPLE", "configure", "execute", "measure", "print_report"]

EXAMPLE = "evaluate peg --robot gripper,fr3 --trials 200 --report report/"
_WORTH_WORKERS = 20  # trials. Fewer are done before a process has started.
_CONDITIONS = {  # key: least, most, metavar, help
    "latency_ms": (0, 2000, "MS", "added between each target and the robot"),
    "stiffness": (0.1, 4, "FACTOR", "on the robot's stiffness"),
    "friction": (0.05, 10, "FACTOR", "on the friction between the parts"),
    "perception_mm": (0, 50, "MM", "deviation of the bias on perceived parts (the tasks have 2)"),
}


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    parser.add_argument(
        "copilot",
        metavar="COPILOT",
        help="a folder, a shipped copilot's name, or a policy, as `run --policy` takes it",
    )
    parser.add_argument(
        "--copilot", dest="under", metavar="NAME", help="a copilot to put under that policy"
    )
    parser.add_argument(
        "--policy-python", default="", metavar="PATH", help="the Python that runs that policy"
    )
    parser.add_argument(
        "--pilot",
        default="held_out",
        help="held_out (default), strategies, tuning, demonstrator, FAMILY.OPERATOR, "
        "surrogate, a folder made by `fit` or `imitate`, bags to replay, or module:Class",
    )
    parser.add_argument(
        "--impaired", choices=("laggy", "noisy"), help="make the pilot worse, in a published way"
    )
    parser.add_argument("--task", help="a shipped task or a YAML file (default: the copilot's own)")
    parser.add_argument(
        "--parts",
        metavar="SET",
        help="try every part of a set in place of one task: held_out, tuning, or a YAML file",
    )
    parser.add_argument(
        "--robot",
        help="a robot profile (default: fr3; in Drake, gripper), several with commas between "
        "them, or all",
    )
    parser.add_argument(
        "--engine",
        choices=("mujoco", "drake"),
        default="mujoco",
        help="the physics: mujoco (default), or drake, in which nothing was trained or tuned",
    )
    parser.add_argument(
        "--trials",
        type=count,
        default=1000,
        help="per condition: with the copilot, and without (default: 1000)",
    )
    parser.add_argument("--no-intent", action="store_true", help="skip the checks of trust")
    add_seed(parser)
    add_ray(parser)
    add_json(parser)
    output = parser.add_mutually_exclusive_group()
    output.add_argument(
        "--report",
        type=Path,
        metavar="DIR",
        help="a new folder for the page and the clip (default: one in runs/; none with --json)",
    )
    output.add_argument("--no-report", action="store_true", help="write nothing")
    conditions = parser.add_argument_group("harder conditions")
    for key, (least, most, metavar, text) in _CONDITIONS.items():
        flag = f"--{key.replace('_', '-')}"
        conditions.add_argument(flag, type=_between(least, most), metavar=metavar, help=text)
    conditions.add_argument(
        "--sensor",
        help="the force sensor, in place of the profile's: wrist, joint_torque, none, ideal, "
        "a broken one (frozen, reversed, offset), or module:Class",
    )
    conditions.add_argument("--stress", action="store_true", help="also run a standard set")


def execute(arguments: Namespace) -> None:
    """Evaluate and report."""
    from copilot_core.diffusion.policy import is_policy
    from copilot_core.policies import external_name

    drake = arguments.engine == "drake"
    arguments.robot = arguments.robot or ("gripper" if drake else "fr3")
    policy = is_policy(arguments.copilot) or external_name(arguments.copilot)
    if drake and (policy or arguments.parts):
        raise UserError("Drake judges a copilot on one task, not a policy or a set: drop --engine.")
    if policy:
        return evaluate_policy.execute(arguments)
    if arguments.under or arguments.policy_python:
        raise UserError(f"{arguments.copilot} is no policy: drop --copilot and --policy-python.")
    arguments.find_folder = not (arguments.report or arguments.no_report or arguments.json)
    if arguments.parts:
        return evaluate_parts.execute(arguments, _stress(arguments))
    measure(arguments, print_json if arguments.json else print_report)


def measure(
    arguments: Namespace, show: Callable[[dict[str, Any]], None] = lambda report: None
) -> dict[str, Any]:
    """Return the figures, and write the report if one is asked for.

    Args:
        arguments: `copilot`, `pilot`, `task`, `robot`, `trials` and `seed`; the rest is optional.
        show: Gets the figures before the report is drawn, so that no fault there can lose them.
    """
    from importlib.metadata import version

    from copilot_core.bundle import Copilot
    from copilot_core.task_file import load_task
    from sim_training.backends import require_drake
    from sim_training.evaluation.conditions import sweep
    from sim_training.evaluation.evaluate import Evaluation
    from sim_training.evaluation.footage import Footage
    from sim_training.fan_out import here, on_every_core, spread_over
    from sim_training.pilots import choose_pilots
    from sim_training.report.folder import PAGE, fresh_folder, require_fit, write_report
    from sim_training.rig import Setup

    given, copilot = vars(arguments), Copilot(arguments.copilot)
    if folder := given.get("report"):
        require_fit(folder, copilot.folder)
    task = load_task(arguments.task) if arguments.task else copilot.manifest.task
    for warning in copilot.untrained_parts(task):
        say(f"warning: {warning}")
    setups = [Setup(task, robot) for robot in _robots(arguments.robot, copilot)]
    if (engine := given.get("engine", "mujoco")) == "drake":
        for setup in setups:
            require_drake(setup)
        setups = [replace(setup, backend="drake") for setup in setups]
    pilots, starts, over_reliant = choose_pilots(
        arguments.pilot, given.get("impaired"), copilot, task
    )
    stress = _stress(arguments)
    setups = [replace(setup, starts=starts) for setup in setups]
    stresses = stress.with_standard_set() if given.get("stress") else [stress]

    footage = Footage() if folder or given.get("find_folder") else None
    report = {"task": task.name, "pilot": arguments.pilot, "seed": arguments.seed}
    report |= {"impaired": given["impaired"]} if given.get("impaired") else {}
    report |= {"copilot": str(arguments.copilot), "policy_sha256": copilot.manifest.policy_sha256}
    checks = (not given.get("no_intent"), footage, over_reliant)
    asked = Evaluation(setups[0], pilots, copilot, arguments.trials, arguments.seed, *checks)
    local = on_every_core if arguments.trials >= _WORTH_WORKERS or engine == "drake" else here
    with spread_over(given.get("ray"), say, local=local) as spread:
        report |= {"engine": engine, engine: version(engine)}
        report |= sweep(asked, setups, stresses, spread)
    show(report)
    if footage is None:
        return report
    if not folder:
        try:
            require_fit(folder := fresh_folder(task.name), copilot.folder)
        except UserError as error:  # Nobody asked for this folder, so that is no failure.
            say(f"warning: no report is written. {error}")
            return report
    say("Drawing the report")
    if why := write_report(folder, report, footage.choose(), task.rules.force_limit):
        say(f"warning: {why}")
    say(f"The report is {folder / PAGE}")
    return report


def _stress(arguments: Namespace) -> "Stress":
    from sim_training.evaluation.conditions import Stress

    given = {key: vars(arguments).get(key) for key in (*_CONDITIONS, "sensor")}
    return Stress(**{key: value for key, value in given.items() if value is not None})


def _robots(names: str, copilot: "Copilot") -> list["RobotProfile"]:
    from copilot_core.robot import load_robot, simulated_robots
    from copilot_core.robot.arm import load_arm

    chosen = simulated_robots() if names == "all" else dict.fromkeys(names.split(","))
    robots = [load_robot(name.strip()) for name in chosen]
    if len({robot.name for robot in robots}) < len(robots):
        raise UserError(f"two of the robots {names} have one name: change `name` in a profile.")
    for robot in robots:
        if robot.arm:
            load_arm(robot.arm)  # A bad file must not wait for its turn.
        for warning in copilot.untrained_gains(robot.measured):
            say(f"warning: {warning}")
    return robots


def _between(least: float, most: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= float(text) <= most:
            raise ArgumentTypeError(f"give a number from {least} to {most}, not {text}")
        return float(text)

    return number
