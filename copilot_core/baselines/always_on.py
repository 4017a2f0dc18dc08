"""The published bounds on a correction: at any time, in any direction."""

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import POLICY_RATE, clip_offset
from copilot_core.policy_step import Memory, release

METRES, RADIANS = 0.03, 0.5
SCALE = np.repeat([METRES, RADIANS], 3)
_SPEEDS = (0.2, 1.5)  # m/s and rad/s, as fast as the shipped profiles let a correction move


def correct(memory: Memory, wanted: Array) -> Memory:
    """Move the residual to an (n, 6) value. Stale or jumping part poses still disengage it."""
    wanted = clip_offset(np.where(np.isfinite(wanted), wanted, 0.0), METRES, RADIANS)
    change = clip_offset(wanted - memory.residual, *(speed / POLICY_RATE for speed in _SPEEDS))
    residual = np.where(memory.failed_check > 0, release(memory.residual), memory.residual + change)
    return memory._replace(residual=residual)
