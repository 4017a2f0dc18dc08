"""The robot_bridge node: the only way to the arm. It limits every target, whoever sent it."""
