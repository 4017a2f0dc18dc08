"""Numbers that can be read in two ways, where neither the header nor the user says which.

Each check returns a clause that says what it saw, or nothing.
"""

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import to_matrix, turn_between

_LONGEST_LEVER = 1.0  # m from a wrist to the contact
_SLIGHT_TORQUE = 1.0  # N m that an untared sensor may show with no force
_SLIGHT_TURN = 1.0  # rad. Hardly a hand holds a tool within one degree.
_BRISK_TURN = 1.5  # rad/s
_DOWN = np.cos(np.radians([20, 60]))  # of a tool that points down: usually, and always
_SMALL_STEP = 0.005  # m


def maybe_degrees(stamps: Array, angles: Array, rotations: Array) -> str:
    """Say if (n, 3) angles may be degrees. `rotations` are what they give as radians."""
    whole = np.isfinite(angles).all(axis=1)
    stamps, angles, rotations = stamps[whole], angles[whole], rotations[whole]
    if (most := np.abs(angles).max(initial=0)) > 2 * np.pi + 0.01:
        return f"reach {most:.4g}, so they look like degrees"
    if not (later := np.diff(stamps) != 0).any():
        return ""
    down = -to_matrix(rotations)[:, 2, 2]
    wraps = (np.abs(np.abs(np.diff(angles, axis=0)) - 2 * np.pi) < 0.2).any()
    if wraps or (np.median(down) > _DOWN[0] and down.min() > _DOWN[1]):
        return ""  # Only radians would keep so close to pi.
    turns = np.linalg.norm(turn_between(rotations[:-1], rotations[1:]), axis=1)
    speeds = turns[later] / np.abs(np.diff(stamps)[later]) * 1e9
    if most > _SLIGHT_TURN or np.quantile(speeds, 0.9) > _BRISK_TURN:
        return f"reach {most:.3g}, which may be degrees or radians"
    return ""


def maybe_newton_millimetres(wrench: Array) -> str:
    """Say if the torques of (n, 6) rows need a longer lever than a tool has."""
    halves = np.split(np.nan_to_num(wrench, posinf=0, neginf=0), 2, axis=1)
    force, torque = (np.linalg.norm(half, axis=1).max() for half in halves)
    if torque > max(_SLIGHT_TORQUE, _LONGEST_LEVER * force):
        return f"reach {torque:.4g} beside a force of {force:.3g} N, so they look like N mm"
    return ""


def maybe_increments(positions: Array, robot: Array | None) -> str:
    """Say if (n, 3) positions may be steps. `robot` has the positions that they command."""
    whole = np.isfinite(positions if robot is None else positions + robot).all(axis=1)
    if whole.sum() < 3 or not np.ptp(positions := positions[whole], axis=0).any():
        return ""
    if (farthest := np.linalg.norm(positions, axis=1).max()) < _SMALL_STEP:
        return f"stay within {1000 * farthest:.2g} mm of the origin, as increments do"
    if robot is not None:
        robot = robot[whole]
        as_steps = _likeness(positions.cumsum(axis=0), robot)
        if as_steps > 0.9 and 1 - as_steps < (1 - _likeness(positions, robot)) / 4:
            return "fit the robot's path only when they are added up, as increments do"
    return ""


def _likeness(path: Array, other: Array) -> float:
    """Return the correlation of two paths, whatever their origins and scales."""
    path, other = path - path.mean(axis=0), other - other.mean(axis=0)
    return float((path * other).sum() / (np.linalg.norm(path) * np.linalg.norm(other) or 1))
