"""Between a robot's own frames and signs, and ours."""

from collections.abc import Callable

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.geometry import Pose, cross, inverse, multiply, rotate
from copilot_core.inbox import Clock
from copilot_core.one_robot import clamp_pose
from copilot_core.robot import RobotProfile
from copilot_core.robot.arm import load_arm
from copilot_core.robot.kinematics import Chain
from copilot_nodes.robots import RobotState, Steps

_AGREE = 0.005  # m between the reported end effector and the one that the joints give
_TARE_SECONDS = 0.3


class Tool:
    """Converts one robot's poses and wrenches. `end` is its end effector, as last reported."""

    end: Pose

    def __init__(self, profile: RobotProfile, clock: Clock) -> None:
        self._profile, self._clock = profile, clock
        self._tips = np.array([profile.frames.fingertips])
        self._lever = np.array([profile.wrench.position]) - self._tips
        self._sensor = np.array([profile.wrench.orientation], float)
        self._sensor /= np.linalg.norm(self._sensor)
        self._bias = self._raw = np.array([profile.wrench.bias], float)

    def state(self, end: Pose, raw: Array, opening: float, time: float) -> RobotState:
        """Return the state at the fingertips, from the end effector's pose and the raw wrench."""
        self.end, self._raw, settings = end, raw, self._profile.wrench
        tool = end._replace(position=end.position + rotate(end.orientation, self._tips))
        gripper = np.array([[min(max(opening, 0.0), 1.0)]])
        # No sensor reads six exact zeros. A Franka does near a singularity, whatever it touches.
        if not raw.any():
            return RobotState(tool, np.zeros((1, 6)), gripper, time, blind=True)
        pair = (settings.sign * (raw - self._bias)).reshape(2, 3)
        if settings.axes == "tool":
            pair = rotate(multiply(end.orientation, self._sensor), pair)
        pair[1] += cross(rotate(end.orientation, self._lever), pair[:1])[0]
        return RobotState(tool, pair.reshape(1, 6), gripper, time)

    def target(self, tool: Pose) -> Pose:
        """Return the end effector's target for one of the fingertips."""
        if not self._tips.any():
            return tool
        end = tool._replace(position=tool.position - rotate(tool.orientation, self._tips))
        return clamp_pose(
            end, self.end, *self._profile.max_tracking_error
        )  # A turn about the tips is a pull here.

    def felt(self, wrench: Array) -> Array:
        """Return one of our wrenches about the end effector, in its axes."""
        pair = rotate(inverse(self.end.orientation), wrench.reshape(2, 3))
        pair[1] += cross(self._tips, pair[:1])[0]
        return pair.reshape(1, 6)

    def require_frames(self, state: RobotState) -> None:
        """Refuse a robot that reports another end effector than its controller will move."""
        profile = self._profile
        if state.angles is None or not profile.arm:
            return
        chain = Chain(load_arm(profile.arm), profile.frames.end_effector)
        apart = np.linalg.norm(chain.forward(state.angles).position - self.end.position)
        if apart > _AGREE:
            raise UserError(
                f"the robot reports its end effector {1000 * apart:.0f} mm from where its joints "
                "put it: make the robot's own setting, `frames.end_effector` and `arm` agree"
            )

    def tare(self, read: Callable[[], RobotState], required: bool = True) -> Steps:
        """Zero the wrench, if what it reads is small enough to be drift.

        A larger reading is refused if the zeroing is `required`, and otherwise left as it is.
        """
        settings, readings = self._profile.wrench, []
        until = self._clock() + _TARE_SECONDS
        while settings.tare and self._clock() < until:
            if not read().blind:
                readings.append(self._raw)
            yield "zeroing the wrench, so keep off the arm"
        if readings:
            mean = np.mean(readings, axis=0)
            if (force := np.linalg.norm((mean - settings.bias)[0, :3])) <= settings.tare:
                self._bias = mean
            elif required:
                raise UserError(
                    f"the wrench reads {force:.1f} N: free the tool, check the payload, or "
                    "measure the bias with `teleop-copilot first-run`"
                )
