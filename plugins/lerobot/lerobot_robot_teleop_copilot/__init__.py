"""A teleop_copilot session's arm, as a robot of LeRobot: `--robot.type=teleop_copilot`."""

from lerobot_robot_teleop_copilot.robot import TeleopCopilot, TeleopCopilotConfig

__all__ = ["TeleopCopilot", "TeleopCopilotConfig"]
