"""What a copilot would do if it knew the true poses: centre and level the part, touching lightly.

Each hint takes the part's true (n, 3) offset from the mouth and its tilt, and returns the (n, 6)
correction to ask for. All are in base axes.
"""

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import displacement
from copilot_core.robot import Compliance
from sim_training.rig import Rig

ENTERED = 0.002  # m past the mouth
_TOUCH = 3.0  # N that a hint allows before that
_PRESS, _STEADY_PRESS = 8.0, 6.0  # and after
_FIRM = 1.5  # times its error by which the steady hint asks the part to move, against friction
_AHEAD = 0.5  # share by which it overshoots, since the residual is smoothed


def insistent(rig: Rig, gains: Compliance, offset: Array, tilt: Array) -> Array:
    """Add to the correction until the error has gone; once the part is in, yield sideways to it."""
    residual, spring = rig.memory.residual, rig.cell.truth.wrench[:, :3] / gains.stiffness
    entered = offset[:, 2:] < -ENTERED
    shift = residual[:, :3] + np.where(entered, spring, -2 * offset)
    touch = np.where(entered[:, 0], _PRESS, _TOUCH) / gains.stiffness
    shift[:, 2] = residual[:, 2] + spring[:, 2] - touch
    return np.hstack([shift, residual[:, 3:] - 2 * tilt])


def steady(rig: Rig, gains: Compliance, offset: Array, tilt: Array) -> Array:
    """Ask for the right pose, reckoned from where the tool is, so that nothing can wind up."""
    entered = offset[:, 2:] < -ENTERED
    press = np.where(entered, _STEADY_PRESS, _TOUCH) / gains.stiffness
    error = np.hstack([np.where(entered, 1, _FIRM) * offset[:, :2], press, _FIRM * tilt])
    goal = displacement(rig.command.pose, rig.cell.truth.tool) - error
    return goal + _AHEAD * (goal - rig.memory.residual)
