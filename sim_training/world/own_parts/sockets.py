"""Solids for the kinds that are given by dimensions: a bar, and a block with its socket."""

import numpy as np
from manifold3d import CrossSection, JoinType, Manifold

FLOOR = 0.004  # m of block under the socket
FINE, COARSE = 128, 12  # sides of a circle: to show and print, and to collide
_WALL = 0.012  # m of block around it
_THROUGH = 0.001  # m by which a cutter stands out of the block


def around(diameter: float, sides: int) -> CrossSection:
    """Return a polygon whose flats touch a circle, so that a clearance is the true one."""
    corner = diameter / 2 / np.cos(np.pi / sides)
    return CrossSection.circle(corner, sides).rotate(180 / sides)


def key(reach: float, width: float) -> CrossSection:
    """Return a strip from the axis out along x."""
    return CrossSection.square((reach, width)).translate((0, -width / 2))


def block(sections: list[CrossSection], depth: float, chamfer: float) -> Manifold:
    """Return a block with its mouth at the origin. The socket is a union of convex sections."""
    half = abs(np.reshape(CrossSection.batch_hull(sections).bounds(), (2, 2))).max(axis=0) + _WALL
    solid = CrossSection.square(2 * half, center=True).extrude(depth + FLOOR)
    solid = solid.translate((0, 0, -depth - FLOOR))
    for section in sections:
        mouth = section.offset(chamfer + _THROUGH, JoinType.Miter)
        rings = [_ring(section, -chamfer), _ring(mouth, _THROUGH)]
        solid -= section.extrude(depth + _THROUGH).translate((0, 0, -depth))
        solid -= Manifold.hull_points(np.vstack(rings))
    return solid


def _ring(section: CrossSection, height: float) -> list[tuple[float, float, float]]:
    return [(x, y, height) for x, y in section.to_polygons()[0]]
