"""The steady motion of FZI's compliance controller, from its forward-dynamics solver's law."""

import numpy as np

from copilot_core.geometry import Pose
from copilot_core.robot.arm import load_arm
from copilot_core.robot.kinematics import Chain

_STEP, _KEPT, _LINK_MASS = 0.02, 0.9, 0.1  # s whatever the rate; of the velocity each cycle; kg


def mobility(robot, parameters):
    """Return the 6 x 6 matrix from a steady net wrench to the end effector's twist, at home."""
    arm = load_arm(robot.arm)
    home = Pose(np.array([robot.home_position]), np.array([robot.home_orientation], float))
    angles = Chain(arm, robot.tool_length).inverse(home)[0]
    jacobian = Chain(arm, robot.frames.end_effector).forward(angles).jacobian[0]
    inertia = jacobian.T @ jacobian  # of 1 kg and 1 kg m^2 at the end
    for count in range(1, len(arm.joints) + 1):  # and of a point at each joint
        upper = arm.model_copy(update={"joints": arm.joints[:count], "flange": 0.0})
        point = Chain(upper, 0.0).forward(angles[:, :count]).jacobian[0, :3]
        inertia[:count, :count] += _LINK_MASS * point.T @ point + 1e-6 * np.eye(count)
    gains = [parameters["pd_gains"][f"{k}_{axis}"]["p"] for k in ("trans", "rot") for axis in "xyz"]
    scale = parameters["solver"]["error_scale"] * _STEP * _KEPT / (1 - _KEPT)
    return scale * jacobian @ np.linalg.solve(inertia, jacobian.T) * gains
