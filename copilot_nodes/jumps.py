"""Telling a hand's motion from a jump: a glitch of tracking, a new origin, or another frame."""

import math

from copilot_core.command import clamp_pose
from copilot_core.geometry import Pose
from copilot_core.robot import RobotProfile

_SLACK = (0.025, 0.25)  # m and rad, for noise and for messages that come in a bunch
_WIDEST_TURN = 1.0  # rad between two poses, however long apart, as `limits.jump` is in metres
_SLOWEST = 0.06  # s between the reports of the slowest device, which is 20 Hz with some jitter


def separation(first: Pose, second: Pose) -> tuple[float, float]:
    """Return the metres and radians between two poses."""
    cosine = abs(float(first.orientation[0] @ second.orientation[0]))
    metres = math.dist(first.position[0].tolist(), second.position[0].tolist())
    return metres, 2 * math.acos(min(cosine, 1.0))


class JumpDetector:
    """Chases a stream of poses at a hand's top speed. A pose that gets away from it has jumped.

    So a jump is found at any rate of messages, and also when a filter has spread it over several.
    """

    def __init__(self, robot: RobotProfile) -> None:
        self._limits, self._longest = robot.limits, robot.timeouts.operator / 2
        self._last: Pose | None = None
        self._chaser: Pose | None = None
        self._frame = ""
        self._seen_at = self._moved_at = -math.inf

    def check(self, pose: Pose, time: float, frame: str = "") -> str:
        """Take the next pose, of that time in seconds. Return how it has jumped, or nothing."""
        last, chaser, before, limits = self._last, self._chaser, self._frame, self._limits
        seconds = min(max(time - self._seen_at, 0.0), self._longest)
        self._last, self._chaser, self._frame, self._seen_at = pose, pose, frame, time
        if last is None or chaser is None:
            return ""
        if frame != before:
            return f"changed its frame from '{before}' to '{frame}'"
        step = separation(last, pose)
        if step[0] > 1e-9 or step[1] > 1e-6:
            # A slow device's pose is repeated until its next, so it had that long to get there.
            if (repeated := time - self._moved_at) < 2 * _SLOWEST:
                seconds = max(seconds, min(repeated, _SLOWEST))
            self._moved_at = time
        metres, radians = step if chaser is last else separation(chaser, pose)
        reach = (limits.hand_speed * seconds, limits.angular_hand_speed * seconds)
        if metres > reach[0] + _SLACK[0] or step[0] > limits.jump:
            return f"jumped by {1000 * metres:.0f} mm"
        if radians > reach[1] + _SLACK[1] or step[1] > _WIDEST_TURN:
            return f"jumped by {math.degrees(radians):.0f} degrees"
        if metres > reach[0] or radians > reach[1]:
            self._chaser = clamp_pose(pose, chaser, *reach)
        return ""
