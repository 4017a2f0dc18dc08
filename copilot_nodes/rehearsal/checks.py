"""Which profiles can be rehearsed. Runs without ROS."""

from copilot_core.errors import UserError
from copilot_core.robot import RobotProfile
from copilot_nodes.robots.needs import require_driver


def require_rehearsable(robot: RobotProfile) -> None:
    """Refuse a profile that names no ROS 2 interfaces, or no arm to simulate."""
    if robot.driver != "ros2" or not robot.arm:
        raise UserError(
            f"{robot.name} is no arm on ROS 2 topics: give a profile with the ros2 driver and an "
            "`arm`, such as rehearsal."
        )
    require_driver(robot)
