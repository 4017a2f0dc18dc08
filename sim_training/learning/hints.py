"""What a copilot would do if it knew the true poses: centre and level the part, touching lightly.

Each hint takes the part's true (n, 3) offset from the mouth and its (n, 3) turn from fitting, and
returns the (n, 6) correction to ask for. All are in base axes.
"""

from copilot_core.arrays import Array, namespace
from copilot_core.geometry import displacement
from copilot_core.robot import Compliance
from sim_training.rig import Rig

ENTERED = 0.002  # m past the mouth
_TOUCH = 3.0  # N that a hint allows before that
_PRESS, _STEADY_PRESS = 8.0, 6.0  # and after
_FIRM = 1.5  # times its error by which the steady hint asks the part to move, against friction
_AHEAD = 0.5  # share by which it overshoots, since the residual is smoothed


def insistent(rig: Rig, gains: Compliance, offset: Array, turn: Array) -> Array:
    """Add to the correction until the error has gone; once the part is in, yield sideways to it."""
    xp, force = namespace(offset), rig.cell.truth.wrench[:, :3]
    entered = offset[:, 2:] < -ENTERED
    across = xp.where(entered, force[:, :2] / gains.stiffness, -2 * offset[:, :2])
    excess = xp.where(entered, force[:, 2:] - _PRESS, force[:, 2:] - _TOUCH)
    return rig.memory.residual + xp.concat([across, excess / gains.stiffness, -2 * turn], axis=1)


def steady(rig: Rig, gains: Compliance, offset: Array, turn: Array) -> Array:
    """Ask for the right pose, reckoned from where the tool is, so that nothing can wind up."""
    xp, entered = namespace(offset), offset[:, 2:] < -ENTERED
    across = xp.where(entered, offset[:, :2], _FIRM * offset[:, :2])
    press = xp.where(entered, _STEADY_PRESS, xp.full_like(offset[:, 2:], _TOUCH))
    error = xp.concat([across, press / gains.stiffness, _FIRM * turn], axis=1)
    goal = displacement(rig.command.pose, rig.cell.truth.tool) - error
    return goal + _AHEAD * (goal - rig.memory.residual)
