"""Start a live session: the same nodes as the launch files, without `ros2 launch`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

from copilot_cli.printing import say
from copilot_nodes.session import Session, require_domain

EXAMPLE = "run --task peg --robot sim --device sim --copilot peg --record bags/ --episodes 5"


def configure(parser: ArgumentParser) -> None:
    """Add a flag for each field of a session."""
    for spec in fields(Session):
        add_flag(parser.add_argument, spec, spec.default)


def add_flag(add: Callable[..., object], spec: Field[Any], default: Any) -> None:
    """Add the flag of one field, with a parser's `add_argument`."""
    flag, text = f"--{spec.name.replace('_', '-')}", spec.metadata["help"]
    if isinstance(default, bool):
        add(flag, action="store_true", help=text)
    else:
        text += f" (default: {default})" if default != "" else ""
        add(flag, type=type(default), default=default, help=text)


def check(session: Session) -> None:
    """Find bad input before any node starts, so that it is said once."""
    from copilot_core.bundle import Copilot
    from copilot_core.cameras import parse_cameras, require_simulator
    from copilot_core.policies import cameras_among, external_name, open_policy
    from copilot_core.robot import load_robot, require_person
    from copilot_core.task_file import load_task
    from copilot_nodes.console.address import check_console
    from copilot_nodes.devices.preset import check_device
    from copilot_nodes.part_poses.check import check_parts
    from copilot_nodes.recorder.episodes import require_writable
    from copilot_nodes.recorder.rosbag2_storage import require_plugin
    from copilot_nodes.robots.needs import require_driver
    from copilot_nodes.session.supervisor import require_ros
    from sim_training.world.opengl import require_opengl
    from surrogate.pilots import find_pilots

    task, robot = load_task(session.task), load_robot(session.robot)
    require_person(robot, session.device)
    require_driver(robot)
    check_device(session)
    cameras = parse_cameras(session.cameras)
    require_simulator(cameras, robot.driver)
    if any(camera.simulated for camera in cameras):
        require_opengl()
    needs_parts = bool(session.copilot) and Copilot(session.copilot).spec.uses_poses
    if session.parts:
        check_parts(session.parts, task, cameras, assisted=needs_parts)
    if session.policy and not external_name(session.policy):  # Those are slow to load twice.
        with open_policy(session.policy, "", task) as policy:
            cameras_among(policy.senses, cameras)
    if session.device == "sim":
        find_pilots(session.pilot, task)
    check_console(session.console, session.tls)
    require_ros()
    require_domain()
    if session.storage:
        require_plugin(session.storage)
    if session.record:
        require_writable(Path(session.record).expanduser())


def execute(arguments: Namespace) -> int:
    """Run until the session ends, or until Ctrl-C."""
    return run(Session(**{spec.name: getattr(arguments, spec.name) for spec in fields(Session)}))


def run(session: Session) -> int:
    """Check a session, run it, and return its exit status."""
    from copilot_nodes.session.supervisor import Graph

    check(session)
    with Graph(session) as graph:
        try:
            say(f"started {', '.join(graph.processes)}; Ctrl-C stops them")
            return graph.wait()
        except KeyboardInterrupt:
            return 0
