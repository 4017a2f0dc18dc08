"""A session as a description for `ros2 launch`."""

from dataclasses import fields
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.logging import get_logger
from launch_ros.actions import Node

from copilot_core.errors import UserError
from copilot_nodes.session import (
    COPILOT_DIED,
    NETWORK_VARIABLE,
    USUAL_TASK,
    NodeSpec,
    Session,
    ends_session,
    exit_status,
    from_text,
    misspelt,
)
from copilot_nodes.session.filtering import FILTER, SETTINGS, TOPICS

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
            values["copilot"] = values["copilot"] or values["task"] or USUAL_TASK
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


def describe_filter() -> LaunchDescription:
    """Return the launch description of the copilot alone."""
    arguments = SETTINGS | {topic: (topic, f"your topic for {topic}") for topic in TOPICS}
    arguments["network"] = (False, "let other computers see the node; by default none can")

    def start(context: LaunchContext) -> list[Node]:
        texts = context.launch_configurations
        given = {key: from_text(key, texts[key], usual) for key, (usual, _) in arguments.items()}
        spec = NodeSpec(FILTER, {name: given[name] for name in SETTINGS})
        remaps = [word for topic in TOPICS for word in ("-r", f"{topic}:={given[topic]}")]
        return [
            Node(
                package="teleop_copilot",
                executable=FILTER,
                name=FILTER,
                namespace="",
                ros_arguments=[*spec.ros_arguments(), *remaps],
                additional_env={NETWORK_VARIABLE: str(int(given["network"]))},
                output="screen",
                on_exit=_on_exit(FILTER),
            )
        ]

    declared = [
        DeclareLaunchArgument(name, default_value=str(usual), description=text)
        for name, (usual, text) in arguments.items()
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
