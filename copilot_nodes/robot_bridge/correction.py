"""The bridge's own account of the copilot's correction."""

from collections import OrderedDict

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import Pose
from copilot_core.inbox import Clock, Inbox, Sample, sample_pose
from copilot_core.one_robot import clip_offset, displacement
from copilot_core.robot import RobotProfile

_REMEMBERED = 64  # operator commands
_FADE = 0.25  # share of the correction's speed limit at which a lost copilot's is taken out


class Correction:
    """Reduces each target to its difference from the operator's command of the same stamp.

    The bridge adds that, bounded in size and speed, to the operator's newest command. So the
    operator's motion never waits for the copilot, and a copilot can come or go without a jump.
    """

    def __init__(self, robot: RobotProfile, clock: Clock) -> None:
        self._limits, self._timeout, self._clock = robot.limits, robot.timeouts.copilot, clock
        self.targets = Inbox("target/pose", robot.timeouts.copilot, clock, robot.base_frame)
        self._commands: OrderedDict[int, Pose] = OrderedDict()
        self._wanted = self.applied = np.zeros((1, 6))
        self._matched, self._expires = 0, -np.inf
        self.rival = ""

    def note_command(self, stamp: int, command: Pose) -> None:
        """Remember an operator's command, for the target that will answer it."""
        self._commands[stamp] = command
        if len(self._commands) > _REMEMBERED:
            self._commands.popitem(last=False)

    def note_target(self, sample: Sample) -> None:
        """Take a message of `target/pose`."""
        if not self.rival:
            self.targets.offer(sample)

    def note_rival(self, rival: str) -> None:
        """Take a sentence on a second source of targets, or none. With two, neither is believed."""
        self.rival = rival

    def clear(self) -> None:
        """Start from no correction."""
        self._wanted = self.applied = np.zeros((1, 6))

    def advance(self, dt: float) -> Array:
        """Return the (1, 6) correction to apply, `dt` seconds after the last."""
        limits, target = self._limits, self.targets.latest
        if self.targets.fresh and target.stamp != self._matched and target.stamp in self._commands:
            offset = displacement(self._commands[target.stamp], sample_pose(target))
            self._matched = target.stamp
            if np.linalg.norm(offset[:, :3]) <= limits.jump:  # Any farther is a fault.
                self._wanted = clip_offset(offset, limits.correction, limits.angular_correction)
                self._expires = self._clock() + self._timeout
        # A target can overtake its command on the way here, so one without a match is no loss yet.
        if self._clock() > self._expires:
            self._wanted, dt = np.zeros((1, 6)), dt * _FADE
        if (change := self._wanted - self.applied).any():
            most = (limits.correction_speed * dt, limits.angular_correction_speed * dt)
            self.applied = self.applied + clip_offset(change, *most)
        return self.applied
