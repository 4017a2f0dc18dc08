"""How much of its speed an arm may use near a joint's limit or a singularity."""

import numpy as np

from copilot_core.arrays import Array
from copilot_core.robot import RobotProfile
from copilot_core.robot.arm import load_arm
from copilot_core.robot.kinematics import Chain, apply, damped_inverse

_STOP = 0.4  # share of a margin that is left when motion into it has come to a stop
_LEAVING = 0.25  # least share of the speed for motion that brings a singularity no nearer
_PROBE = 1e-3  # rad


class Slowdown:
    """Slows only the motion that makes things worse, so that retreat is always possible."""

    def __init__(self, robot: RobotProfile) -> None:
        assert robot.arm
        self._chain = Chain(load_arm(robot.arm), robot.tool_length)
        self._limits = robot.limits

    def share(self, angles: Array, step: Array) -> tuple[float, str]:
        """Return the share of the speed limits for a step, and the cause if it is below 1.

        Args:
            angles: (1, joints), as measured.
            step: (1, 6), the motion of the fingertips that is asked for.
        """
        chain, limits = self._chain, self._limits
        jacobian = chain.forward(angles).jacobian
        weakest = _weakest(jacobian)
        below, above = angles - chain.low, chain.high - angles
        if weakest > limits.singularity_margin and min(*below[0], *above[0]) > limits.joint_margin:
            return 1.0, ""

        turns = apply(damped_inverse(jacobian), step)
        turns /= np.abs(turns).max() + 1e-20
        room = np.where(turns > 0, above, below)[0]
        # A joint that hardly takes part in the step holds the others back as little.
        shares = np.minimum(_ramp(room / limits.joint_margin) / (np.abs(turns[0]) + 1e-20), 1)
        shares[np.abs(turns[0]) < 0.01] = 1
        joint = int(shares.argmin())

        singular = float(_ramp(weakest / limits.singularity_margin))
        if _weakest(chain.forward(angles + _PROBE * turns).jacobian) >= weakest:
            singular = max(singular, _LEAVING)
        if singular < shares[joint]:
            return singular, "slowed near a singularity"
        if shares[joint] < 1:
            return float(shares[joint]), f"slowed near the limit of joint {joint + 1}"
        return 1.0, ""


def _weakest(jacobian: Array) -> float:
    return float(np.linalg.svd(jacobian[0], compute_uv=False)[-1])


def _ramp(share_left: Array | float) -> Array:
    return np.clip((share_left - _STOP) / (1 - _STOP), 0, 1)
