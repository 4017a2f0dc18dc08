"""The names of the graph's topics and their types. Names are relative to the rig's namespace."""

_POSE = "geometry_msgs/msg/PoseStamped"
_JOINTS = "sensor_msgs/msg/JointState"
_STATUS = "diagnostic_msgs/msg/DiagnosticStatus"
_BOOL = "std_msgs/msg/Bool"
_WRENCH = "geometry_msgs/msg/WrenchStamped"
_JOY = "sensor_msgs/msg/Joy"

RECORDED = {
    "operator/joy": _JOY,
    "operator/pose": _POSE,
    "operator/gripper": _JOINTS,
    "operator/engaged": _BOOL,
    "operator/status": _STATUS,
    "target/pose": _POSE,
    "target/gripper": _JOINTS,
    "copilot/residual": _POSE,
    "copilot/status": _STATUS,
    "robot/command": _POSE,
    "robot/status": _STATUS,
    "robot/pose": _POSE,
    "robot/wrench": _WRENCH,
    "robot/gripper": _JOINTS,
    "robot/joint_states": _JOINTS,
    "scene/fixed_pose": _POSE,
    "scene/held_pose": _POSE,
    "scene/status": _STATUS,
}

TYPES = RECORDED | {
    "input/pose": _POSE,
    "input/gripper": _JOINTS,
    "input/engaged": _BOOL,
    "operator/action": "std_msgs/msg/String",
    "operator/feedback": _WRENCH,
    "console/joy": _JOY,
    "console/pose": _POSE,
    "recorder/status": _STATUS,
    # The simulator's truth is for the simulated operator's eyes. No bag and no copilot gets it.
    "sim/fixed_pose": _POSE,
    "sim/held_pose": _POSE,
    "sim/status": _STATUS,
    "sim/qpos": _JOINTS,
}

ACTIONS = (
    "start",
    "success",
    "failure",
    "discard",
    "undo",
    "success_next",
    "failure_next",
    "home",
    "stop",
    "recover",
    "copilot",
    "gain_up",
    "gain_down",
)
"""The words of `operator/action`: what a key, a device's button or a pedal can ask for."""

POLICY_INPUTS = (
    "operator/pose",
    "operator/gripper",
    "robot/pose",
    "robot/wrench",
    "scene/fixed_pose",
    "scene/held_pose",
)
"""The topics that a policy step reads. `copilot/status` gives the stamp that it used of each."""

OPENING = "robot/gripper"
"""What some baselines read as well."""
