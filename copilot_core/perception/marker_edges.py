"""A marker's corners, as the crossings of its four edges.

Blur rounds a corner inward, so OpenCV's corners make a marker seem smaller and farther. It leaves
an edge where it is. OpenCV's AprilTag refinement knows that too, and takes ten times as long.
"""

from collections.abc import Callable

import numpy as np

from copilot_core.arrays import Array

_ALONG = np.linspace(0.15, 0.85, 12)  # shares of a side
_ACROSS = np.linspace(-1, 1, 9)  # from the middle of the black border to that of the white margin
_CONTRAST = 0.75  # share of the usual, below which something covers an edge
_ROUGH = 0.1  # of that reach: points that stray farther from their line, on average, are no edge


def sharpen(
    grey: Array, corners: Array, cells: int, straighten: Callable[[Array], Array]
) -> Array | None:
    """Return a marker's (4, 2) corners without distortion; None if an edge is partly hidden.

    Args:
        grey: The picture.
        corners: (4, 2), clockwise, to within a pixel or so.
        cells: How many the marker has along a side.
        straighten: Takes the lens's distortion out of (n, 2) pixels.
    """
    from scipy.ndimage import map_coordinates

    sides = np.roll(corners, -1, axis=0) - corners
    outward = sides[:, ::-1] * [1, -1] / np.linalg.norm(sides, axis=1, keepdims=True)
    reach = ((corners - corners.mean(axis=0)) * outward).sum(axis=1) / cells
    step = (reach[:, None] * outward)[:, None]
    points = corners[:, None] + _ALONG[:, None] * sides[:, None]
    for _ in range(2):
        samples = points[:, :, None] + _ACROSS[:, None] * step[:, :, None]
        shades = map_coordinates(grey, samples.T[::-1], float, order=1, mode="nearest").T
        contrast = shades[..., -1] - shades[..., 0]
        light = (shades[..., 1:] + shades[..., :-1]).mean(axis=2) / 2 - shades[..., 0]
        points = points + np.clip(1 - 2 * light / np.maximum(contrast, 1), -1, 1)[..., None] * step

    clear = contrast > _CONTRAST * np.median(contrast)
    if clear.sum(axis=1).min() < 2 * len(_ALONG) / 3:
        return None
    normals, distances = np.empty((4, 2)), np.empty(4)
    for side, edge in enumerate(straighten(points.reshape(-1, 2)).reshape(points.shape)):
        seen = edge[clear[side]]
        middle = seen.mean(axis=0)
        normals[side] = normal = np.linalg.svd(seen - middle, full_matrices=False)[2][1]
        distances[side] = normal @ middle
        if np.std((seen - middle) @ normal) > _ROUGH * reach[side]:
            return None
    pairs = np.c_[np.roll(np.arange(4), 1), np.arange(4)]
    return np.linalg.solve(normals[pairs], distances[pairs][..., None])[..., 0]
