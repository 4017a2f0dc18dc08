"""A solid as convex pieces, which is what MuJoCo collides.

The usual decompositions work on voxels, and close a hole that has 0.1 mm to spare. This one cuts
through the solid's own inner edges, so flat walls stay exactly where they are. Its cuts run along
z wherever they can, since a seam across a hole is a ledge for the part to catch on.
"""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
from manifold3d import Manifold

from copilot_core.arrays import Array
from copilot_core.task.own_parts.meshes import arrays_of, bounds

MOST_PIECES = 64  # of each part
_HAIR = 1e-6  # m
_FILM = 2e-6  # m of volume over area, below which a piece is a cut's leavings
_PROBES = 1500  # points of a piece at which its hull is measured, at most
_STRAIGHT = 0.999  # the cosine beyond which a direction counts as along z
_SPOTS = np.array([(a, b, 4 - a - b) for a in range(4) for b in range(5 - a)]) / 4  # of a triangle

Tolerance = Callable[[Array], Array]
"""Gives, for (n, 3) points of the surface, the metres by which a hull may stand proud of each."""


class _Piece(NamedTuple):
    solid: Manifold
    excess: float  # the most that its hull stands proud, in tolerances
    cut: tuple[Array, float] | None  # the normal and the offset of the plane to cut it by


def convex_pieces(solid: Manifold, tolerance: Tolerance) -> list[Manifold]:
    """Return hulls that cover a solid. If `MOST_PIECES` are too few, they exceed the tolerance."""
    pieces = _pieces(solid, tolerance)
    for _ in range(4 * MOST_PIECES):
        worst = max(pieces, key=lambda piece: piece.excess)
        if worst.excess <= 1 or not worst.cut or len(pieces) >= 2 * MOST_PIECES:
            break
        pieces = [piece for piece in pieces if piece is not worst]
        for half in worst.solid.split_by_plane(*worst.cut):
            pieces += _pieces(half, tolerance)
    hulls = _merged([piece.solid.hull() for piece in pieces], tolerance)
    if len(hulls) > MOST_PIECES:
        return convex_pieces(solid, lambda points: 3 * tolerance(points))
    return hulls


def _pieces(solid: Manifold, tolerance: Tolerance) -> list[_Piece]:
    bodies = solid.simplify(_HAIR / 10).decompose()
    thick = [body for body in bodies if body.volume() > _FILM * body.surface_area()]
    return [_examine(body, tolerance) for body in thick]


def _faces(vertices: Array, triangles: Array) -> tuple[Array, Array]:
    """Return each triangle's unit normal, and twice its area."""
    a, b, c = vertices[triangles].swapaxes(0, 1)
    normals = np.cross(b - a, c - a)
    areas = np.linalg.norm(normals, axis=1)
    return normals / (areas[:, None] + 1e-30), areas


def _planes(hull: Manifold) -> Array:
    """Return a row of normal and offset for each face."""
    vertices, triangles = arrays_of(hull)
    normals, areas = _faces(vertices, triangles)
    offsets = np.einsum("ij,ij->i", normals, vertices[triangles[:, 0]])
    return np.column_stack([normals, offsets])[areas > 1e-11]  # A sliver's is mostly rounding.


def _depth(planes: Array, points: Array) -> Array:
    """Return how deep points lie inside a hull: less than zero outside it."""
    return (planes[:, 3] - points @ planes[:, :3].T).min(axis=1, initial=1.0)


def _examine(solid: Manifold, tolerance: Tolerance) -> _Piece:
    vertices, triangles = arrays_of(solid)
    normals, areas = _faces(vertices, triangles)
    ends = np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=2).reshape(-1, 2)
    twins = np.argsort(np.sort(ends, axis=1) @ [len(vertices), 1], kind="stable").reshape(-1, 2)
    start, end = vertices[ends[twins[:, 0]]].swapaxes(0, 1)
    left, right = normals[twins // 3].swapaxes(0, 1)
    along = (end - start) / (np.linalg.norm(end - start, axis=1, keepdims=True) + 1e-30)
    bends = np.einsum("ij,ij->i", np.cross(left, right), along)
    inner = np.flatnonzero((bends < -1e-3) & (areas[twins // 3].min(axis=1) > 1e-13))
    if len(inner) == 0:
        return _Piece(solid, 0.0, None)
    inner = inner[:: -(-len(inner) // _PROBES)]
    middles = (start + end)[inner] / 2
    centres = vertices[triangles[np.argsort(-areas)[:_PROBES]]].mean(axis=1)
    probes = np.vstack([middles, centres])
    excess = _depth(_planes(solid.hull()), probes) / tolerance(probes)

    # Floors and shoulders where the parts meet go first, or each wall would get a bit of them.
    allowed, at_edges = tolerance(middles), excess[: len(inner)]
    level = np.maximum(abs(left[inner, 2]), abs(right[inner, 2])) > _STRAIGHT
    step = level & (allowed < 2 * allowed.min()) & (at_edges > 1)
    chosen = np.argmax(at_edges * np.where(step, 1e6, 1 + (abs(along[inner, 2]) > _STRAIGHT)))
    sides = sorted((left[inner[chosen]], right[inner[chosen]]), key=lambda normal: abs(normal[2]))
    if level[chosen] and (step[chosen] or abs(sides[0][2]) < 1 - _STRAIGHT):
        normal = sides[1] if step[chosen] else sides[0]
        cut = (normal, float(normal @ middles[chosen]) + _HAIR)  # In the air, it leaves no film.
    else:
        normal = (sides[0] - sides[1]) / np.linalg.norm(sides[0] - sides[1])
        cut = (normal, float(normal @ middles[chosen]))
    return _Piece(solid, float(excess.max()), cut)


def _merged(hulls: list[Manifold], tolerance: Tolerance) -> list[Manifold]:
    """Join again the neighbours that a cut parted needlessly, on its way through."""
    left = dict(enumerate(hulls))
    boxes = {index: bounds(hull) for index, hull in left.items()}
    members = {index: [_planes(hull)] for index, hull in left.items()}
    for a, b in combinations(range(len(hulls)), 2):
        low, high = np.maximum(boxes[a][0], boxes[b][0]), np.minimum(boxes[a][1], boxes[b][1])
        if a not in left or b not in left or (low > high + _HAIR).any():
            continue
        both = Manifold.batch_hull([left[a], left[b]])
        vertices, triangles = arrays_of(both)
        points = (_SPOTS @ vertices[triangles]).reshape(-1, 3)
        inside = np.max([_depth(planes, points) for planes in members[a] + members[b]], axis=0)
        if (-inside <= tolerance(points)).all():
            left[a], boxes[a], members[a] = both, bounds(both), members[a] + members[b]
            del left[b]
    return list(left.values())
