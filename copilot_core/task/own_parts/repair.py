"""What a mesh from CAD needs before it is a solid of handy size."""

import numpy as np
from manifold3d import Manifold
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from copilot_core.arrays import Array

_FEW = 200  # open edges
_PATCHES = 0.1  # of the surface, at most
_KEPT = 20_000  # triangles
_TOLERANCES = (1e-6, 3e-6, 1e-5, 3e-5, 1e-4)  # m by which thinning may move the surface


def open_edges(faces: Array) -> Array:
    """Return the (n, 2) edges that have a triangle on one side only, as it runs along them."""
    edges = np.stack([faces, np.roll(faces, -1, axis=1)], axis=2).reshape(-1, 2)
    keys = np.sort(edges, axis=1) @ [faces.max() + 1, 1]
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    return edges[first[counts % 2 == 1]]


def patched(vertices: Array, faces: Array, rim: Array) -> tuple[Array, Array] | None:
    """Return the mesh with a fan of triangles in each hole; None if much of it is missing."""
    if len(rim) > _FEW:
        return None
    links = coo_array((np.ones(len(rim)), tuple(rim.T)), shape=(len(vertices),) * 2)
    _, hole = np.unique(connected_components(links)[1][rim[:, 0]], return_inverse=True)
    centres = [vertices[rim[hole == each, 0]].mean(axis=0) for each in range(hole.max() + 1)]
    fans = np.column_stack([rim[:, ::-1], len(vertices) + hole])
    vertices = np.vstack([vertices, centres])
    if _area(vertices, fans) > _PATCHES * _area(vertices, faces):
        return None
    return vertices, np.vstack([faces, fans])


def thinned(solid: Manifold) -> Manifold:
    """Return the solid with few enough triangles, and its surface moved as little as that takes."""
    thin = solid
    for tolerance in _TOLERANCES:
        if thin.num_tri() > _KEPT:
            thin = thin.simplify(tolerance)
    return thin


def _area(vertices: Array, faces: Array) -> float:
    a, b, c = vertices[faces].swapaxes(0, 1)
    return float(np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2)
