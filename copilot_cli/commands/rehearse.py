"""Stand in for a real arm: MuJoCo, speaking the ROS 2 interfaces that a robot's profile names."""

import os
import sys
from argparse import ArgumentParser, Namespace

from copilot_cli.options import add_seed
from copilot_cli.printing import say
from copilot_nodes.session import USUAL_TASK, NodeSpec, Session, require_domain

EXAMPLE = "rehearse --task peg --robot rehearsal"


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    parser.add_argument(
        "--robot", default="rehearsal", help="whose interfaces (default: rehearsal)"
    )
    parser.add_argument("--task", default=USUAL_TASK, help="whose scene (default: peg)")
    parser.add_argument("--hidden", default="", help="a profile of how the arm really behaves")
    parser.add_argument("--no-poses", action="store_true", help="keep the parts' poses to itself")
    parser.add_argument("--namespace", default="", help="a ROS namespace, for a second rig")
    add_seed(parser)


def execute(arguments: Namespace) -> None:
    """Become the arm's node, until Ctrl-C."""
    from copilot_core.robot import load_robot
    from copilot_core.task_file import load_task
    from copilot_nodes.rehearsal.checks import require_rehearsable
    from copilot_nodes.session.supervisor import node_command, require_ros

    session = Session(task=arguments.task, robot=arguments.robot, namespace=arguments.namespace)
    load_task(session.task)
    require_ros()
    require_domain()
    require_rehearsable(load_robot(session.robot))
    values = {"task": session.task, "robot": session.robot, "seed": arguments.seed}
    if arguments.hidden:
        load_robot(arguments.hidden)
        values["hidden"] = arguments.hidden
    if arguments.no_poses:
        values["parts"] = "elsewhere"
    say(f"rehearsing {session.robot}; give that as --robot to a session. Ctrl-C stops it")
    command = node_command(NodeSpec("rehearsal", values), session.ros_namespace)
    os.execve(sys.executable, command, os.environ | session.environment())
