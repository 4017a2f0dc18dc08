"""How a part sits between two fingers."""

import numpy as np

from copilot_core.geometry import Pose, relative

PAD = 0.008  # m from the fingertips' point to the edges of their pads
FINGER = 0.013  # m thick
UPRIGHT = np.array([0.0, 0.0, 0.0, 1.0])


def in_hand(tool: Pose, part: Pose, axis: str = "y") -> Pose:
    """Return n parts in the tool's frame, once fingers have closed on them.

    Fingers that close along the tool's x or y push a part midway between them, wherever it was
    thought to be. With any other `axis`, it stays there. Its tilt is left alone: a broad part
    keeps standing upright on the table, however the fingers lean.
    """
    position, orientation = relative(tool, part)
    return Pose(position * [name != axis for name in "xyz"], orientation)
