"""Two parts as solids, how they fit, and the convex pieces that stand for them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from manifold3d import Manifold, OpType
from scipy.spatial import KDTree

from copilot_core.arrays import Array
from copilot_core.task.own_parts.mating import TOUCHING
from copilot_core.task.own_parts.meshes import arrays_of, between, bounds
from sim_training.world.own_parts.convex import MOST_PIECES, Tolerance, convex_pieces

LEAST_GAP = 1e-5  # m on each side
_WIDEST_GAP = 0.011  # m, beyond which it is not measured
_HAIR = 1e-6  # m
_SHARE = 0.25  # of the gap that each part's pieces may take up
_NEAR = 0.0015  # m from the other part within which that holds
_LOOSENING = 0.5  # m of tolerance for each metre beyond that
_GRIPPED = 0.001  # m: the most for the held part, which the fingers meet everywhere
_STOPS = np.linspace(0.01, 1, 12)  # shares of the way out at which the fit is tried


@dataclass(frozen=True)
class Pair:
    """In metres, each in its own frame."""

    held: Manifold
    fixed: Manifold
    depth: float
    shaft: float = 0.0  # the radius of a true cylinder that is most of the held part
    simpler: dict[str, Manifold] = field(default_factory=dict)  # to collide, in place of a part

    @cached_property
    def gap(self) -> float:
        """The least distance across the axis between the parts, halfway in."""
        nose = between(self.held, 0, self.depth / 2).translate((0, 0, -self.depth / 2))
        return float(nose.min_gap(self.fixed, _WIDEST_GAP))

    @cached_property
    def held_pieces(self) -> list[Manifold]:
        """The held part's convex pieces, but for its `shaft`."""
        near = self._tolerance(self.fixed.translate((0, 0, self.depth)), self.held, 0.0)
        solid = self.simpler.get("held", self.held)
        return self._pieces(solid, lambda points: np.minimum(near(points), _GRIPPED))

    @cached_property
    def fixed_pieces(self) -> list[Manifold]:
        """The fixed part's convex pieces. All that lies below the seated part's end is one."""
        seated, solid = (
            self.held.translate((0, 0, -self.depth)),
            self.simpler.get("fixed", self.fixed),
        )
        walls, floor = between(solid, _HAIR - self.depth, 1), between(solid, -1, -self.depth)
        pieces = self._pieces(walls, self._tolerance(seated, seated, -self.depth))
        return pieces + [floor.hull()] * (floor.volume() > TOUCHING)

    @cached_property
    def misfit(self) -> str | None:
        """Why the parts cannot be assembled, with the cure; None if they can."""
        overlaps = self._overlaps(self.held, self.fixed)
        if overlaps[0]:
            return (
                f"the parts do not fit, and overlap by {1e9 * overlaps[0]:.2g} mm^3 when seated: "
                "make the hole larger than the part, and export both as they are assembled."
            )
        if overlaps.any():
            where = 1000 * self.depth * _STOPS[np.argmax(overlaps > 0)]
            return (
                f"the part cannot go straight in, and catches {where:.1f} mm short of its seat: "
                "take latches and threads off the meshes, and check `out`."
            )
        if self.gap < 0.99 * LEAST_GAP:
            return (
                f"the parts do not fit, with under {1000 * LEAST_GAP:g} mm between them on a side: "
                "give them their measured sizes, not the nominal ones."
            )
        held = _union(self.held_pieces) + (self.held if self.shaft else Manifold())
        if self._overlaps(held, _union(self.fixed_pieces)).any():
            return (
                f"the collision model closes the hole, since {MOST_PIECES} convex pieces cannot "
                f"follow it to within the gap of {1000 * self.gap:.2g} mm: take ribs, pins and "
                "fillets off the surfaces that meet, or widen the gap."
            )
        return None

    def _overlaps(self, held: Manifold, fixed: Manifold) -> Array:
        """Return the volume that two solids share at each of `_STOPS`."""
        lifted = (held.translate((0, 0, self.depth * (share - 1))) for share in _STOPS)
        volumes = np.array([(solid ^ fixed).volume() for solid in lifted])
        return volumes * (volumes > TOUCHING)

    def _pieces(self, solid: Manifold, tolerance: Tolerance) -> list[Manifold]:
        solid = solid.simplify(self._finest / 4)
        return [] if solid.is_empty() else convex_pieces(solid, tolerance)

    @property
    def _finest(self) -> float:
        return _SHARE * min(max(self.gap, LEAST_GAP), _NEAR)

    def _tolerance(self, other: Manifold, held: Manifold, tip: float) -> Tolerance:
        """Return one that is fine only where `other` slides past. The seated tip is at `tip`."""
        low, high = bounds(held) + np.array([[-1], [1]]) * (self.gap + 2 * _NEAR)
        passing = between(other, tip + 0.02 * self.depth, tip + 0.98 * self.depth)
        passing ^= Manifold.cube(high - low).translate(low)
        seen = arrays_of(passing.refine_to_length(_NEAR))[0][:, :2]
        tree = KDTree(seen if len(seen) else np.zeros((1, 2)))

        def tolerance(points: Array) -> Array:
            along = abs(points[:, 2] - tip - self.depth / 2) - self.depth / 2
            away = np.maximum(tree.query(points[:, :2])[0] - self.gap, along) - _NEAR
            return self._finest + _LOOSENING * np.maximum(away, 0)

        return tolerance


def _union(solids: list[Manifold]) -> Manifold:
    return Manifold.batch_boolean(solids, OpType.Add)
