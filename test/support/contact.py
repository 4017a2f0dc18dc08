"""What a copilot is told while an operator presses the peg on the rim of the hole."""

PRESSING = {
    "operator/pose": [0.501, 0.07, 0.061, 1.0, 0.0, 0.0, 0.0],
    "operator/gripper": [0.0],
    "robot/pose": [0.501, 0.07, 0.066, 1.0, 0.0, 0.0, 0.0],
    "robot/wrench": [-2.0, 0.0, 5.0, 0.0, 0.05, 0.0],
    "scene/fixed_pose": [0.5, 0.07, 0.025, 0.0, 0.0, 0.0, 1.0],
    "scene/held_pose": [0.501, 0.07, 0.025, 0.0, 0.0, 0.0, 1.0],
}
