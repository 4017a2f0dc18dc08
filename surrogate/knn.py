"""The nearest-neighbour model: what the operator did next, the times they were here before."""

import numpy as np
from sklearn.neighbors import KDTree

from copilot_core.arrays import Array
from surrogate.demonstrations import Steps
from surrogate.state import GROUPS

NEIGHBOURS = 10
TEMPERATURE = 0.3  # in units of the farthest neighbour's distance, so it needs no scale

Weights = dict[str, float]
"""A weight for each of `GROUPS`, in metres per unit of that group."""


class Knn:
    """A search tree over recorded steps."""

    def __init__(self, steps: Steps, weights: Weights) -> None:
        self.steps = steps
        self._scale = np.repeat([weights[group] for group in GROUPS], list(GROUPS.values()))
        self._tree = KDTree(steps.state * self._scale)

    def neighbours(self, states: Array) -> tuple[Array, Array]:
        """Return the (n, k) nearest steps, and the chance with which each is to be followed."""
        count = min(NEIGHBOURS, len(self.steps.state))
        distance, index = self._tree.query(states * self._scale, count)
        chance = np.exp(-distance / (TEMPERATURE * distance[:, -1:] + 1e-12))
        return index, chance / chance.sum(axis=1, keepdims=True)

    def command_after(self, index: Array, ahead: Array | int) -> Array:
        """Return the commands `ahead` steps after the steps `index`, relative to their anchors."""
        steps = self.steps
        command = steps.command[index + np.minimum(ahead, steps.remaining[index])]
        command[..., :3] -= steps.anchor[index]
        return command

    def predict(self, query: Steps, ahead: int, kept: float) -> Array:
        """Return the (n, 3) expected position of the command, `ahead` steps after each of `query`.

        The command starts apart from a neighbour's, and `kept` is the share of that gap which is
        still there at the end: 0 goes where the neighbour went, 1 moves as it moved.
        """
        index, chance = self.neighbours(query.state)
        now, later = (self.command_after(index, steps)[..., :3] for steps in (0, ahead))
        gap = (query.command[:, :3] - query.anchor)[:, None] - now
        return query.anchor + np.sum(chance[..., None] * (later + kept * gap), axis=1)
