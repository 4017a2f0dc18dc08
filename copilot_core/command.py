"""Commands, and the servo step that puts a correction on them."""

from typing import NamedTuple

from copilot_core.arrays import Array, clip_norm, namespace
from copilot_core.geometry import Pose, displace, displacement

POLICY_RATE = 15
"""Policy steps per second: also the rate of episodes, surrogates and pilots."""

CLOSED_BELOW = 0.5
"""A gripper command under this value asks for a grasp."""

OPEN_ABOVE = 0.9
"""Fingers that are measured any narrower than this may be holding something."""


class Command(NamedTuple):
    """What n robots are asked to do."""

    pose: Pose  # of the point between the fingertips
    gripper: Array  # (n, 1): 0 closed, 1 open


def blend(command: Command, residual: Array, gain: float = 1.0) -> Command:
    """Return the operator's command with the copilot's correction applied.

    Args:
        command: Where the operator wants n fingertips. Its gripper passes through untouched.
        residual: (n, 6) corrections in metres and radians, base axes, within their bounds.
        gain: 0 leaves the command as it is; 1 applies the whole correction.
    """
    return Command(displace(command.pose, gain * residual), command.gripper)


def ramp(start: Array, goal: Array, elapsed: float) -> Array:
    """Return the residual `elapsed` seconds after a policy step: it gets there by the next."""
    return start + (goal - start) * min(max(elapsed * POLICY_RATE, 0.0), 1.0)


def clip_offset(offset: Array, metres: float | Array, radians: float | Array) -> Array:
    """Return (n, 6) offsets with their translation and rotation each shortened to a bound."""
    parts = [clip_norm(offset[..., :3], metres), clip_norm(offset[..., 3:], radians)]
    return namespace(offset).concat(parts, axis=-1)


def clamp_pose(pose: Pose, anchor: Pose, metres: float, radians: float) -> Pose:
    """Return the pose nearest `pose` within a distance and an angle of `anchor`."""
    return displace(anchor, clip_offset(displacement(anchor, pose), metres, radians))


def without_residual(measured: Pose, residual: Array) -> Pose:
    """Return the operator's command that, once corrected, asks for the measured pose."""
    return displace(measured, -residual)


def integrate_rate(
    command: Pose, step: Array, measured: Pose, residual: Array, max_error: tuple[float, float]
) -> Pose:
    """Advance a rate device's command by an (n, 6) step, without winding up against contact.

    The command stays within `max_error` (metres, radians) of the measured pose less the applied
    residual. Around the measured pose itself, the residual would count twice.
    """
    return clamp_pose(displace(command, step), without_residual(measured, residual), *max_error)
