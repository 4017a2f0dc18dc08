"""A copilot alone, between your own command topic and your own compliant controller."""

from launch import LaunchDescription

from copilot_nodes.session.launching import describe_filter


def generate_launch_description() -> LaunchDescription:
    """Return the node; `ros2 launch --show-args` lists its arguments."""
    return describe_filter()
