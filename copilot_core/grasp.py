"""How a part sits between two fingers."""

import numpy as np

from copilot_core.geometry import Pose, cross, relative, to_matrix, turn

UPRIGHT = np.array([0.0, 0.0, 0.0, 1.0])


def in_hand(tool: Pose, part: Pose, axis: str = "y") -> Pose:
    """Return n parts in the tool's frame, once fingers have closed on them.

    Fingers that close along the tool's x or y push a part's axis into the plane midway between
    them, wherever it was thought to be. With any other `axis`, the part stays as it is.
    """
    local = relative(tool, part)
    if axis not in ("x", "y"):
        return local
    keep = np.arange(3) != "xy".index(axis)
    along = to_matrix(local.orientation)[..., 2]
    return Pose(local.position * keep, turn(local.orientation, cross(along, along * keep)))
