"""Any tracked PoseStamped: a VR controller, motion capture, an exoskeleton, a hand-held gripper."""

import math
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from copilot_core.arrays import Array
from copilot_core.geometry import Pose
from copilot_nodes.devices.listening import Listener, TopicSettings
from copilot_nodes.devices.source import Host, Report
from copilot_nodes.devices.tracking import JumpFilter, Lever, LeverSettings, TrackedSettings

Axis = Literal["x", "y", "z", "-x", "-y", "-z"]


class Settings(TrackedSettings, TopicSettings):
    """A PoseStamped topic, from any origin."""

    frame: tuple[Axis, Axis, Axis] = ("x", "y", "z")  # its axes that point forward, left and up
    lever: LeverSettings | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if np.linalg.det(self.turn()) < 0.5:
            raise ValueError("frame is not right-handed: name the axes forward, left and up.")
        return self

    def turn(self) -> Array:
        """Return the matrix that takes the tracker's vectors to the operator's."""
        signs = [[-1.0 if axis.startswith("-") else 1.0] for axis in self.frame]
        return np.eye(3)[["xyz".index(axis[-1]) for axis in self.frame]] * signs


class Tracker(Listener):
    """Its raw axes are the seven numbers of the pose."""

    def __init__(self, settings: Settings, host: Host) -> None:
        super().__init__(settings, host)
        self._turn, self._steady = settings.turn(), JumpFilter(self, settings)
        self._lever = Lever(settings.lever, host)
        host.subscribe(settings.topic, "geometry_msgs/PoseStamped", self._take)

    def _take(self, message: Any, age: float) -> None:
        p, q = message.pose.position, message.pose.orientation
        values = [p.x, p.y, p.z, q.x, q.y, q.z, q.w]
        if not self.believes(values, age):
            return
        if abs((size := math.hypot(*values[3:])) - 1) > 0.1:
            self.reject("its quaternion is not of unit length: check the tracking")
            return
        orientation = np.append(self._turn @ values[3:6], q.w) / size
        pose = Pose((self._turn @ values[:3])[None], orientation[None])
        frame = message.header.frame_id
        self._steady.offer(Report(values, pose=pose, lever=self._lever.value, frame=frame))


def connect(settings: Settings, host: Host) -> Tracker:
    """Return the source."""
    return Tracker(settings, host)
