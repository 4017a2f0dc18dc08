"""Whether parts still seat where the fixed part is thought to be."""

import math
from collections import deque

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import Pose, relative, rotate

_RECENT, _FEWEST = 5, 3  # seatings whose median counts, so that one slip is no alarm
_NEAR = 0.02  # m from the axis; a part that is this low farther off is beside the fixture


class Drift:
    """Notes where each part lay, across the fixed part's axis, at its deepest."""

    def __init__(self, depth: float) -> None:
        """A part is seated once it has gone half of `depth` past the mouth."""
        self._depth, self.seatings = depth, 0
        self._deepest: tuple[float, Array] | None = None
        self._offsets: deque[Array] = deque(maxlen=_RECENT)

    def update(self, fixed: Pose, handled: Pose | None) -> None:
        """Take the held part's pose while the hand is at it, and otherwise None."""
        if handled:
            x, y, z = relative(fixed, handled).position[0]
            if z < -self._depth / 2 and math.hypot(x, y) < _NEAR:
                if self._deepest is None or z < self._deepest[0]:
                    self._deepest = (z, rotate(fixed.orientation[0], np.array([x, y, 0])))
                return
        if self._deepest:
            self._offsets.append(self._deepest[1])
            self._deepest, self.seatings = None, self.seatings + 1

    @property
    def distance(self) -> float | None:
        """The metres by which recent seatings lie off the axis; None until there are enough."""
        if len(self._offsets) < _FEWEST:
            return None
        return float(np.linalg.norm(np.median(self._offsets, axis=0)))
