"""A force sensor that replays the error that a real FR3 logged, for `evaluate --sensor`.

    FR3_WRENCH=FOLDER teleop-copilot evaluate peg --sensor benchmarks.logged_wrench:Logged

FOLDER holds CSV files of a wrench that was logged while the arm moved and touched nothing. Their
columns are seconds, metres_travelled, fx, fy, fz, tx, ty and tz. Each trial replays one by the
distance that the tool travels, from a random place, zeroed at the start as arming does.
"""

import os
from pathlib import Path

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.geometry import Pose


class Logged:
    """The true wrench plus the logged error. The logs run there and back, so they never jump."""

    def __init__(self, n: int, rng: np.random.Generator) -> None:
        folder = Path(os.environ.get("FR3_WRENCH", "../shared/data/fr3-wrench"))
        self._logs = [
            np.loadtxt(f, delimiter=",", skiprows=1) for f in sorted(folder.glob("*.csv"))
        ]
        if not self._logs:
            raise UserError(f"{folder} holds no logs: name their folder in FR3_WRENCH.")
        self._rng, self._new = rng, np.ones(n, bool)
        self._log, self._travel = np.zeros(n, int), np.zeros(n)
        self._position, self._zero = np.zeros((n, 3)), np.zeros((n, 6))

    def reset(self, which: Array) -> None:
        """Draw a log, and a place in it."""
        self._log[which] = self._rng.integers(len(self._logs), size=which.sum())
        self._travel[which] = self._rng.uniform(0, 100, which.sum())
        self._new |= which

    def read(self, tool: Pose, wrench: Array) -> Array:
        """Return the wrench as reported."""
        self._travel += np.linalg.norm(tool.position - self._position, axis=1)
        self._position, error = tool.position, np.zeros_like(wrench)
        for number, log in enumerate(self._logs):
            rows, length = self._log == number, log[-1, 1]
            place = abs(self._travel[rows] % (2 * length) - length)
            error[rows] = np.stack([np.interp(place, log[:, 1], axis) for axis in log.T[2:]], 1)
        self._zero[self._new], self._new = error[self._new], np.zeros_like(self._new)
        return wrench + error - self._zero
