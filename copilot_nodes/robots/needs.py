"""What a profile's driver needs installed. This imports none of it until it is asked to."""

from importlib.util import find_spec
from pkgutil import iter_modules

from copilot_core.errors import UserError, suggest
from copilot_core.robot import RobotProfile
from copilot_core.robot.arm import load_arm
from copilot_nodes.robots import drivers

DRIVERS = tuple(module.name for module in iter_modules(drivers.__path__))
_CURES = {
    "franky": "run `pip install franky-control`",
    "franka_msgs": "build franka_ros2 as docs/franka.md says, and source its install/setup.bash",
    "xarm_msgs": "build xarm_ros2, and source its install/setup.bash",
    "control_msgs": "run `sudo apt install ros-$ROS_DISTRO-control-msgs` and source your ROS",
    "controller_manager_msgs": (
        "run `sudo apt install ros-$ROS_DISTRO-controller-manager-msgs` and source your ROS"
    ),
}


def vendor_packages(robot: RobotProfile) -> list[str]:
    """Return the Python packages, beyond ROS's standard ones, that the profile's driver imports."""
    if robot.driver != "ros2" or robot.ros2 is None:
        return ["franky"] if robot.driver == "franky" else []
    ros2, gripper = robot.ros2, robot.gripper.kind
    needs = {
        "franka_msgs": gripper == "franka" or ros2.setup or ros2.recovery_action,
        "control_msgs": gripper == "action",
        "controller_manager_msgs": ros2.manager,
        "xarm_msgs": ros2.xarm,
    }
    return [package for package, needed in needs.items() if needed]


def require_driver(robot: RobotProfile) -> None:
    """Refuse a profile whose driver is unknown, lacks a package or has no robot to connect to."""
    if robot.driver not in DRIVERS:
        raise UserError(
            f"there is no robot driver {robot.driver}. {suggest(robot.driver, DRIVERS)}"
        )
    if robot.driver == "ros2" and robot.ros2 and robot.ros2.joints and robot.arm:
        given, arm = len(robot.ros2.joint_names), load_arm(robot.arm)
        if given != len(arm.joints):
            raise UserError(
                f"`ros2.joint_names` has {given} joints, and the arm {arm.name} has "
                f"{len(arm.joints)}: name each, from the base outwards."
            )
    for package in vendor_packages(robot):
        if find_spec(package) is None:
            raise UserError(f"the robot {robot.name} needs {package}: {_CURES[package]}.")
    if robot.driver == "franky" and not (robot.franka and robot.franka.address):
        raise UserError(
            f"the robot {robot.name} has no address: write a profile with the lines "
            "`extends: franky` and `franka: {address: ITS_ADDRESS}`, and give that."
        )
