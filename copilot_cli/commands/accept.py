"""Check what only a lab can: a native ROS's bag tools, and a real robot's gripper and recovery."""

from argparse import ArgumentParser, Namespace
from importlib import import_module

from copilot_cli import guided
from copilot_core.errors import UserError
from copilot_nodes.tools.commissioning import Check

EXAMPLE = "accept --robot lab.yaml"
_ON_ROBOT = ("arming", "gripper", "recovery")


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    parser.add_argument("--robot", help="a real robot's profile; without it, only ROS is checked")
    guided.add_connection(parser)


def execute(arguments: Namespace) -> int:
    """Run every check, and fail if any does."""
    from copilot_nodes.session.supervisor import require_ros
    from copilot_nodes.tools.commissioning.routines import on_robot

    require_ros()
    robot = guided.real_robot(arguments) if arguments.robot else None
    checks = guided.follow(
        import_module("copilot_nodes.tools.commissioning.ros_checks").ros_checks()
    )
    if robot is None:
        checks += [Check(name, "skipped", "give --robot") for name in _ON_ROBOT]
    else:
        try:
            checks += guided.follow(on_robot(*robot, guided.Terminal(), *_ON_ROBOT))
        except UserError as error:  # What has been found so far is still worth printing.
            checks.append(Check("connection", "failed", str(error).removesuffix(".")))
    return guided.report(checks, arguments.json)
