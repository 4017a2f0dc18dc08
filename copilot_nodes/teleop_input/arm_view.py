"""The robot's topics, as a device needs to know them."""

from collections.abc import Callable, Mapping

import numpy as np

from copilot_core.command import clip_offset
from copilot_core.geometry import to_rotvec
from copilot_core.inbox import Sample, flaw, sample_pose
from copilot_core.robot import RobotProfile
from copilot_nodes.devices import ArmView


def view_arm(
    read: Callable[[str], Sample | None], status: Mapping[str, str], robot: RobotProfile
) -> ArmView | None:
    """Return the arm's state, given each topic's newest message and the values of robot/status."""
    tool, gripper = read("robot/pose"), read("robot/gripper")
    if tool is None or gripper is None or flaw(tool, "") or flaw(gripper, ""):
        return None
    homing = bool(status.get("homing"))
    following = status.get("mode") == "following" and not homing
    residual = np.zeros((1, 6))
    sent = read("copilot/residual") if following and status.get("shadow") != "true" else None
    if sent and sent.age < robot.timeouts.copilot and not flaw(sent, ""):
        shift, limits = sample_pose(sent), robot.limits
        residual = np.hstack([shift.position, to_rotvec(shift.orientation)])
        residual = clip_offset(residual, limits.correction, limits.angular_correction)
    return ArmView(sample_pose(tool), gripper.values[0], residual, following, homing)
