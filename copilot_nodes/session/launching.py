"""A session as a description for `ros2 launch`."""

from dataclasses import fields
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.logging import get_logger
from launch_ros.actions import Node

from copilot_core.errors import UserError
from copilot_nodes.session import COPILOT_DIED, Session, ends_session, exit_status, misspelt

_LOG = get_logger("teleop_copilot")
_ASSISTED_ONLY = ("copilot", "gain", "fade", "sitting")


def describe(assisted: bool) -> LaunchDescription:
    """Return a session's launch description. An assisted one defaults to the task's copilot."""
    arguments = [spec for spec in fields(Session) if assisted or spec.name not in _ASSISTED_ONLY]

    def start(context: LaunchContext) -> list[Node]:
        given = context.launch_configurations
        if not assisted and given.get("copilot"):
            raise UserError("teleop.launch.py runs no copilot: use assisted.launch.py.")
        for warning in misspelt(given):
            _LOG.warning(warning)
        values = {spec.name: given[spec.name] for spec in arguments}
        if assisted:
            values["copilot"] = values["copilot"] or values["task"]
        session = Session.from_text(values)
        return [
            Node(
                package="teleop_copilot",
                executable=node.name,
                name=node.name,
                namespace=session.ros_namespace,
                ros_arguments=node.ros_arguments(),
                additional_env=session.environment(),
                output="screen",
                on_exit=_on_exit(node.name),
            )
            for node in session.nodes()
        ]

    declared = [
        DeclareLaunchArgument(s.name, default_value=str(s.default), description=s.metadata["help"])
        for s in arguments
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def _on_exit(name: str) -> Any:
    def handle(event: Any, context: LaunchContext) -> Shutdown | None:
        if context.is_shutdown:
            return None
        if not ends_session(name, event.returncode):
            _LOG.warning(COPILOT_DIED)
            return None
        if exit_status(
            event.returncode
        ):  # An exception is the only way to make `ros2 launch` itself fail.
            raise UserError(f"{name} failed, so the session ends: see its message above.")
        return Shutdown(reason=f"{name} ended")

    return handle
