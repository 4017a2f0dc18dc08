"""The robots that training draws: an arm with other gains, or a floating gripper as any arm."""

from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.robot import RobotProfile
from copilot_core.robot.dynamics import HAND_MASS
from copilot_core.robot.shaping import FeedForward, for_gains

_HAND = np.array([HAND_MASS, 0.01])  # kg and kg m^2
_HEAVIEST = np.array([14.0, 0.5])  # beyond that
_DEAD_BAND = np.array([1.5, 0.12])  # N and N m at most
_LIGHT = 0.3  # share of the trials with the bare hand
_STIFFNESS = 2.0  # the most factor, either way, on the profile's
_ANGULAR_STIFFNESS = (8.0, 80.0)  # N m/rad that are covered anyway, since labs differ most in it
_DAMPING_RATIO = (0.7, 1.6)
_LAG = 0.063  # s, of a shaped target's path
UNSHAPED = for_gains(_LAG, np.ones(2), np.full(2, _LAG), np.full(2, _LAG**2 / 4))


class Arms(NamedTuple):
    """One arm per trial."""

    stiffness: Array  # (n, 2) factors on the profile's: along the axes, and about them
    damping: Array
    inertia: Array  # (n, 6), beyond the hand's own
    dead_band: Array  # (n, 6)
    feed_forward: FeedForward


def _ends(robot: RobotProfile) -> tuple[Array, Array]:
    nominal = np.array([robot.measured.stiffness, robot.measured.angular_stiffness])
    low, high = _ANGULAR_STIFFNESS
    return np.minimum(nominal / _STIFFNESS, [np.inf, low]), np.maximum(
        nominal * _STIFFNESS, [0, high]
    )


def gain_ranges(robot: RobotProfile) -> dict[str, tuple[float, float]]:
    """Return the least and the most of each gain that `draw_arms` gives."""
    stiffness, mass = np.array(_ends(robot)), np.array([_HAND, _HAND + _HEAVIEST])
    damping = 2 * np.array(_DAMPING_RATIO)[:, None] * np.sqrt(stiffness * mass)
    names = ("stiffness", "angular_stiffness", "damping", "angular_damping")
    ends = np.hstack([stiffness, damping]).T.round(2).tolist()
    return {name: (low, high) for name, (low, high) in zip(names, ends, strict=True)}


def draw_arms(robot: RobotProfile, n: int, rng: np.random.Generator) -> Arms:
    """Return n arms whose gains lie around a profile's."""
    gains, real = robot.measured, rng.random((n, 1)) > _LIGHT
    nominal, (softest, stiffest) = (
        np.array([gains.stiffness, gains.angular_stiffness]),
        _ends(robot),
    )
    stiffness = softest * (stiffest / softest) ** rng.random((n, 2))
    added = real * _HEAVIEST * rng.uniform(0.15, 1, (n, 2))
    mass = _HAND + added
    damping = 2 * rng.uniform(*_DAMPING_RATIO, (n, 2)) * np.sqrt(stiffness * mass)
    if robot.arm:  # It has its own inertia, and gains that suit it.
        stiffness = nominal * _STIFFNESS ** rng.uniform(-1, 1, (n, 2))
        damping = [gains.damping, gains.angular_damping] * np.sqrt(stiffness / nominal)
        mass = np.full((n, 2), robot.moved_mass * 1.25)
    known = mass * rng.uniform(0.5, 1.1, (n, 1)) * [1, 0]
    return Arms(
        stiffness / nominal,
        damping / [gains.damping, gains.angular_damping],
        np.repeat(added, 3, axis=1) * rng.uniform(0.7, 1.3, (n, 6)),
        np.repeat(real * _DEAD_BAND * rng.random((n, 2)) ** 2, 3, axis=1),
        for_gains(_LAG, stiffness, damping, known),
    )
