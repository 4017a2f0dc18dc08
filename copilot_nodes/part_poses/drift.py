"""Whether parts still seat where the fixed part is thought to be."""

import math
from collections import deque

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import Pose, relative, rotate

_RECENT, _FEWEST = 5, 3  # seatings whose median counts, so that one slip is no alarm
_BELOW = 0.003  # m past the seat
_NEAR = 0.04  # m from the axis; a part that is this low farther off is beside the fixture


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
        # A part on the table beside the fixture lies lower than one in it.
        if self._deepest and self._deepest[0] > -self._depth - _BELOW:
            self._offsets.append(self._deepest[1])
            self.seatings += 1
        self._deepest = None

    def take_shift(self, least: float) -> Array | None:
        """Return how far the fixture has moved, once two seatings in a row agree on that.

        One alone may be a slip in the fingers, or a part that was put down beside it. Seatings
        then count from the new place.
        """
        last = np.array(self._offsets)[-2:]
        if len(last) < 2 or np.linalg.norm(last, axis=1).min() <= least:
            return None
        if np.linalg.norm(last[0] - last[1]) > least:
            return None
        self._offsets.clear()
        return last.mean(axis=0)

    @property
    def distance(self) -> float | None:
        """The metres by which recent seatings lie off the axis; None until there are enough."""
        if len(self._offsets) < _FEWEST:
            return None
        return float(np.linalg.norm(np.median(self._offsets, axis=0)))
