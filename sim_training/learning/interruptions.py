"""An operator in training who now and then pauses, backs out, or goes elsewhere."""

import numpy as np

from copilot_core.arrays import Array, may_any, namespace, select, to_numpy, upload, zeros
from copilot_core.command import CLOSED_BELOW, POLICY_RATE, Command
from copilot_core.geometry import Pose
from copilot_core.pilot import Pilot, View

_SHARE = 0.15  # of trials
_BEGINS, _LASTS = (5, 30), (6, 12)  # steps
_SPEED = 0.05  # m/s
_NEVER = 10**6


class InterruptedPilot:
    """Lets a pilot drive, but for one interruption in some of the trials."""

    def __init__(
        self, pilot: Pilot, n: int, like: Array, rng: np.random.Generator, interrupts: bool = True
    ) -> None:
        self._pilot, self._rng, self._share = pilot, rng, _SHARE * interrupts
        self._wait, self._left = zeros(
            (2, n), like, int
        )  # steps before the interruption, and of it
        self._stride = zeros((n, 3), like)
        self._during = self._leaves = zeros(n, like, bool)
        self._command = Command(Pose(self._stride, zeros((n, 4), like)), zeros((n, 1), like))

    @property
    def leaving(self) -> Array:
        """The (n,) mask of operators who are moving away from the assembly."""
        return self._during & self._leaves

    def reset(self, which: Array, view: View) -> None:
        """Start new trials, and draw their interruptions."""
        self._pilot.reset(which, view)
        xp, rng, n = namespace(which), self._rng, len(which)
        wait = np.where(rng.random(n) < self._share, rng.integers(*_BEGINS, n), _NEVER)
        kind, heading = rng.integers(3, size=n), rng.uniform(0, 2 * np.pi, n)
        way = np.stack([np.cos(heading) * (kind == 2), np.sin(heading) * (kind == 2), kind > 0], 1)
        drawn = (wait, rng.integers(*_LASTS, n), way * _SPEED / POLICY_RATE, kind > 0)
        wait, left, stride, leaves = (upload(values, self._stride) for values in drawn)
        self._wait = xp.where(which, wait, self._wait)
        self._left = xp.where(which, left, self._left)
        self._stride = xp.where(which[:, None], stride, self._stride)
        self._leaves, self._during = xp.where(which, leaves, self._leaves), self._during & ~which
        here = Command(view.tool, xp.ones_like(view.gripper))
        self._command = select(which, here, self._command)

    def act(self, view: View) -> Command:
        """Return the next commands. An interruption begins only with the part in the hand."""
        xp, (pose, gripper) = namespace(self._wait), self._command
        self._wait = self._wait - 1
        self._during = self._during | ((self._wait < 0) & (gripper[:, 0] < CLOSED_BELOW))
        self._command = self._pilot.act(view)
        if may_any(self._during):
            self._left = xp.where(self._during, self._left - 1, self._left)
            stride = xp.where(self._left[:, None] >= 0, self._stride, 0.0)
            interruption = Command(Pose(pose.position + stride, pose.orientation), gripper)
            self._command = select(self._during, interruption, self._command)
        return self._command

    def resume(self, view: View) -> None:
        """After an interruption, hand back to the pilot, who takes a fresh look."""
        over = self._during & (self._left <= 0)
        if to_numpy(over).any():
            self._pilot.reset(over, view)
            self._wait = namespace(over).where(over, _NEVER, self._wait)
            self._during = self._during & ~over
