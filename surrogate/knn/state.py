"""The state by which the surrogate looks for neighbours. Fitting and driving both use this."""

import numpy as np

from copilot_core.arrays import HOST, Array, constant, namespace, norm, zeros
from copilot_core.command import CLOSED_BELOW, POLICY_RATE
from copilot_core.geometry import Pose, cross, from_rotvec, inverse, rotate, to_matrix

GROUPS = {"position": 3, "rotation": 6, "gripper": 1, "velocity": 3, "lead": 3, "carrying": 1}
"""The groups of a state's numbers, each with one weight in the distance, and their sizes."""

VELOCITY_STEPS = 3
_DOWN = np.array([0.0, 0, -1])
_CARRIED = 0.015  # m that a closed gripper moves before it counts as carrying
_ARRIVED = 0.05  # m across the table from the pick, beyond which opening is a regrasp


def state_vector(
    tool: Pose, command: Array, earlier: Array, gripper: Array, carrying: Array, anchor: Array
) -> Array:
    """Return unweighted states, one per row.

    Args:
        tool: Where the fingertips are.
        command: (n, 3), where the operator is sending them.
        earlier: (n, 3), that command `VELOCITY_STEPS` ago.
        gripper: (n, 1), the gripper's command.
        carrying: (n,) mask from `Carrying`.
        anchor: (n, 3), the point that the operator is working towards.
    """
    axes = to_matrix(tool.orientation)  # Distances between its columns grow as the angle does.
    velocity = (command - earlier) * POLICY_RATE / VELOCITY_STEPS
    groups = [tool.position - anchor, axes[..., 0], axes[..., 2], gripper, velocity]
    xp = namespace(command)
    flag = xp.astype(carrying[:, None], command.dtype)
    return xp.concat([*groups, command - tool.position, flag], axis=-1)


def grip_tilt(tool: Pose, held: Pose) -> Array:
    """Return the turn of the wrist, in its own axes, that makes up for a part gripped askew."""
    axis = rotate(inverse(tool.orientation), to_matrix(held.orientation)[..., 2])
    return from_rotvec(cross(axis, constant(_DOWN, axis)))


class Carrying:
    """Tells, step by step, whether each of n operators has picked something up and moved off.

    Letting go far from the pick is a regrasp, and does not end that. Letting go near it does.
    """

    def __init__(self, n: int, like: Array = HOST) -> None:
        self._xp, self.now = namespace(like), zeros(n, like, bool)
        self._picked_at = zeros((n, 3), like) + np.inf  # Who starts closed starts carrying.

    def forget(self, which: Array) -> None:
        """Start again on the rows of the mask `which`."""
        self.now = self.now & ~which
        self._picked_at = self._xp.where(which[:, None], np.inf, self._picked_at)

    def update(self, position: Array, gripper: Array) -> Array:
        """Return the (n,) mask, given the tool's position and the gripper's command."""
        closed, moved = gripper[:, 0] < CLOSED_BELOW, position - self._picked_at
        off = closed & (norm(moved)[:, 0] > _CARRIED)
        self.now = off | (self.now & (closed | (norm(moved[:, :2])[:, 0] > _ARRIVED)))
        self._picked_at = self._xp.where((closed | self.now)[:, None], self._picked_at, position)
        return self.now
