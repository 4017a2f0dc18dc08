"""The noise schedule, and sampling by it."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from copilot_core.arrays import Array

LEVELS, SAMPLING_STEPS = 100, 10


def _squared_cosine() -> Array:
    curve = np.cos((np.arange(LEVELS + 1) / LEVELS + 0.008) / 1.008 * np.pi / 2) ** 2
    return np.cumprod(np.maximum(curve[1:] / curve[:-1], 0.001))


SIGNAL = _squared_cosine()
"""For each level of noise, the share of the variance that is still the action's."""


def sample(
    estimate: Callable[[Array, int], Array], shape: tuple[int, ...], rng: np.random.Generator | None
) -> Array:
    """Return actions, denoised as DDPM does.

    Args:
        estimate: Gives the clean actions, from noisy ones and their level.
        shape: Of the actions.
        rng: The source of noise. With none, every step takes its mean, so the result repeats.
    """

    def noise() -> Array:
        return rng.standard_normal(shape) if rng else np.zeros(shape)

    levels = np.arange(SAMPLING_STEPS)[::-1] * (LEVELS // SAMPLING_STEPS)
    noisy = noise()
    for level, following in pairwise(levels):
        now, then = SIGNAL[level], SIGNAL[following]
        lost = 1 - now / then
        clean = estimate(noisy, level)
        mean = (then**0.5 * lost * clean + (1 - lost) ** 0.5 * (1 - then) * noisy) / (1 - now)
        noisy = mean + (lost * (1 - then) / (1 - now)) ** 0.5 * noise()
    return estimate(noisy, levels[-1])
