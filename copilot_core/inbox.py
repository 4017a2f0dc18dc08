"""The newest believable message of one topic."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import Pose

Clock = Callable[[], float]
"""Seconds on a monotonic clock."""


class Sample(NamedTuple):
    """A message, as plain values."""

    values: Sequence[float]  # 7 for a pose, 6 for a wrench, 1 for a gripper or a switch
    stamp: int = 0  # ns; 0 if its type has none
    age: float = 0.0  # s between its stamp and now
    frame: str = ""


def flaw(sample: Sample, frame: str) -> str:
    """Return what makes a sample unusable at any time, or nothing."""
    if not sample.values or not all(abs(value) < 1e6 for value in sample.values):
        return "it holds NaN, infinity or no value"
    if len(sample.values) == 7 and abs(math.hypot(*sample.values[3:]) - 1) > 0.1:
        return "its quaternion is not of unit length"
    if len(sample.values) > 1 and frame and sample.frame != frame:
        return f"it is in the frame '{sample.frame}', not '{frame}'"
    return ""


def as_row(sample: Sample) -> Array:
    """Return a sample's values as a batch of one."""
    return np.array([sample.values], dtype=float)


def sample_pose(sample: Sample) -> Pose:
    """Return a pose sample as a batch of one."""
    row = as_row(sample)
    return Pose(row[:, :3], row[:, 3:] / math.hypot(*sample.values[3:]))


class Inbox:
    """Drops what is invalid, old or out of order, and knows when its topic has gone quiet."""

    def __init__(self, topic: str, timeout: float, clock: Clock, frame: str = "") -> None:
        """A pose must be in `frame`, if one is given."""
        self.topic, self._timeout, self._clock, self._frame = topic, timeout, clock, frame
        self.latest = Sample(())
        self.rejected = 0
        self._expires, self._complaint = -math.inf, ""

    @property
    def fresh(self) -> bool:
        """Whether `latest` may still be acted on."""
        return self._clock() <= self._expires

    @property
    def trouble(self) -> str:
        """Why it is not fresh, in words."""
        if self._complaint:
            return f"{self.topic} is being rejected: {self._complaint}"
        return f"{self.topic} is silent"

    def offer(self, sample: Sample) -> bool:
        """Keep a sample if it is believable, and return whether it was."""
        self._complaint = flaw(sample, self._frame)
        if not self._complaint and abs(sample.age) > self._timeout:
            self._complaint = f"its stamp is {sample.age:.2f} s off; check the clocks"
        # Order counts only within an unbroken stream, or a clock set back would lock it out.
        if not self._complaint and self.fresh and 0 < sample.stamp <= self.latest.stamp:
            self._complaint = "it is out of order"
        if self._complaint:
            self.rejected += 1
            return False
        self.latest, self._expires = sample, self._clock() + self._timeout
        return True
