"""Target shaping: a feed-forward for controllers that take nothing but a pose.

A damped spring leaves an arm behind a moving target, by its damping over its stiffness. That is
0.15 s or more at gains that keep a heavy arm from swinging, and people jam parts with such a lag.
So the target is sent ahead of a smooth path, by as much as it takes to pull the arm along it.

Poses here are rows of seven, a position and a quaternion, and each number is filtered alone.
That is exact for the position, and near enough for turns as small as a lag leaves.
"""

from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array, clip_norm, namespace, norm
from copilot_core.geometry import same_side
from copilot_core.robot import RobotProfile

_FARTHEST = (0.03, 0.3)  # m and rad by which a target may be ahead of the path


class Path(NamedTuple):
    """Where n untouched fingertips should be: (n, 7) each."""

    pose: Array
    velocity: Array


class FeedForward(NamedTuple):
    """Each is (7,) for all robots, or (n, 7)."""

    lag: Array  # s by which the path follows its goal
    per_speed: Array  # s: the controller's damping over its stiffness
    per_acceleration: Array  # s^2: the moved mass over that stiffness


def for_gains(lag: float, stiffness: Array, damping: Array, mass: Array) -> FeedForward:
    """Return the feed-forward for (..., 2) gains and masses: along the axes, and about them."""
    pairs = (np.full_like(stiffness, lag), damping / stiffness, mass / stiffness)
    return FeedForward(*np.repeat(pairs, [3, 4], axis=-1))


def feed_forward(robot: RobotProfile) -> FeedForward | None:
    """Return a profile's feed-forward, if it has `shaping`."""
    if not (shaping := robot.shaping):
        return None
    gains = robot.compliance
    stiffness = np.array([gains.stiffness, gains.angular_stiffness], float)
    damping = np.array([gains.damping, gains.angular_damping])
    return for_gains(shaping.lag, stiffness, damping, np.array([shaping.mass, 0.0]))


def follow(path: Path, goal: Array, gains: FeedForward, dt: float) -> tuple[Path, Array]:
    """Return the path `dt` seconds on, and its acceleration. `goal` is on the path's side.

    The path is critically damped, so it never passes its goal, and it is stable for any `dt`.
    """
    rate = 2 / gains.lag
    pull = rate**2 * (goal - path.pose - dt * path.velocity) - 2 * rate * path.velocity
    acceleration = pull / (1 + rate * dt) ** 2
    velocity = path.velocity + dt * acceleration
    return Path(path.pose + dt * velocity, velocity), acceleration


def lead(path: Path, acceleration: Array, gains: FeedForward) -> Array:
    """Return the (..., 7) poses that pull an arm along a path."""
    ahead = gains.per_speed * path.velocity + gains.per_acceleration * acceleration
    position = path.pose[..., :3] + clip_norm(ahead[..., :3], _FARTHEST[0])
    orientation = path.pose[..., 3:] + clip_norm(ahead[..., 3:], _FARTHEST[1] / 2)
    return namespace(ahead).concat([position, orientation / norm(orientation)], axis=-1)


def on_side_of(goal: Array, pose: Array) -> Array:
    """Return (..., 7) goals whose quaternions have the sign that lies nearer `pose`."""
    parts = [goal[..., :3], same_side(goal[..., 3:], pose[..., 3:])]
    return namespace(goal).concat(parts, axis=-1)


def shape(path: Path, goal: Array, gains: FeedForward, dt: float) -> tuple[Path, Array]:
    """Return the path `dt` seconds on, and the (n, 7) pose to send the controller."""
    path, acceleration = follow(path, on_side_of(goal, path.pose), gains, dt)
    return path, lead(path, acceleration, gains)
