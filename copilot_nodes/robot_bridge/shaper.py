"""A profile's target shaping, kept within its limits."""

import numpy as np

from copilot_core.command import clamp_pose
from copilot_core.geometry import Pose, as_pose
from copilot_core.one_robot import POSE
from copilot_core.robot import RobotProfile
from copilot_core.robot.shaping import Path, feed_forward, shape
from copilot_core.tracing import traced


class Shaper:
    """Gives what to send the robot for each target."""

    def __init__(self, profile: RobotProfile) -> None:
        self._profile, self._gains = profile, feed_forward(profile)
        self.rest(POSE)
        self._next = traced(self._shaped, self._path, POSE, POSE, 1.0)

    def rest(self, start: Pose) -> None:
        """Begin a press."""
        self._path = Path(np.hstack(start), np.zeros((1, 7)))

    def advance(self, target: Pose, tool: Pose, dt: float) -> Pose:
        """Return the pose to send, `dt` seconds after the last. Without `shaping`, the target."""
        self._path, pose = self._next(self._path, target, tool, dt)
        return pose

    def _shaped(self, path: Path, target: Pose, tool: Pose, dt: float) -> tuple[Path, Pose]:
        if self._gains is None:
            return path, target
        path, ahead = shape(path, np.hstack(target), self._gains, dt)
        # A target outside the workspace is being led back, and must not be made to jump there.
        low = np.minimum(self._profile.limits.workspace_low, target.position)
        high = np.maximum(self._profile.limits.workspace_high, target.position)
        inside = as_pose(ahead)._replace(position=np.minimum(np.maximum(ahead[:, :3], low), high))
        return path, clamp_pose(inside, tool, *self._profile.max_tracking_error)
