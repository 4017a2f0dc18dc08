"""What one person knows of the scene: a late picture from one side, and a force in the hand."""

from collections import deque
from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import POLICY_RATE
from copilot_core.geometry import Pose
from copilot_core.pilot import View

_ACROSS = 0.5  # of the error along the line of sight
_HAPTIC_STEPS = 2


class Picture(NamedTuple):
    """The scene at one moment."""

    to_part: Array  # (3,) from the fingertips to the held part's leading end
    to_hole: Array  # (3,) from that to the mouth
    tool_lean: Array  # (2,) the turn about x and y that would stand the tool upright
    part_lean: Array
    opening: float


def _lean(pose: Pose) -> Array:
    x, y, z, w = pose.orientation
    up = np.sign(1 - 2 * (x * x + y * y))
    return up * np.array([2 * (y * z - w * x), -2 * (x * z + w * y)])


class Senses:
    """A misjudgement stays as it is until the person takes another look."""

    def __init__(
        self, delay: float, frame_steps: int, errors: tuple[float, float], rng: np.random.Generator
    ) -> None:
        """`errors` are deviations: in metres along the line of sight, and of a tilt in radians."""
        self._pictures: deque[Picture] = deque(maxlen=round(delay * POLICY_RATE) + 1)
        self._forces: deque[float] = deque(maxlen=_HAPTIC_STEPS + 1)
        self._frame_steps, self._errors, self._rng, self._steps = frame_steps, errors, rng, 0
        side = rng.uniform(0, np.pi)
        self._axes = np.array([[np.cos(side), np.sin(side)], [-np.sin(side), np.cos(side)]])
        self.look_again()

    def look_again(self) -> None:
        """Draw a new misjudgement."""
        metres, radians = self._errors
        level = self._rng.normal(0, [metres, _ACROSS * metres]) @ self._axes
        self._off = np.append(level, self._rng.normal(0, _ACROSS * metres))
        self._askew = self._rng.normal(0, radians, 2)

    def take_in(self, view: View) -> None:
        """Let one step pass."""
        tool, held = view.tool, view.held
        if self._steps % self._frame_steps == 0:
            offsets = held.position - tool.position, view.fixed.position - held.position
            self._frame = Picture(*offsets, _lean(tool), _lean(held), float(view.gripper[0]))
        self._pictures.append(self._frame)
        self._forces.append(float(view.wrench[2]))
        self._steps += 1

    @property
    def seen(self) -> Picture:
        """The scene as it is believed to be."""
        to_part, to_hole, tool, part, opening = self._pictures[0]
        return Picture(to_part + self._off, to_hole + self._off, tool, part + self._askew, opening)

    @property
    def felt(self) -> float:
        """The newtons that push the tool back."""
        return self._forces[0]
