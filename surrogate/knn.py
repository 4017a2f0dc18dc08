"""The nearest-neighbour model: what the operator did next, the times they were here before."""

import numpy as np
from scipy.spatial import KDTree

from copilot_core.arrays import HOST, Array, namespace, norm, on_host, upload
from surrogate.demonstrations import Steps
from surrogate.state import GROUPS

NEIGHBOURS = 10
TEMPERATURE = 0.3  # in units of the farthest neighbour's distance, so it needs no scale

Weights = dict[str, float]
"""A weight for each of `GROUPS`, in metres per unit of that group."""


class _Tree:
    """Finds the nearest points on the host."""

    def __init__(self, points: Array) -> None:
        self._tree = KDTree(points, leafsize=32, balanced_tree=False)

    def nearest(self, queries: Array, count: int) -> tuple[Array, Array]:
        distance, index = self._tree.query(queries, count)
        return distance.reshape(-1, count), index.reshape(-1, count)


class _Sweep:
    """Finds them on a device, where one product with every point costs less than a tree."""

    def __init__(self, points: Array) -> None:
        self._points, self._halves = points, (points**2).sum(-1) / 2

    def nearest(self, queries: Array, count: int) -> tuple[Array, Array]:
        nearness = queries @ self._points.T - self._halves
        # That difference is coarse in single precision, so a short list is measured again.
        listed = nearness.topk(min(2 * count, len(self._points))).indices
        distance = norm(self._points[listed] - queries[:, None])[..., 0]
        distance, order = distance.topk(count, largest=False)
        return distance, listed.gather(1, order)


class Knn:
    """A search over recorded steps, which takes and returns arrays of the kind of `like`."""

    def __init__(self, steps: Steps, weights: Weights, like: Array = HOST) -> None:
        self.steps, self._xp = steps, namespace(like)
        scale = np.repeat([weights[group] for group in GROUPS], list(GROUPS.values()))
        centre = steps.state.mean(axis=0)
        self._centre, self._scale = upload(centre, like), upload(scale, like)
        points = upload((steps.state - centre) * scale, like)
        self._search = _Tree(points) if on_host(like) else _Sweep(points)
        self._commands, self._anchors = upload(steps.command, like), upload(steps.anchor, like)
        self._remaining = upload(steps.remaining, like)

    def neighbours(self, states: Array) -> tuple[Array, Array]:
        """Return the (n, k) nearest steps, and the chance with which each is to be followed."""
        xp, count = self._xp, min(NEIGHBOURS, len(self.steps.state))
        distance, index = self._search.nearest((states - self._centre) * self._scale, count)
        chance = xp.exp(-distance / (TEMPERATURE * distance[:, -1:] + 1e-12))
        return index, chance / xp.sum(chance, axis=1, keepdims=True)

    def command_after(self, index: Array, ahead: Array | int) -> Array:
        """Return the commands `ahead` steps after the steps `index`, relative to their anchors."""
        remaining = self._remaining[index]
        command = self._commands[index + self._xp.where(remaining < ahead, remaining, ahead)]
        command[..., :3] -= self._anchors[index]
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
