"""The ways that the bridge leads the arm by itself: home, and to a new starting pose."""

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import clamp_pose
from copilot_core.geometry import Pose, displace, displacement
from copilot_core.robot import RobotProfile

_SLOW = 0.25  # share of the speed limits
_THERE = 0.002  # m and rad
_SETTLE = 1.0  # s after which an arm that friction holds a little short has arrived too


class Route:
    """Straight lines through poses. `name` ends the sentence "hold the deadman to go ..."."""

    def __init__(self, name: str, stops: list[Pose], profile: RobotProfile) -> None:
        low, high = profile.limits.workspace_low, profile.limits.workspace_high
        self.name, self._limits, self._waited = name, profile.limits, 0.0
        self._stops = [stop._replace(position=stop.position.clip(low, high)) for stop in stops]

    def advance(self, target: Pose, measured: Pose, dt: float) -> Pose | None:
        """Return where the target should be `dt` seconds on, or None once the arm has arrived."""
        limits, stop = self._limits, self._stops[0]
        if np.abs(displacement(target, stop)).max() < _THERE:
            self._waited += dt
        error = displacement(measured, stop)
        away, turned = np.linalg.norm(error.reshape(2, 3), axis=1)
        near = away < limits.engage_within and turned < limits.angular_engage_within
        if np.abs(error).max() < _THERE or (near and self._waited > _SETTLE):
            self._stops, self._waited = self._stops[1:], 0.0
            return target if self._stops else None
        return clamp_pose(
            stop, target, _SLOW * limits.speed * dt, _SLOW * limits.angular_speed * dt
        )


def home_pose(profile: RobotProfile) -> Pose:
    """Return the profile's home, as a batch of one."""
    rotation = np.array([profile.home_orientation])
    return Pose(np.array([profile.home_position]), rotation / np.linalg.norm(rotation))


def route_home(profile: RobotProfile) -> Route:
    """Return the straight line home."""
    return Route("home", [home_pose(profile)], profile)


def route_to_start(profile: RobotProfile, tool: Pose, rng: np.random.Generator) -> Route:
    """Return a way straight up, clear of the parts, and then to a random pose around home."""
    reset = profile.reset
    spread: Array = np.repeat([reset.spread, reset.angular_spread], 3)
    start = displace(home_pose(profile), rng.uniform(-spread, spread)[None])
    above = tool.position.copy()
    above[0, 2] = max(above[0, 2] + reset.rise, start.position[0, 2])
    return Route("to a new start", [tool._replace(position=above), start], profile)
