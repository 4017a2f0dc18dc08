"""What a diffusion policy sees and says. Training and driving both use this.

Lengths pass through asinh, which keeps millimetres apart without letting decimetres dominate.
A plan's first step is from the measured pose and the others from the step before, so that no error
builds up against a contact. No speed is sensed: a policy would learn only to go on as it was going.
"""

from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import Command
from copilot_core.files.config import Config
from copilot_core.geometry import Pose, displace, to_matrix
from copilot_core.policy.observation import heading_error

ACTION_SIZE = 7  # a step of the target, as a shift and a turn, and the gripper
_UNIT = np.repeat([0.001, 0.005], 3)  # m and rad below which a motion counts linearly
_LONGEST = np.arcsinh(60.0)  # of a step, in those units
_WRENCH_UNIT = np.repeat([2.0, 0.02], 3)
_NEAR = 0.003  # m


class Senses(Config):
    """What a policy is given, besides the robot's pose and its gripper."""

    parts: bool  # their poses; a policy without them gets the fingertips' height instead
    force: bool
    symmetry: int = 0  # the headings in which the part fits; 0 if any will do
    cameras: tuple[str, ...] = ()
    true_poses: bool = False  # for a stand-in for a person, whose eyes have no estimator's bias
    image_size: tuple[int, int] = (0, 0)  # width and height


class Moment(NamedTuple):
    """n robots at one control step. What a policy does not sense may be None."""

    tool: Pose
    opening: Array  # (n, 1), as measured
    gripper: Array  # (n, 1), as last commanded
    wrench: Array | None
    fixed: Pose | None
    held: Pose | None


def to_state(now: Moment, senses: Senses) -> Array:
    """Return the network's input, a row for each robot."""
    axes, here = to_matrix(now.tool.orientation), now.tool.position
    columns = [axes[..., 0], axes[..., 2], now.opening, now.gripper]
    if senses.force:
        assert now.wrench is not None
        columns.append(np.arcsinh(now.wrench / _WRENCH_UNIT))
    if not senses.parts:
        return np.hstack([*columns, here[:, 2:]])  # With its whole place, it would not look.
    assert now.fixed and now.held
    fixed, held = now.fixed.position, now.held.position
    gaps = np.hstack([here - held, held - fixed])
    fixed_axes, held_axes = to_matrix(now.fixed.orientation), to_matrix(now.held.orientation)
    heading = heading_error(fixed_axes, held_axes, senses.symmetry)
    return np.hstack([*columns, gaps, np.arcsinh(gaps / _NEAR), held_axes[..., 2], heading])


def to_action(step: Array, gripper: Array) -> Array:
    """Return (..., 6) steps of the target and (..., 1) gripper commands as actions in [-1, 1]."""
    squeezed = np.arcsinh(step / _UNIT) / _LONGEST
    return np.clip(np.concatenate([squeezed, 2 * gripper - 1], axis=-1), -1, 1)


def after(pose: Pose, action: Array) -> Command:
    """Return the command that an (n, 7) action leads to from `pose`. Fingers open or close."""
    step = np.sinh(action[:, :6] * _LONGEST) * _UNIT
    return Command(displace(pose, step), (action[:, 6:] > 0).astype(float))
