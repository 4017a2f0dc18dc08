"""Check a real robot's wrench, frames, spring and gripper at low speed, and write its profile."""

import json
import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from copilot_cli import guided
from copilot_cli.printing import say
from copilot_core.errors import UserError
from copilot_core.files.outputs import require_unused, whole_file
from copilot_core.files.paths import presets

if TYPE_CHECKING:
    from copilot_core.robot import RobotProfile
    from copilot_core.robot.hardware import Wrench

EXAMPLE = "first-run --robot franka --workspace 0.3 -0.25 0.005 0.7 0.25 0.4 --out lab.yaml"


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    parser.add_argument("--robot", required=True, help="a real robot's profile: a name, or a file")
    parser.add_argument("--out", type=Path, required=True, help="the checked profile, a YAML file")
    parser.add_argument(
        "--workspace",
        nargs=6,
        type=float,
        metavar=("X", "Y", "Z") * 2,
        help="the lowest and the highest corner of the fingertips' box, in metres from the base; "
        "needed unless the profile gives limits.workspace_low and workspace_high",
    )
    guided.add_connection(parser)


def execute(arguments: Namespace) -> int:
    """Guide the person through the checks. The profile is written only if none fails."""
    from copilot_nodes.tools.commissioning.routines import FirstRun

    out = arguments.out.expanduser()
    if out.suffix.lower() not in (".yaml", ".yml") or out.is_dir():
        raise UserError(f"{out} is no YAML file: give an --out such as lab.yaml.")
    require_unused(out)
    robot, connect = guided.real_robot(arguments)
    routine = FirstRun(in_workspace(robot, arguments.workspace), connect, guided.Terminal())
    checks = guided.follow(routine.checks())
    if not guided.passed(checks):
        return guided.report(checks, arguments.json, profile=None)
    write_profile(out, arguments.robot, routine.wrench, arguments.workspace)
    say(f"wrote {out}; give it as --robot from now on")
    return guided.report(checks, arguments.json, profile=str(out))


def in_workspace(robot: "RobotProfile", corners: list[float] | None) -> "RobotProfile":
    """Return the profile with the workspace of `--workspace`. The simulator's is not accepted."""
    from pydantic import ValidationError

    from copilot_core.files.config import explain
    from copilot_core.robot import Limits

    if corners is None:
        if robot.unset_limits:
            raise UserError(
                f"{robot.name} has only the simulator's workspace: give your cell's lowest and "
                "highest corners as --workspace X Y Z X Y Z, in metres from the base, with the "
                "first Z just above your table."
            )
        return robot
    try:
        limits = Limits.model_validate(robot.limits.model_dump() | _workspace(corners))
    except ValidationError as error:
        raise UserError(f"--workspace: {explain(error)}") from error
    return robot.model_copy(update={"limits": limits, "unset_limits": ()})


def write_profile(out: Path, robot: str, wrench: "Wrench", corners: list[float] | None) -> None:
    """Write the profile that extends `robot` with what was given and found."""
    if robot not in presets("robots"):
        robot = os.path.relpath(Path(robot).expanduser().resolve(), out.resolve().parent)
    lines = ["# Checked by `teleop-copilot first-run`.", "version: 1"]
    lines += [f"extends: {json.dumps(robot)}"]
    if corners:
        lines += ["limits:", *(f"  {key}: {value}" for key, value in _workspace(corners).items())]
    lines += ["wrench:", f"  sign: {wrench.sign}", f"  axes: {wrench.axes}"]
    lines += [f"  bias: {list(wrench.bias)}", f"  verified: {json.dumps(wrench.verified)}", ""]
    with whole_file(out) as scratch:
        scratch.write_text("\n".join(lines))


def _workspace(corners: list[float]) -> dict[str, list[float]]:
    return {"workspace_low": corners[:3], "workspace_high": corners[3:]}
