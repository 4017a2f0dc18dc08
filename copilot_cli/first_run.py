"""Check a real robot's wrench, frames, spring and gripper at low speed, and write its profile."""

import json
import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from copilot_cli import guided
from copilot_cli.printing import say
from copilot_core.errors import UserError
from copilot_core.outputs import require_unused, whole_file
from copilot_core.paths import presets

if TYPE_CHECKING:
    from copilot_core.hardware import Wrench

EXAMPLE = "first-run --robot franka --out lab.yaml"


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    parser.add_argument("--robot", required=True, help="a real robot's profile: a name, or a file")
    parser.add_argument("--out", type=Path, required=True, help="the checked profile, a YAML file")
    guided.add_connection(parser)


def execute(arguments: Namespace) -> int:
    """Guide the person through the checks. The profile is written only if none fails."""
    from copilot_nodes.commissioning.routines import FirstRun

    out = arguments.out.expanduser()
    if out.suffix.lower() not in (".yaml", ".yml") or out.is_dir():
        raise UserError(f"{out} is no YAML file: give an --out such as lab.yaml.")
    require_unused(out)
    routine = FirstRun(*guided.real_robot(arguments), guided.Terminal())
    checks = guided.follow(routine.checks())
    if not guided.passed(checks):
        return guided.report(checks, arguments.json, profile=None)
    write_profile(out, arguments.robot, routine.wrench)
    say(f"wrote {out}; give it as --robot from now on")
    return guided.report(checks, arguments.json, profile=str(out))


def write_profile(out: Path, robot: str, wrench: "Wrench") -> None:
    """Write the profile that extends `robot` with what was found."""
    if robot not in presets("robots"):
        robot = os.path.relpath(Path(robot).expanduser().resolve(), out.resolve().parent)
    with whole_file(out) as scratch:
        scratch.write_text(
            "# Checked by `teleop-copilot first-run`.\n"
            f"version: 1\nextends: {json.dumps(robot)}\nwrench:\n"
            f"  sign: {wrench.sign}\n  axes: {wrench.axes}\n  bias: {list(wrench.bias)}\n"
        )
