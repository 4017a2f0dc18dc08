"""Correcting a stream of poses or of twists. Runs without ROS."""

from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import integrate_rate
from copilot_core.corrector import Corrector
from copilot_core.geometry import Pose, displace, displacement, rotate
from copilot_core.inbox import Sample, as_row, flaw, sample_pose
from copilot_core.robot import RobotProfile

_LONGEST_STEP = 0.1  # s for which one twist counts
_SETTLING = 0.5  # s in which a resting operator's target is taken to come back to the tool


class State(NamedTuple):
    """The newest message of each of the robot's topics, where there has been one."""

    pose: Sample | None = None
    wrench: Sample | None = None
    gripper: Sample | None = None
    fixed: Sample | None = None
    held: Sample | None = None


class Filter:
    """Gives each command back with the correction in it. A bad state lets that fade out."""

    def __init__(
        self, corrector: Corrector, robot: RobotProfile, wrench_sign: int, wrench_axes: str
    ) -> None:
        self._corrector, self._robot = corrector, robot
        self._sign, self._in_tool_axes = wrench_sign, wrench_axes == "tool"
        self._target: Pose | None = None  # where the twists lead, without the correction
        self._sent, self._last = np.zeros((1, 6)), -np.inf

    def pose(self, command: Sample, state: State, now: float) -> list[float]:
        """Return the corrected pose."""
        correction = self._correction(command, state, now)
        if not correction.any():
            return list(command.values)
        return np.hstack(displace(sample_pose(command), correction))[0].tolist()

    def twist(self, command: Sample, state: State, now: float) -> list[float]:
        """Return the corrected twist. Over time, what it adds sums to the correction."""
        seconds, self._last = min(now - self._last, _LONGEST_STEP), now
        step, tool = as_row(command) * seconds, state.pose
        if tool is None or flaw(tool, command.frame) or tool.age > self._robot.timeouts.operator:
            self._target, wanted = None, tool or Sample([0.0] * 6 + [1.0])
        else:
            wanted = Sample(np.hstack(self._follow(step, sample_pose(tool), seconds))[0].tolist())
        correction = self._correction(wanted._replace(frame=command.frame), state, now)
        added, self._sent = correction - self._sent, correction
        return (as_row(command) + added / max(seconds, 1e-4))[0].tolist()

    def _follow(self, step: Array, tool: Pose, seconds: float) -> Pose:
        """The controller's own target cannot be seen, so ours is tied to the tool."""
        target = self._target or tool
        if not (step.any() or self._sent.any()):
            step = displacement(target, tool) * seconds / _SETTLING
        self._target = integrate_rate(
            target, step, tool, self._sent, self._robot.max_tracking_error
        )
        return self._target

    def _correction(self, command: Sample, state: State, now: float) -> Array:
        """Whatever frame the commands are in, the state must be in the same."""
        self._corrector.assistant.frame = command.frame
        samples = {
            "operator/pose": command._replace(age=0.0),
            "operator/gripper": (state.gripper or Sample([0.0]))._replace(age=0.0),
            "robot/pose": state.pose,
            "robot/wrench": self._wrench(state),
            "scene/fixed_pose": state.fixed,
            "scene/held_pose": state.held,
        }
        return self._corrector.advance(samples.get, now)

    def _wrench(self, state: State) -> Sample | None:
        wrench, tool = state.wrench, state.pose
        if wrench is None or flaw(wrench, "") or tool is None or flaw(tool, ""):
            return wrench
        values = self._sign * as_row(wrench).reshape(2, 3)
        if self._in_tool_axes:
            values, wrench = (
                rotate(sample_pose(tool).orientation, values),
                wrench._replace(frame=tool.frame),
            )
        return wrench._replace(values=values.ravel().tolist())
