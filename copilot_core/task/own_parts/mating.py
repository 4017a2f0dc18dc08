"""Two meshes, as assembled, put into the frames that a task's parts have."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from manifold3d import Manifold

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.task.own_parts.dimensions import METRES_IN, Meshes
from copilot_core.task.own_parts.meshes import between, bounds, read_solid

TOUCHING = 1e-12  # m^3 of overlap that rounding accounts for
_BESIDE = (0.002, 0.005, 0.011)  # m around the held part within which the mouth is looked for
_TRACES = (0.0, 1e-5, 3e-5, 1e-4)  # m by which a seated part may overlap its floor or shoulder
_LEAST_DEPTH = 0.001  # m
_GRIPPED = 0.017  # m of the held part, from its top
_MOST_HEADINGS = 36
_ODD_TURNS = (7.0, 23.0, 50.0, 101.0)  # degrees, at all of which only a round part goes in


class Mated(NamedTuple):
    """Each part in its own frame. Lengths are in metres."""

    held: Manifold
    fixed: Manifold
    length: float
    depth: float
    symmetry: int


def mate(meshes: Meshes, folder: Path) -> Mated:
    """Read both files, and find the mouth, the axis and the headings at which the part goes in."""
    held, fixed = (
        read_solid(folder / Path(name).expanduser(), meshes.units)
        for name in (meshes.held, meshes.fixed)
    )
    held = held.translate(np.multiply(meshes.shift, METRES_IN[meshes.units]))
    turn = _axes(meshes, held)
    held, fixed = held.transform(turn), fixed.transform(turn)

    held = _lifted_clear(held, fixed)
    tip, top = bounds(held)[:, 2]
    mouth = _mouth(held, fixed)
    if mouth - tip < _LEAST_DEPTH:
        raise UserError(
            f"{meshes.held} is not inside {meshes.fixed}: export both from the assembly, with the "
            "part seated, or give the `shift` that seats it."
        )
    x, y = _centroid(between(held, tip, mouth - _LEAST_DEPTH / 2))
    held, fixed = held.translate((-x, -y, -tip)), fixed.translate((-x, -y, -mouth))
    length, depth = round(float(top - tip), 7), round(float(mouth - tip), 7)
    return Mated(held, fixed, length, depth, _symmetry(held, fixed, depth))


def _lifted_clear(held: Manifold, fixed: Manifold) -> Manifold:
    """Return the held part out of the trace of overlap that CAD leaves where faces meet."""
    lifted = (held.translate((0, 0, trace)) for trace in _TRACES)
    return next((solid for solid in lifted if (solid ^ fixed).volume() < TOUCHING), held)


def _mouth(held: Manifold, fixed: Manifold) -> float:
    """Return the height to which the fixed part rises beside the held one, or inside it."""
    (tip, top), outline = bounds(held)[:, 2], held.project()
    for beside in _BESIDE:
        around = outline.offset(beside).extrude(1.0).translate((0, 0, tip))
        # Only what rises past the held part's side counts, and not a roof far above it.
        pieces = [p for p in (fixed ^ around).decompose() if bounds(p)[0, 2] < top]
        if (mouth := max((bounds(p)[1, 2] for p in pieces), default=tip)) - tip >= _LEAST_DEPTH:
            return float(mouth)
    return float(tip)


def _axes(meshes: Meshes, held: Manifold) -> Array:
    """Return the (3, 4) transform that makes z the way out, and y the way the fingers close."""
    out = np.eye(3)["xyz".index(meshes.out[1])] * float(f"{meshes.out[0]}1")

    def transform(grip: str) -> Array:
        across = np.eye(3)["xyz".index(grip)]
        return np.column_stack([np.array([np.cross(across, out), across, out]), np.zeros(3)])

    def thickness(grip: str) -> float:
        turned = held.transform(transform(grip))
        top = bounds(turned)[1, 2]
        return round(float(np.ptp(bounds(between(turned, top - _GRIPPED, top))[:, 1])), 4)

    return transform(meshes.grip or min("yxz".replace(meshes.out[1], ""), key=thickness))


def _centroid(solid: Manifold) -> Array:
    """Return the centre of area of the convex outline that a solid shows along z."""
    (corners,) = solid.project().hull().to_polygons()
    following = np.roll(corners, -1, axis=0)
    areas = corners[:, 0] * following[:, 1] - corners[:, 1] * following[:, 0]
    return areas @ (corners + following) / (3 * areas.sum())


def _symmetry(held: Manifold, fixed: Manifold, depth: float) -> int:
    nearly_seated = held.translate((0, 0, -0.9 * depth))

    def fits(degrees: float) -> bool:
        return bool((nearly_seated.rotate((0, 0, degrees)) ^ fixed).volume() < TOUCHING)

    if all(map(fits, _ODD_TURNS)):
        return 0
    counts = range(_MOST_HEADINGS, 1, -1)
    return next(
        (n for n in counts if not fits(180 / n) and all(fits(360 * k / n) for k in range(1, n))), 1
    )
