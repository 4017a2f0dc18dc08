"""95 % confidence intervals, for everything that reports a figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from copilot_core.arrays import Array

_Z = 1.959964


def share_interval(successes: int, trials: int) -> tuple[float, float]:
    """Return Wilson's interval for a share."""
    centre = (successes + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * np.sqrt(successes * (trials - successes) / trials + _Z**2 / 4) / (trials + _Z**2)
    return round(max(0.0, float(centre - half)), 4), round(min(1.0, float(centre + half)), 4)


def difference_interval(first: dict[str, Any], second: dict[str, Any]) -> tuple[float, float]:
    """Return Newcombe's interval for the second `share_summary`'s success less the first's."""
    (a, (a_low, a_high)), (b, (b_low, b_high)) = (
        (summary["success"], summary["success_interval"]) for summary in (first, second)
    )
    below, above = np.hypot(b - b_low, a_high - a), np.hypot(b_high - b, a - a_low)
    return round(float(b - a - below), 4), round(float(b - a + above), 4)


def share_summary(succeeded: Sequence[bool] | Array) -> dict[str, Any]:
    """Return `trials`, `success` and `success_interval`. With no trials, the last two are None."""
    successes, trials = int(np.sum(succeeded)), len(succeeded)
    return {
        "trials": trials,
        "success": round(successes / trials, 4) if trials else None,
        "success_interval": share_interval(successes, trials) if trials else None,
    }


def mean_interval(
    values: Array, least: float = -np.inf, most: float = np.inf
) -> tuple[float, float]:
    """Return Student's interval for the mean of two or more values, cut to what they can be."""
    from scipy.special import stdtrit  # The live nodes use this package without SciPy.

    count = len(values)
    half = stdtrit(count - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(count)
    low, high = np.clip([np.mean(values) - half, np.mean(values) + half], least, most)
    return round(float(low), 4), round(float(high), 4)
