"""Fit the simulator to a robot's bags, and write a profile to train with. Needs no ROS."""

import importlib.util
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from copilot_cli.options import add_bags, add_json, chosen_bags
from copilot_cli.printing import print_json, print_table, say
from copilot_core.errors import UserError, install

if TYPE_CHECKING:
    from copilot_data.bags.bag import Bag

EXAMPLE = "identify bags/ --robot my_arm.yaml --out identified.yaml"
_VALUES = {  # key: unit, and the factor to it
    "stiffness": ("N/m", 1),
    "damping": ("N s/m", 1),
    "angular_stiffness": ("N m/rad", 1),
    "angular_damping": ("N m s/rad", 1),
    "mass": ("kg", 1),
    "delay": ("ms", 1000),
    "friction": ("N", 1),
    "angular_friction": ("N m", 1),
    "payload": ("kg", 1),
    "gripper_lag": ("ms", 1000),
    "gripper_speed": ("mm/s", 1000),
}
_ERRORS = {
    "position_mm": "position, mm",
    "angle_degrees": "angle, degrees",
    "force_n": "force, N",
    "finger_mm": "finger, mm",
}


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    add_bags(parser, recorded=True)
    text = "the profile that the bags were recorded with (default: the shipped one that they name)"
    parser.add_argument("--robot", help=text)
    text = "a new YAML file for the profile, or a folder for robot.yaml; the plot goes beside it"
    parser.add_argument("--out", type=Path, help=text)
    add_json(parser)


def execute(arguments: Namespace) -> None:
    """Fit, write and report."""
    from tqdm import tqdm

    from copilot_core.files.outputs import whole_file
    from copilot_core.robot import load_robot
    from copilot_data.episodes.check import together
    from copilot_data.episodes.motion import read_motion
    from copilot_data.mapping.topic_map import load_map
    from sim_training.identification.identify import STAGES, identify
    from sim_training.identification.output import write_plot, write_profile

    out = arguments.out and _profile_path(arguments.out)
    topic_map, bags = load_map(arguments.map), chosen_bags(arguments)
    topic_map = together(bags, topic_map)
    base = _base(arguments.robot, bags)
    robot = load_robot(base)
    with tqdm(total=len(bags) + STAGES, desc="identifying", leave=False, disable=None) as bar:
        motions = []
        for bag in bags:
            motions.append(read_motion(bag, topic_map, forces=True))
            bar.update()
        found = identify(motions, robot, bar.update)

    report: dict[str, Any] = found.report | {"out": out and str(out), "plot": None}
    if out:
        with whole_file(out) as scratch:
            write_profile(scratch, base, f"{robot.name}_identified", found.dynamics)
        if importlib.util.find_spec("matplotlib"):
            with whole_file(out.with_suffix(".png")) as scratch:
                write_plot(scratch, found)
            report["plot"] = str(out.with_suffix(".png"))
        else:
            say(f"warning: the plot needs matplotlib: {install('train')}.")
    for note in report["notes"]:
        say(f"warning: {note}.")
    (print_json if arguments.json else _print)(report)


def _profile_path(out: Path) -> Path:
    from copilot_core.files.outputs import require_unused

    path = out if out.suffix.lower() in (".yaml", ".yml") else out / "robot.yaml"
    for each in (path, path.with_suffix(".png")):
        if each.is_dir():
            raise UserError(f"{each} is a folder: choose another --out.")
        require_unused(each)
    return path


def _base(given: str | None, bags: "list[Bag]") -> str:
    from copilot_core.files.paths import presets

    # Bags recorded with a profile and with its fit are of the same robot.
    named = {bag.labels.get("robot", "").removesuffix("_identified") for bag in bags} - {""}
    if len(named) > 1:
        problem = f"the bags name the robots {', '.join(sorted(named))}"
        if not given:
            raise UserError(f"{problem}: give bags of one, or its profile as --robot.")
        say(f"warning: {problem}, and are fitted as one.")
    if given:
        return given
    if not named:
        say("assumed: the bags name no robot, so the fit starts from the profile gripper")
    if (name := next(iter(named), "gripper")) not in presets("robots"):
        raise UserError(
            f"the bags were recorded with the profile {name}: give its file as --robot."
        )
    return name


def _print(report: dict[str, Any]) -> None:
    rows = [["", "profile", "identified", ""]]
    for key, (unit, factor) in _VALUES.items():
        values = [f"{factor * report[side][key]:.4g}" for side in ("profile", "dynamics")]
        rows.append([key.replace("_", " "), *values, unit])
    print(f"Fitted to {report['fitted_seconds']:.0f} s of {report['robot']}.")
    print_table(rows)
    print(f"\nReplay error on {report['held_out_seconds']:.0f} s held out, as root mean squares:")
    errors = report["replay_error"]
    print_table(
        [
            ["", "before", "after"],
            *([name, errors["before"][key], errors["after"][key]] for key, name in _ERRORS.items()),
        ]
    )
    if report["plot"]:
        print(f"The plot is {report['plot']}.")
    if report["out"]:
        print(f"Train for this robot with `teleop-copilot train BAGS --robot {report['out']}`.")
    else:
        print("Nothing is written without --out.")
