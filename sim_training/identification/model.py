"""The floating gripper's equation of motion, for many guesses at once.

The search tries thousands of replays, which MuJoCo would take minutes over. Each axis here is a
mass on a spring and damper with dry friction, stepped as MuJoCo steps it. Whatever touched the
tool enters as the recorded wrench, so a replay needs no model of the parts.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from copilot_core.arrays import Array
from copilot_core.geometry import as_pose, displacement
from copilot_core.robot.dynamics import Dynamics
from copilot_data.episodes.motion import RATE, Motion
from sim_training.world.actuation import GRAVITY

KEYS = (
    *("stiffness", "angular_stiffness", "damping", "angular_damping"),
    *("friction", "angular_friction", "mass", "payload", "delay"),
)
_DT = 1 / RATE
_HAND_INERTIA = 0.01  # kg m^2, of the floating gripper
_UP = np.array([0.0, 0, 1, 0, 0, 0])
_SMOOTHING = 4  # steps, a standard deviation
_STICKING = 1e-4  # m or rad of travel over which dry friction builds up


class Track(NamedTuple):
    """A motion along six axes, the turns summed step by step. Time is the first index."""

    target: Array  # (steps, ..., 6)
    tool: Array
    wrench: Array


def to_track(motion: Motion) -> Track:
    """Return a motion from where it starts."""
    tool = as_pose(motion.tool)
    steps = displacement(as_pose(motion.tool[:-1]), as_pose(motion.tool[1:]))
    path = np.vstack([np.zeros(6), np.cumsum(steps, axis=0)])
    wrench = np.zeros_like(path) if motion.wrench is None else motion.wrench
    return Track(path + displacement(tool, as_pose(motion.command)), path, wrench)


def as_guess(dynamics: Dynamics) -> Array:
    """Return the values of `KEYS`."""
    return np.array([getattr(dynamics, key) for key in KEYS])


def _axes(guesses: Array) -> tuple[Array, ...]:
    """Return stiffness, damping, friction, mass and weight, each (guesses, 1, 6)."""
    stiffness, damping, friction = np.split(np.repeat(guesses[:, None, :6], 3, axis=2), 3, axis=2)
    mass = np.where(np.arange(6) < 3, guesses[:, None, 6:7], _HAND_INERTIA)
    return stiffness, damping, friction, mass, -GRAVITY * guesses[:, None, 7:8] * _UP


def _delayed(target: Array, seconds: Array) -> Array:
    """Return (steps, guesses, windows, 6) targets."""
    when = np.maximum(np.arange(len(target))[:, None] - seconds * RATE, 0)
    before = when.astype(int)
    older, newer = target[before], target[np.minimum(before + 1, len(target) - 1)]
    return older + (when - before)[..., None, None] * (newer - older)


def predict_motion(track: Track, guesses: Array) -> Array:
    """Return where the tool goes, (steps, guesses, windows, 6), given targets and wrenches.

    Args:
        track: Of shape (steps, windows, 6).
        guesses: Rows of the values of `KEYS`, then the mass and the damping that a push meets,
            along and about. A controller can hide an arm's inertia from commands but not from
            contact, and a wrench is often filtered. Without these, both would pass for less delay.
    """
    stiffness, damping, friction, mass, weight = _axes(guesses)
    pushes = stiffness * _delayed(track.target, guesses[:, 8]) + weight
    inertia, drag = np.split(np.repeat(guesses[:, None, len(KEYS) :], 3, axis=2), 2, axis=2)
    bent, bending = track.wrench[0] / stiffness, np.zeros_like(pushes[0])
    kept, giving = inertia / _DT, 1 / (inertia / _DT + drag + _DT * stiffness)
    path, position = np.empty_like(pushes), track.tool[0] + np.zeros_like(weight)
    speed = (track.tool[1] - track.tool[0]) * RATE
    carried, yielding = mass / _DT, 1 / (mass / _DT + damping + _DT * stiffness)
    for step, (push, wrench) in enumerate(zip(pushes, track.wrench, strict=True)):
        path[step], before = position, bending
        bending = giving * (wrench - stiffness * bent + kept * before)
        # The push that bends the light mass as the wrench bends the heavy one.
        push = push + bending / yielding - carried * before + stiffness * bent
        bent = bent + _DT * bending
        force = push - stiffness * position + carried * speed
        speed = yielding * (force - np.minimum(np.maximum(force, -friction), friction))
        position = position + _DT * speed
    return path


def predict_wrench(track: Track, dynamics: Dynamics) -> Array:
    """Return the (steps, 6) wrench that makes the tool move as recorded, given its targets."""
    stiffness, damping, friction, mass, weight = (a[0] for a in _axes(as_guess(dynamics)[None]))
    target = _delayed(track.target[:, None], np.array([dynamics.delay]))[:, 0, 0]
    speed = np.gradient(track.tool, _DT, axis=0)
    sliding = np.zeros_like(speed)
    for step, moved in enumerate(np.diff(track.tool, axis=0) / _STICKING):
        sliding[step + 1] = np.clip(sliding[step] + moved, -1, 1)
    resisting = mass * np.gradient(speed, _DT, axis=0) + damping * speed + friction * sliding
    return smoothed(resisting - stiffness * (target - track.tool) - weight)


def smoothed(rows: Array) -> Array:
    """Return rows without what is quicker than about 5 Hz."""
    return gaussian_filter1d(rows, _SMOOTHING, axis=0, mode="nearest")
