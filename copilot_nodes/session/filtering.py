"""The settings and topics of the copilot_filter node. Needs only the standard library."""

from typing import Any

FILTER = "copilot_filter"
SETTINGS: dict[str, tuple[Any, str]] = {
    "copilot": ("any", "a copilot's folder, or a shipped one's name"),
    "type": ("pose", "of the commands: pose for PoseStamped, or twist for TwistStamped"),
    "task": ("", "a task whose bounds apply; by default, the copilot's own"),
    "robot": (
        "sim",
        "a robot profile, for its gains, its time-outs and its limits on a correction",
    ),
    "stiffness": (0.0, "of your controller, in N/m; 0 takes the profile's"),
    "damping": (0.0, "of your controller, in N s/m; 0 keeps the profile's lag"),
    "gain": (1.0, "the share of the correction to apply, 0 to 1"),
    "wrench_axes": ("base", "base, or tool for a sensor that turns with the tool"),
    "wrench_sign": (1, "1 if the wrench is what the surroundings do to the tool, else -1"),
}
STATE_TOPICS = ("pose", "wrench", "gripper", "fixed_pose", "held_pose")
TOPICS = ("command", "corrected", *STATE_TOPICS)
