"""The names of the graph's topics and their types. Names are relative to the rig's namespace."""

POSE = "geometry_msgs/msg/PoseStamped"
JOINTS = "sensor_msgs/msg/JointState"
STATUS = "diagnostic_msgs/msg/DiagnosticStatus"
WRENCH = "geometry_msgs/msg/WrenchStamped"
IMAGE, COMPRESSED = IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
_BOOL = "std_msgs/msg/Bool"
_JOY = "sensor_msgs/msg/Joy"

RECORDED = {
    "operator/joy": _JOY,
    "operator/pose": POSE,
    "operator/gripper": JOINTS,
    "operator/engaged": _BOOL,
    "operator/status": STATUS,
    "target/pose": POSE,
    "target/gripper": JOINTS,
    "copilot/residual": POSE,
    "copilot/status": STATUS,
    "robot/command": POSE,
    "robot/status": STATUS,
    "robot/pose": POSE,
    "robot/wrench": WRENCH,
    "robot/gripper": JOINTS,
    "robot/joint_states": JOINTS,
    "scene/fixed_pose": POSE,
    "scene/held_pose": POSE,
    "scene/status": STATUS,
}

TYPES = RECORDED | {
    "input/pose": POSE,
    "input/gripper": JOINTS,
    "input/engaged": _BOOL,
    "operator/action": "std_msgs/msg/String",
    "operator/feedback": WRENCH,
    "console/joy": _JOY,
    "console/pose": POSE,
    "recorder/status": STATUS,
    # The simulator's truth is for the simulated operator's eyes. No bag and no copilot gets it.
    "sim/fixed_pose": POSE,
    "sim/held_pose": POSE,
    "sim/status": STATUS,
    "sim/qpos": JOINTS,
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
