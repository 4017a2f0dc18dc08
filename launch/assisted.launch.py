"""Assisted teleoperation: as teleop.launch.py, with the copilot node."""

from launch import LaunchDescription

from copilot_nodes.session.launching import describe


def generate_launch_description() -> LaunchDescription:
    """Return the session; `ros2 launch --show-args` lists its arguments."""
    return describe(assisted=True)
