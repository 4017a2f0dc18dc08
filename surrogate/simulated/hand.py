"""A simulated operator's hand on a device: it moves in noisy pieces, and trembles."""

import numpy as np

from copilot_core.arrays import Array, clip_norm, norm, select
from copilot_core.command import POLICY_RATE, clip_offset, integrate_rate
from copilot_core.geometry import Pose, displace
from copilot_core.pilot import View
from surrogate.simulated.habits import Habits

_UNDERSHOOT = 0.9  # share of the apparent error that one piece sets out to remove
_TURN_SPEED = 0.5  # rad/s
_TREMOR_HZ = (5.0, 7.0)  # the low end of physiological tremor, which 15 Hz can still carry


class Hand:
    """Turns the apparent error of n operators into their devices' commands."""

    def __init__(self, habits: Habits, n: int, rng: np.random.Generator) -> None:
        self._habits, self._rng = habits, rng
        self.pose = Pose(np.zeros((n, 3)), np.tile([0.0, 0, 0, 1], (n, 1)))
        self._piece = np.zeros((n, 6))
        self._progress, self._pace = np.ones((n, 1)), np.ones((n, 1))
        self._tremor_phase = rng.uniform(0, 2 * np.pi, (n, 3))
        self._tremor_step = 2 * np.pi * rng.uniform(*_TREMOR_HZ, (n, 3)) / POLICY_RATE

    def reset(self, which: Array, tool: Pose) -> None:
        """Take hold of the device where the tool is."""
        self.pose = select(which, tool, self.pose)
        self.interrupt(which)

    def interrupt(self, which: Array) -> None:
        """Abandon the present piece, to plan another at the next step."""
        self._progress[which] = 1.0

    def move(self, error: Array, push: Array, view: View) -> Pose:
        """Return the device's pose one step on.

        Args:
            error: (n, 6), the move that the operator believes is still needed.
            push: (n, 6), a steady velocity on top of the pieces, in m/s and rad/s.
            view: Gives the pose that a rate device's integrator is tied to.
        """
        habits, n = self._habits, len(error)
        seconds = habits.piece * self._rng.uniform(0.75, 1.25, (n, 1))
        piece = clip_offset(_UNDERSHOOT * error, habits.speed * seconds, _TURN_SPEED * seconds)
        piece += habits.motor_noise * _sizes(piece) * self._rng.standard_normal((n, 6))
        done = self._progress >= 1
        self._piece = np.where(done, piece, self._piece)
        self._pace = np.where(done, 1 / (seconds * POLICY_RATE), self._pace)
        before = np.where(done, 0.0, self._progress)
        self._progress = np.minimum(before + self._pace, 1.0)

        step = self._piece * (self._profile(self._progress) - self._profile(before))
        wobble = habits.motor_noise * self._rng.standard_normal((n, 3))
        step += (push + _sizes(push) * np.tile(wobble, 2)) / POLICY_RATE
        step[:, :3] = clip_norm(step[:, :3], 0.35 / POLICY_RATE)
        if habits.control == "rate":
            self.pose = integrate_rate(self.pose, step, view.tool, view.residual, view.lead)
        else:
            self.pose = displace(self.pose, step)
        self._tremor_phase += self._tremor_step
        shaken = self.pose.position + habits.tremor * np.sin(self._tremor_phase)
        return Pose(shaken, self.pose.orientation)

    def _profile(self, progress: Array) -> Array:
        if self._habits.control == "rate":  # The cap is held at one deflection for a piece.
            return progress
        return progress**3 * (10 - 15 * progress + 6 * progress**2)  # minimum jerk


def _sizes(moves: Array) -> Array:
    """Return, for each axis of (n, 6) moves, the length of its translation or its rotation."""
    return np.repeat(np.hstack([norm(moves[:, :3]), norm(moves[:, 3:])]), 3, axis=1)
