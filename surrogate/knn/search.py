"""The nearest-neighbour model: what the operator did next, the times they were here before."""

from functools import partial

import numpy as np
from scipy.spatial import KDTree

from copilot_core.arrays import HOST, Array, namespace, norm, on_host, upload
from surrogate.knn.demonstrations import Steps
from surrogate.knn.state import GROUPS

NEIGHBOURS = 10
TEMPERATURE = 0.3  # in units of the farthest neighbour's distance, so it needs no scale
_APART = 1000.0  # m between two operators' steps, so that neither is near the other's

Weights = dict[str, float]
"""A weight for each of `GROUPS`, in metres per unit of that group."""


class _Tree:
    """Finds the nearest points on the host."""

    def __init__(self, points: Array, owners: Array | None) -> None:
        points, grow = (
            self._apart(points, owners),
            partial(KDTree, leafsize=96, balanced_tree=False),
        )
        # With the points of each leaf side by side in memory, a large table costs little more.
        self._order = grow(points).indices
        self._tree = grow(points[self._order])

    def nearest(self, queries: Array, whose: Array | None, count: int) -> tuple[Array, Array]:
        distance, index = self._tree.query(self._apart(queries, whose), count)
        return distance.reshape(-1, count), self._order[index].reshape(-1, count)

    @staticmethod
    def _apart(points: Array, owners: Array | None) -> Array:
        return points if owners is None else np.column_stack([points, _APART * owners])


class _Sweep:
    """Finds them on a device, where one product with every point takes the place of a tree."""

    def __init__(self, points: Array, owners: Array | None) -> None:
        self._points, self._halves = points, (points**2).sum(-1) / 2
        self._owners = None if owners is None else upload(owners, points)

    def nearest(self, queries: Array, whose: Array | None, count: int) -> tuple[Array, Array]:
        nearness = queries @ self._points.T - self._halves
        if whose is not None:
            nearness = nearness.masked_fill(self._owners != whose[:, None], -np.inf)
        # That difference is coarse in single precision, so a short list is measured again.
        listed = nearness.topk(min(2 * count, len(self._points)))
        distance = norm(self._points[listed.indices] - queries[:, None])[..., 0]
        distance = distance.masked_fill(listed.values == -np.inf, _APART)
        distance, order = distance.topk(count, largest=False)
        return distance, listed.indices.gather(1, order)


class Knn:
    """A search over recorded steps, which takes and returns arrays of the kind of `like`."""

    def __init__(
        self, steps: Steps, weights: Weights, like: Array = HOST, owners: Array | None = None
    ) -> None:
        """`owners` numbers the operator of each step, where there are several."""
        self._shared = owners is not None and bool(owners.any())
        self.steps, self._xp = steps, namespace(like)
        scale = np.repeat([weights[group] for group in GROUPS], list(GROUPS.values()))
        centre = steps.state.mean(axis=0)
        self._centre, self._scale = upload(centre, like), upload(scale, like)
        points = upload((steps.state - centre) * scale, like)
        self._search = (_Tree if on_host(like) else _Sweep)(
            points, owners if self._shared else None
        )
        self._commands, self._anchors = upload(steps.command, like), upload(steps.anchor, like)
        self._remaining = upload(steps.remaining, like)

    def neighbours(self, states: Array, whose: Array | None = None) -> tuple[Array, Array]:
        """Return the (n, k) nearest steps, and the chance with which each is to be followed.

        With `owners`, each state is looked for among the steps of its operator in `whose`.
        """
        xp, count = self._xp, min(NEIGHBOURS, len(self.steps.state))
        queries = (states - self._centre) * self._scale
        distance, index = self._search.nearest(queries, whose if self._shared else None, count)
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
