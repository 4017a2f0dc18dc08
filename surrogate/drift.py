"""An error that wanders slowly, as a person's misjudgement does."""

import numpy as np

from copilot_core.arrays import Array, namespace, zeros
from copilot_core.command import POLICY_RATE


class Drift:
    """A stationary Gauss-Markov process of unit variance, for each of n robots."""

    def __init__(self, n: int, size: int, seconds: float, rng: np.random.Generator) -> None:
        """`seconds` is the time over which it forgets its value."""
        self._rng, self._kept = rng, float(np.exp(-1 / (seconds * POLICY_RATE)))
        self.value = zeros((n, size), like=rng.random(0))

    def redraw(self, which: Array, kept: float = 0.0) -> None:
        """Give the rows of the mask `which` a new value, correlated by `kept` with the old."""
        self.value = namespace(which).where(which[:, None], self._next(kept), self.value)

    def step(self) -> Array:
        """Advance by one policy step and return the value."""
        self.value = self._next(self._kept)
        return self.value

    def _next(self, kept: float) -> Array:
        fresh = self._rng.standard_normal(self.value.shape)
        return kept * self.value + (1 - kept**2) ** 0.5 * fresh
