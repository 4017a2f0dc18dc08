"""An error that wanders slowly, as a person's misjudgement does."""

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import POLICY_RATE


class Drift:
    """A stationary Gauss-Markov process of unit variance, for each of n robots."""

    def __init__(self, n: int, size: int, seconds: float, rng: np.random.Generator) -> None:
        """`seconds` is the time over which it forgets its value."""
        self._rng, self._kept = rng, np.exp(-1 / (seconds * POLICY_RATE))
        self.value = np.zeros((n, size))

    def redraw(self, which: Array, kept: float = 0.0) -> None:
        """Give the rows of the mask `which` a new value, correlated by `kept` with the old."""
        fresh = np.sqrt(1 - kept**2) * self._rng.standard_normal(self.value.shape)
        self.value = np.where(which[:, None], kept * self.value + fresh, self.value)

    def step(self) -> Array:
        """Advance by one policy step and return the value."""
        self.redraw(np.ones(len(self.value), bool), self._kept)
        return self.value
