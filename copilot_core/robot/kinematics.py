"""Forward and inverse kinematics of n copies of an arm."""

from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array, clip_norm, norm
from copilot_core.geometry import Pose, cross, to_matrix
from copilot_core.robot.arm import Arm

_SINGULAR_BELOW = 0.06  # a singular value of the Jacobian, in m or rad per rad
_IK_STEPS, _IK_STRIDE = 100, 0.4  # at most, and rad in each
_IK_DONE, _IK_NEAR_ENOUGH = 1e-9, 1e-5  # m or rad


class Fingertips(NamedTuple):
    """Where n arms hold their fingertips, in the base frame."""

    position: Array  # (n, 3)
    axes: Array  # (n, 3, 3), as columns
    jacobian: Array  # (n, 6, joints): linear, then angular velocity

    def error(self, target: Pose) -> Array:
        """Return the (n, 6) translations and rotation vectors that lead to `target`."""
        turn = to_matrix(target.orientation) @ self.axes.swapaxes(1, 2)
        axis = turn[:, [2, 0, 1], [1, 2, 0]] - turn[:, [1, 2, 0], [2, 0, 1]]
        sine = norm(axis) + 1e-20  # Both it and the cosine are doubled.
        angle = np.arctan2(sine, np.einsum("nii->n", turn)[:, None] - 1)
        return np.concatenate([target.position - self.position, axis * (angle / sine)], axis=1)


def apply(matrices: Array, vectors: Array) -> Array:
    """Return each of n matrices times its vector."""
    return (matrices @ vectors[..., None])[..., 0]


def damped_inverse(jacobian: Array) -> Array:
    """Return (n, joints, 6) least-squares inverses, damped only in directions near singular.

    Elsewhere the inverse is exact. As a direction is lost, its gain falls to zero instead of
    growing without bound.
    """
    transposed = jacobian.swapaxes(1, 2)
    squares, directions = np.linalg.eigh(jacobian @ transposed)
    scaled = directions / np.maximum(squares, _SINGULAR_BELOW**2)[:, None]
    return transposed @ scaled @ directions.swapaxes(1, 2)


def in_null_space(vectors: Array, jacobian: Array, inverse: Array) -> Array:
    """Return the part of (n, joints) vectors that leaves the fingertips alone."""
    return vectors - apply(inverse, apply(jacobian, vectors))


class Chain:
    """An arm with a tool of `tool_length` metres from its flange to its fingertips."""

    def __init__(self, arm: Arm, tool_length: float) -> None:
        self.low, self.high = arm.column("range")
        self.posture = arm.column("posture")
        self._reach = arm.flange + tool_length
        a, d, alpha = map(arm.column, ("a", "d", "alpha"))
        fixed = np.tile(np.eye(4), (len(a), 1, 1))
        fixed[:, 1, 1] = fixed[:, 2, 2] = np.cos(alpha)
        fixed[:, 2, 1], fixed[:, 1, 2] = np.sin(alpha), -np.sin(alpha)
        fixed[:, :3, 3] = np.column_stack([a, -d * np.sin(alpha), d * np.cos(alpha)])
        foot = np.eye(4)
        foot[:3] = np.column_stack([to_matrix(np.array(arm.foot[3:], float)), arm.foot[:3]])
        fixed[0] = foot @ fixed[0]
        # A joint's transform is linear in the cosine and the sine of its angle.
        self._cosine, self._constant = fixed * [1, 1, 0, 0], fixed * [0, 0, 1, 1]
        self._sine = fixed[..., [1, 0, 2, 3]] * [1, -1, 0, 0]

    def forward(self, angles: Array) -> Fingertips:
        """Return the fingertips at (n, joints) angles."""
        angles = angles[..., None, None]
        frames = self._cosine * np.cos(angles) + self._sine * np.sin(angles) + self._constant
        for joint in range(1, frames.shape[1]):
            frames[:, joint] = frames[:, joint - 1] @ frames[:, joint]
        axes, origins = frames[..., :3, 2], frames[..., :3, 3]
        position = origins[:, -1] + self._reach * axes[:, -1]
        columns = np.concatenate([cross(axes, position[:, None] - origins), axes], axis=2)
        return Fingertips(position, frames[:, -1, :3, :3], columns.swapaxes(1, 2))

    def inverse(self, target: Pose) -> tuple[Array, Array]:
        """Return angles near the posture that reach `target`, and an (n,) mask of which do."""
        angles = np.tile(self.posture, (len(target.position), 1))
        for count in range(_IK_STEPS):
            tips = self.forward(angles)
            error, inverse = tips.error(target), damped_inverse(tips.jacobian)
            step = apply(inverse, error)
            if count < _IK_STEPS // 2:  # Near a singularity, the posture pulls the fingertips too.
                step += 0.5 * in_null_space(self.posture - angles, tips.jacobian, inverse)
            if abs(step).max(initial=0) < _IK_DONE:
                break
            angles = np.clip(angles + clip_norm(step, _IK_STRIDE), self.low, self.high)
        return angles, abs(self.forward(angles).error(target)).max(axis=1) < _IK_NEAR_ENOUGH
