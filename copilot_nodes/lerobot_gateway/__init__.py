"""The lerobot_gateway node, through which LeRobot's programs see and drive a session's arm."""
