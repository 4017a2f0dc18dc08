"""Scaling the surrogate's aim error until it fails as often as the operator did."""

from collections.abc import Callable

import numpy as np
from sklearn.linear_model import LogisticRegression

from copilot_core.arrays import Array
from surrogate.knn.model import SurrogateManifest

STUDY_SUCCESS = 0.72  # people's unassisted success on the peg, in the published study
LARGEST_AIM_ERROR = 0.004  # m


def target_success(manifest: SurrogateManifest) -> float:
    """Return the success to aim for, in which each operator counts equally.

    Ten successes in ten do not mean that nobody ever fails.
    """
    if manifest.successes is None:
        return STUDY_SUCCESS
    shares = [each.successes / each.labelled for each in manifest.operators if each.labelled]
    if len(shares) > 1:
        return float(np.mean(shares) * manifest.labelled + 1) / (manifest.labelled + 2)
    return (manifest.successes + 1) / (manifest.labelled + 2)


def calibrate(attempt: Callable[[Array], Array], target: float, trials: int) -> float:
    """Return the aim error, in metres, at which unassisted success meets `target`.

    One batch of trials covers the whole range, and a logistic curve through it gives the answer.

    Args:
        attempt: Runs one unassisted trial per aim error, and returns the mask of successes.
        target: The share of successes wanted.
        trials: The size of the batch.
    """
    shares = np.linspace(0, 1, trials)
    succeeded = attempt(shares * LARGEST_AIM_ERROR)
    if succeeded.all() or not succeeded.any():
        return LARGEST_AIM_ERROR if succeeded.all() else 0.0
    # Heavy weights leave the default penalty almost no effect.
    curve = LogisticRegression().fit(shares[:, None], succeeded, np.full(trials, 100))
    good_enough = shares[curve.predict_proba(shares[:, None])[:, 1] >= target]
    return float(good_enough.max(initial=0.0) * LARGEST_AIM_ERROR)
