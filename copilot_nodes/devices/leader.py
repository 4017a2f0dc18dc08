"""A leader arm, which is a model of the robot: its joint angles as a pose of the fingertips."""

import math
from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import PositiveFloat, model_validator
from scipy.spatial.transform import Rotation

from copilot_core.errors import UserError
from copilot_core.geometry import Pose, displacement, from_rotvec, multiply, wrapped
from copilot_core.robot.arm import load_arm
from copilot_core.robot.kinematics import Chain
from copilot_nodes.devices.source import Report, Source
from copilot_nodes.devices.tracking import Ends, JumpFilter, TrackedSettings
from copilot_nodes.jumps import separation

_WAYS = (("forward", "back"), ("left", "right"), ("up", "down"))


class LeaderSettings(TrackedSettings):
    """A joint's angle is (reading - offset) * sign. A reading after the joints' is the trigger."""

    arm: str  # the arm that it is a model of: a file of `config/arms`, or a path
    tool_length: PositiveFloat  # m from that arm's flange to its fingertips
    tool_twist: float = 0.0  # rad by which its hand is turned on the flange
    signs: tuple[Literal[1, -1], ...]
    offsets: tuple[float, ...] | None = None  # rad; `calibrate-leader` finds them
    trigger: Ends | None = None  # rad; and these
    calibration_pose: tuple[float, ...]  # rad; where it is held for that
    start_within: tuple[PositiveFloat, PositiveFloat] | None = (0.1, 0.5)  # m and rad
    jump: PositiveFloat = 0.1

    @model_validator(mode="after")
    def _check_leader(self) -> Self:
        count = len(load_arm(self.arm).joints)
        for key in ("signs", "offsets", "calibration_pose"):
            if (values := getattr(self, key)) is not None and len(values) != count:
                raise ValueError(f"{key} has {len(values)} values: give one for each of {count}.")
        return self

    def require_ready(self) -> None:
        """Refuse a leader whose zero is not known."""
        if self.offsets is None:
            raise UserError(
                "this leader arm is not calibrated: run `teleop-copilot calibrate-leader`, and "
                "give the file that it writes as the device."
            )


class Leader:
    """Feeds a source. Whole turns move no fingertip, so a power cycle needs no new calibration."""

    def __init__(self, source: Source, settings: LeaderSettings) -> None:
        self._settings, self._steady = settings, JumpFilter(source, settings)
        self._chain = Chain(load_arm(settings.arm), settings.tool_length)
        self._twist = from_rotvec(np.array([[0, 0, settings.tool_twist]]))
        self.joints = len(settings.signs)
        # One that must start at the robot's pose has the robot's axes, wherever it stands.
        source.faces_operator = settings.start_within is None

    def offer(self, readings: Sequence[float], lever: float | None = None) -> None:
        """Take the joints' readings in rad, and then the trigger's if there is one."""
        settings = self._settings
        angles = (np.array(readings[: self.joints]) - (settings.offsets or 0.0)) * settings.signs
        tips = self._chain.forward(angles[None])
        pose = Pose(tips.position, multiply(Rotation.from_matrix(tips.axes).as_quat(), self._twist))
        if settings.trigger and len(readings) > self.joints:
            closed, opened = settings.trigger
            lever = 0.5 + wrapped(readings[self.joints] - (closed + opened) / 2) / (opened - closed)
        self._steady.offer(Report(readings, pose=pose, lever=lever))

    def objection(self, tool: Pose) -> str:
        """Return which way to move a leader that is not in the robot's pose."""
        pose, within = self._steady.pose, self._settings.start_within
        if pose is None or within is None:
            return ""
        metres, radians = separation(pose, tool)
        if metres > within[0]:
            gaps = displacement(pose, tool)[0, :3]
            axis = int(np.argmax(abs(gaps)))
            move = f"move it {100 * abs(gaps[axis]):.0f} cm {_WAYS[axis][int(gaps[axis] < 0)]}"
        elif radians > within[1]:
            move = f"turn its hand, which is {math.degrees(radians):.0f} degrees off"
        else:
            return ""
        return f"the leader is not in the robot's pose: {move}, or calibrate it again"
