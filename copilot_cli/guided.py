"""What `first-run` and `accept` share: a person at the terminal, and a list of findings."""

import os
import select
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from copilot_cli.options import add_json
from copilot_cli.printing import print_json, print_table, say
from copilot_core.errors import UserError
from copilot_nodes.session import Session, require_domain
from copilot_nodes.tools.commissioning import Check

if TYPE_CHECKING:
    from copilot_core.robot import RobotProfile
    from copilot_nodes.tools.commissioning.routines import Connect


class Terminal:
    """The person at the keyboard. An Enter from before a question does not answer it."""

    def tell(self, line: str) -> None:
        """Show a line."""
        self.agreed()
        say(f"> {line}")

    def agreed(self) -> bool:
        """Return whether a line has been entered."""
        if not select.select([sys.stdin], [], [], 0)[0]:
            return False
        if not (typed := os.read(sys.stdin.fileno(), 4096)):
            raise UserError("nobody is at the keyboard: run this in a terminal, beside the robot.")
        if typed.strip().lower() not in (b"", b"y", b"yes", b"ok"):
            raise KeyboardInterrupt("only Enter goes on")
        return True


def add_connection(parser: ArgumentParser) -> None:
    """Add the flags that say where the robot is, and `--json`."""
    parser.add_argument("--namespace", default="", help="a ROS namespace, for a second rig")
    parser.add_argument("--network", action="store_true", help="for a robot on another computer")
    add_json(parser)


def real_robot(arguments: Namespace) -> "tuple[RobotProfile, Connect]":
    """Return the profile of `--robot`, and the way to connect to it."""
    from copilot_core.robot import load_robot
    from copilot_nodes.robots.needs import require_driver
    from copilot_nodes.session.supervisor import require_ros

    robot = load_robot(arguments.robot)
    if not robot.real:
        raise UserError(
            f"{robot.name} is simulated: give a real robot's profile, or start "
            "`teleop-copilot rehearse` and give rehearsal."
        )
    session = Session(namespace=arguments.namespace, network=arguments.network)
    require_ros()
    require_domain()
    require_driver(robot)
    live = import_module("copilot_nodes.tools.commissioning.live")
    return robot, partial(live.live_motion, session=session)


def follow(checks: Iterable[Check]) -> list[Check]:
    """Return the findings, each announced as it is made."""
    found = []
    for check in checks:
        say(f"{check.name}: {check.result}")
        found.append(check)
    return found


def passed(checks: list[Check]) -> bool:
    """Return whether none has failed."""
    return all(check.result != "failed" for check in checks)


def report(checks: list[Check], as_json: bool, **more: Any) -> int:
    """Print the findings, and return the exit status."""
    if as_json:
        print_json({"passed": passed(checks), "checks": [c._asdict() for c in checks]} | more)
    else:
        print_table(checks)
    return 0 if passed(checks) else 1
