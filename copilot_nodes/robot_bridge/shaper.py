"""A profile's target shaping, kept within its limits."""

import numpy as np

from copilot_core.command import clamp_pose
from copilot_core.geometry import Pose, as_pose
from copilot_core.robot import RobotProfile
from copilot_core.robot.shaping import Path, feed_forward, shape


class Shaper:
    """Gives what to send the robot for each target of one press, which begins at `start`."""

    def __init__(self, profile: RobotProfile, start: Pose) -> None:
        self._profile, self._gains = profile, feed_forward(profile)
        self._path = Path(np.hstack(start), np.zeros((1, 7)))

    def advance(self, target: Pose, tool: Pose, dt: float) -> Pose:
        """Return the pose to send, `dt` seconds after the last. Without `shaping`, the target."""
        if self._gains is None:
            return target
        self._path, ahead = shape(self._path, np.hstack(target), self._gains, dt)
        # A target outside the workspace is being led back, and must not be made to jump there.
        low = np.minimum(self._profile.limits.workspace_low, target.position)
        high = np.maximum(self._profile.limits.workspace_high, target.position)
        inside = as_pose(ahead)._replace(position=ahead[:, :3].clip(low, high))
        return clamp_pose(inside, tool, *self._profile.max_tracking_error)
