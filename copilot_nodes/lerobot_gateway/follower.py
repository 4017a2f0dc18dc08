"""LeRobot's actions as the steady motion of a device. Runs without ROS."""

import math

import numpy as np

from copilot_core.arrays import Array, norm
from copilot_core.command import OPEN_ABOVE, clamp_pose, without_residual
from copilot_core.errors import UserError
from copilot_core.geometry import Pose, displace
from copilot_core.inbox import Clock
from copilot_nodes.devices import ArmView

_SPEEDS = (0.25, 1.5)  # m/s and rad/s
_STICK = 0.08  # m/s at a full deflection
_LEAD = (0.03, 0.3)  # m and rad by which the command may lead the tool
_FARTHEST = 0.15  # m from the tool, beyond which an action is not followed
_LASTS = 0.25  # s for which an action is followed
_SETTLE = 0.1  # s at the tool after a press, in which the session ties the device to the arm
_LONGEST_STEP = 0.05  # s


class Follower:
    """Moves towards the newest action while the bridge follows, and otherwise rides on the tool."""

    def __init__(self, clock: Clock) -> None:
        self._clock, self._stepped_at, self._expires = clock, clock(), -math.inf
        self._starts = math.inf
        self._goal: Pose | None = None
        self._velocity = np.zeros((1, 6))
        self._pose: Pose | None = None
        self._grip: float | None = None
        self.trouble = ""

    def take_pose(self, action: Array) -> None:
        """Take x, y, z, qx, qy, qz, qw and the gripper, from 0 (closed) to 1 (open)."""
        turn = action[None, 3:7]
        if not np.isfinite(action).all() or norm(turn).item() < 0.5:
            raise UserError("an action holds NaN or no quaternion: check what sends it.")
        self._goal, self._grip = Pose(action[None, :3], turn / norm(turn)), float(action[7] > 0.5)
        self._expires = self._clock() + _LASTS

    def take_sticks(self, action: Array) -> None:
        """Take deflections along x, y and z, and the gripper: 0 closes, 1 stays and 2 opens."""
        if not np.isfinite(action).all():
            raise UserError("an action holds NaN: check what sends it.")
        self._goal, self._velocity[0, :3] = None, _STICK * np.clip(action[:3], -1, 1)
        self._grip = self._grip if action[3] == 1 else float(action[3] > 1)
        self._expires = self._clock() + _LASTS

    def step(self, arm: ArmView) -> tuple[Pose, float]:
        """Return the device's pose and its gripper."""
        now, self.trouble = self._clock(), ""
        seconds, self._stepped_at = min(now - self._stepped_at, _LONGEST_STEP), now
        if not arm.following or self._pose is None:
            self._pose, self._starts = arm.tool, now + _SETTLE
        elif self._starts <= now <= self._expires:
            goal = self._goal or displace(self._pose, self._velocity * seconds)
            if norm(goal.position - arm.tool.position).item() > _FARTHEST:
                self.trouble = f"the action is over {_FARTHEST} m from the tool, so the arm stays"
            else:
                moved = clamp_pose(goal, self._pose, *(speed * seconds for speed in _SPEEDS))
                self._pose = clamp_pose(moved, without_residual(arm.tool, arm.residual), *_LEAD)
        if self._grip is None:
            self._grip = float(arm.gripper > OPEN_ABOVE)
        return self._pose, self._grip
