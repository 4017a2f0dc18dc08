"""What the bridge makes of a robot's state: whether to trust it, and which targets it allows."""

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import Pose
from copilot_core.inbox import Clock
from copilot_core.one_robot import POSE, SIX, clamp_pose, displacement
from copilot_core.robot import RobotProfile
from copilot_core.robot.limits import limit
from copilot_core.robot.slowdown import Slowdown
from copilot_core.tracing import traced
from copilot_nodes.jumps import separation
from copilot_nodes.robots import RobotState

STALE = "the robot's state is stale"
_SETTLING = (0.002, 0.02)  # m and rad
_SLACK = 1.05  # of the largest tracking error, which a moving arm exceeds a little


class Governor:
    """The limits of one profile. `slowed` says why the last target was held back, if it was."""

    def __init__(self, profile: RobotProfile, clock: Clock) -> None:
        self._profile, self._clock = profile, clock
        self._slowing = Slowdown(profile) if profile.arm else None
        self.slowed = ""

        def allowed(wanted: Pose, previous: Pose, tool: Pose, wrench: Array, dt: float) -> Pose:
            return limit(wanted, previous, tool, wrench, profile, dt)

        self._limit = traced(allowed, POSE, POSE, POSE, SIX, 1.0)

    def unreadable(self, state: RobotState) -> str:
        """Return why a state says nothing of where the arm is, or nothing."""
        if self._clock() - state.time > self._profile.timeouts.robot:
            cause = ", as after a reflex, the stop button or a lost connection" * self._profile.real
            return STALE + cause
        joints = [] if state.angles is None else [state.angles]
        if not np.isfinite(np.hstack([*state.tool, state.wrench, state.gripper, *joints])).all():
            return "the robot's state holds NaN"
        return ""

    def fault_in(self, state: RobotState) -> str:
        """Return why the arm must not move, or nothing."""
        if state.blind and self._profile.controller == "admittance":
            rigid = "the robot gives no wrench, and without one its controller is rigid"
            return state.fault or self.unreadable(state) or rigid
        return state.fault or self.unreadable(state)

    def allow(self, wanted: Pose, previous: Pose, state: RobotState, dt: float) -> Pose:
        """Return the target to send for `wanted`, `dt` seconds after `previous`."""
        profile, self.slowed = self._profile, ""
        target = self._limit(wanted, previous, state.tool, state.wrench, dt)
        if self._slowing and state.angles is not None:
            share, cause = self._slowing.share(state.angles, displacement(previous, target))
            # A target that has been left too far from the arm comes back at full speed.
            if share < 1 and not self._too_far(previous, state.tool, _SLACK):
                speeds = profile.limits.speed, profile.limits.angular_speed
                self.slowed = cause
                return clamp_pose(target, previous, *(share * dt * speed for speed in speeds))
        return target

    def yielded(self, target: Pose, before: RobotState, state: RobotState) -> Pose | None:
        """Return a new target for an arm that holds, if it has been moved far from the old.

        Pushed, it gives way at the force limit. Found somewhere new, it stays there. One that has
        only sagged or settled keeps its target, or each stall of the computer would let it creep.
        """
        metres, radians = separation(before.tool, state.tool)
        unseen = state.time - before.time > self._profile.timeouts.robot
        moved = metres > _SETTLING[0] or radians > _SETTLING[1]
        # Where the wrench is fed, the watchdog has by then made the arm's own pose its target.
        stilled = bool((topics := self._profile.ros2) and topics.wrench_feed)
        if metres > self._profile.limits.engage_within or (unseen and (moved or stilled)):
            return state.tool
        if self._too_far(target, state.tool):
            return clamp_pose(target, state.tool, *self._profile.max_tracking_error)
        return None

    def _too_far(self, target: Pose, tool: Pose, slack: float = 1.0) -> bool:
        apart = np.linalg.norm(displacement(tool, target).reshape(2, 3), axis=1)
        return bool((apart > slack * np.array(self._profile.max_tracking_error) + 1e-9).any())
