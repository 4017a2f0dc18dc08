"""The statistics by which a trainer normalises, gathered in bounded memory."""

import numpy as np

from copilot_core.arrays import Array

QUANTILES = (1, 10, 50, 90, 99)
_KEPT = 100_000  # rows


class Statistics:
    """Of each column of the rows that it is given.

    Extremes, mean and deviation are exact. So are the quantiles up to 100,000 rows; beyond that
    they come from a uniform sample of at least about half as many.
    """

    def __init__(self, width: int) -> None:
        self._count = 0
        self._low, self._high = np.full(width, np.inf), np.full(width, -np.inf)
        self._mean, self._squares = np.zeros(width), np.zeros(width)
        # One block: a small array per frame would pin the memory that each frame has freed.
        self._sample = np.empty((_KEPT, width))
        self._sampled, self._share = 0, 1.0
        self._random = np.random.default_rng(0)

    def add(self, rows: Array) -> None:
        """Take (n, width) rows. Those with a NaN or an infinity, as depth has, are left out."""
        rows = rows[np.isfinite(rows).all(axis=1)].astype(float)
        if not len(rows):
            return
        self._low = np.minimum(self._low, rows.min(axis=0))
        self._high = np.maximum(self._high, rows.max(axis=0))
        shift, total = rows.mean(axis=0) - self._mean, self._count + len(rows)
        self._squares += len(rows) * (rows.var(axis=0) + shift**2 * self._count / total)
        self._mean += shift * len(rows) / total
        self._count = total
        rows = self._thin(rows, self._share)
        while self._sampled + len(rows) > _KEPT:
            kept, rows = self._thin(self._sample[: self._sampled], 0.5), self._thin(rows, 0.5)
            self._sample[: len(kept)] = kept
            self._sampled, self._share = len(kept), self._share / 2
        self._sample[self._sampled : self._sampled + len(rows)] = rows
        self._sampled += len(rows)

    def result(self) -> dict[str, Array]:
        """Return min, max, mean, std and q01 to q99, each (width,). Of no rows, all are zero."""
        keys = ["min", "max", "mean", "std", *(f"q{share:02d}" for share in QUANTILES)]
        if not self._count:
            return dict.fromkeys(keys, self._mean)
        quantiles = np.percentile(self._sample[: self._sampled], QUANTILES, axis=0)
        deviation = np.sqrt(self._squares / self._count)
        values = [self._low, self._high, self._mean, deviation, *quantiles]
        return dict(zip(keys, values, strict=True))

    def _thin(self, rows: Array, share: float) -> Array:
        return rows[self._random.random(len(rows)) < share]
