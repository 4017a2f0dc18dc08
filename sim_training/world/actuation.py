"""What an identified robot makes of its targets: they come late, and its tool hangs low."""

import numpy as np
from array_api_compat import device

from copilot_core.arrays import Array, namespace, upload, zeros
from copilot_core.command import CLOSED_BELOW
from copilot_core.geometry import Pose, same_side
from copilot_core.robot.dynamics import Dynamics
from sim_training.world.scene import PHYSICS_RATE

GRAVITY = 9.81


class Actuation:
    """Keeps the recent targets of n robots, one per physics step."""

    def __init__(self, dynamics: Dynamics, n: int, up: Array, like: Array) -> None:
        """`up` is the direction against gravity, and `like` the kind of array that targets are."""
        self._binary, self._up = dynamics.binary_gripper, upload(up, like)
        # On a linear spring, a weight is the same as a lower target.
        sag = GRAVITY * dynamics.payload / dynamics.stiffness
        self._nominal = np.array(
            [dynamics.delay * PHYSICS_RATE, dynamics.gripper_lag * PHYSICS_RATE, sag]
        )
        self._values = upload(np.tile(self._nominal, (n, 1)), like)
        self._kept = 2 + int(self._nominal[:2].max() * (1 + dynamics.spread))
        self._past = zeros((n, self._kept, 8), like)  # the newest last

    def vary(self, rows: Array, factors: Array) -> None:
        """Scale the delay, the gripper's lag and the payload by (rows, 3) factors."""
        self._values[rows] = upload(factors * self._nominal, self._values)

    def rest(self, rows: Array, tool: Pose, gripper: Array) -> None:
        """Forget the past: these robots have long been sent where they are."""
        self._past[rows] = namespace(gripper).concat([*tool, gripper], axis=1)[:, None]

    def apply(self, rows: Array, targets: Array) -> Array:
        """Return the (rows, steps, 8) targets that act while `targets` are being sent."""
        xp = namespace(targets)
        line = xp.concat([self._past[rows], targets], axis=1)
        self._past[rows] = line[:, -self._kept :]
        delay, lag, sag = self._values[rows].T[..., None]
        each = xp.arange(len(line), device=device(line))[:, None]
        now = xp.arange(self._kept, line.shape[1], device=device(line))

        newer, older = (line[each, now - xp.astype(delay, xp.int64) - back] for back in (0, 1))
        older[..., 3:7] = same_side(older[..., 3:7], newer[..., 3:7])
        acting = newer + (delay % 1)[..., None] * (older - newer)
        acting[..., :3] -= sag[..., None] * self._up
        gripper = line[each, now - xp.astype(xp.round(lag), xp.int64), 7]
        acting[..., 7] = gripper >= CLOSED_BELOW if self._binary else gripper
        return acting
