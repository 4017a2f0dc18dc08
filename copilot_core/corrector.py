"""A copilot in somebody else's control loop, where no bridge comes after it."""

from collections.abc import Callable

import numpy as np

from copilot_core.arrays import Array
from copilot_core.assistant import Assistant, Report
from copilot_core.bundle import Copilot
from copilot_core.command import POLICY_RATE
from copilot_core.inbox import Sample
from copilot_core.one_robot import clip_offset
from copilot_core.robot import RobotProfile

_PAUSE = 0.5  # s between two commands, after which what the copilot remembers is out of date


class Corrector:
    """The live node's `Assistant`, stepped by commands, within the bridge's bounds."""

    def __init__(self, copilot: Copilot, robot: RobotProfile, gain: float) -> None:
        self._limits, self._now, self._last = robot.limits, 0.0, -np.inf
        self.assistant = Assistant(copilot, robot, lambda: self._now, gain, replayable=False)
        self.applied = np.zeros((1, 6))
        self.report = Report("waiting for a command", True, {})

    def reset(self) -> None:
        """Start again from no correction."""
        self._last, self.applied = -np.inf, np.zeros((1, 6))

    def advance(self, read: Callable[[str], Sample | None], now: float) -> Array:
        """Return the (1, 6) correction for a command. `read` gives a topic's newest message."""
        assistant, limits, seconds = self.assistant, self._limits, now - self._last
        self._now = self._last = now
        if not 0 <= seconds <= _PAUSE:  # What is applied already still goes gradually.
            assistant.restart()
            seconds = 0.0
        # A slow loop would otherwise always take its step late, and act on it later still.
        if assistant.overdue() >= -seconds / 2:
            self.report = assistant.step(read, following=True)
        wanted = assistant.residual(ahead=seconds)
        if (change := wanted - self.applied).any():
            seconds = min(seconds, 1 / POLICY_RATE)
            most = (limits.correction_speed * seconds, limits.angular_correction_speed * seconds)
            bounded = self.applied + clip_offset(change, *most)
            self.applied = clip_offset(bounded, limits.correction, limits.angular_correction)
        return self.applied
