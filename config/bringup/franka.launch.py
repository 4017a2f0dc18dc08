"""An FR3 with its Hand under ros2_control. The pose controller is loaded, and left inactive.

The bridge activates it when the robot is armed, after it has set the payload, the frames and the
collision thresholds, which a Franka accepts only while no controller runs.
"""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare


def generate_launch_description() -> LaunchDescription:
    """Return franka_bringup's own launch, with our controllers."""
    theirs = PathJoinSubstitution(
        [FindPackageShare("franka_bringup"), "launch", "franka.launch.py"]
    )
    passed = {
        key: LaunchConfiguration(key) for key in ("robot_ip", "namespace", "controllers_yaml")
    }
    ours = str(Path(__file__).with_name("franka_controllers.yaml"))
    return LaunchDescription(
        [
            DeclareLaunchArgument("robot_ip", description="the control unit's address"),
            DeclareLaunchArgument("namespace", default_value=""),
            DeclareLaunchArgument("controllers_yaml", default_value=ours),
            DeclareLaunchArgument(
                "controller",
                default_value="cartesian_impedance_controller",
                description="CRISP's; or FZI's, cartesian_compliance_controller",
            ),
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource(theirs),
                launch_arguments=(passed | {"robot_type": "fr3", "load_gripper": "true"}).items(),
            ),
            Node(
                package="controller_manager",
                executable="spawner",
                namespace=LaunchConfiguration("namespace"),
                arguments=[LaunchConfiguration("controller"), "--inactive"],
                output="screen",
            ),
        ]
    )
