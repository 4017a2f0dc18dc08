"""What tracked devices share: rejecting jumps, and a gripper's lever on a topic of its own."""

import math
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, PositiveFloat

from copilot_core.files.config import Config
from copilot_core.geometry import Pose
from copilot_nodes.devices.listening import Topic
from copilot_nodes.devices.source import DriverSettings, Host, Report, Source
from copilot_nodes.jumps import separation


def _apart(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] == ends[1]:
        raise ValueError("give two different values: [closed, open].")
    return ends


Ends = Annotated[tuple[float, float], AfterValidator(_apart)]
"""A lever's values when it asks for a closed gripper, and for an open one."""


class TrackedSettings(DriverSettings):
    """How far a pose may lie from the last one that was believed."""

    tracked: ClassVar[bool] = True
    jump: PositiveFloat = 0.05  # m
    angular_jump: PositiveFloat = 0.5  # rad


class JumpFilter:
    """Drops a pose that jumps. If the rest stay with it, the device is lost and found anew."""

    def __init__(self, source: Source, settings: TrackedSettings) -> None:
        self._source, self._settings = source, settings
        self.pose: Pose | None = None  # the last that was believed

    def offer(self, report: Report) -> None:
        """Pass a report on to the source, if it is believable."""
        if self.pose and report.pose and self._source.alive:
            metres, radians = separation(self.pose, report.pose)
            if metres > self._settings.jump or radians > self._settings.angular_jump:
                self._source.reject(
                    "its pose jumped: check the tracking, or raise the preset's jump"
                )
                return
        self.pose = report.pose
        self._source.put(report)


class LeverSettings(Config):
    """A topic that sets the gripper's width."""

    topic: Topic
    type: Literal["sensor_msgs/JointState", "std_msgs/Float32", "std_msgs/Float64"]
    ends: Ends = (0.0, 1.0)


class Lever:
    """The newest value of such a topic."""

    def __init__(self, settings: LeverSettings | None, host: Host) -> None:
        self._host, self._value, self._expires = host, 0.0, -math.inf
        if settings:
            self._ends = settings.ends
            host.subscribe(settings.topic, settings.type, self._take)

    @property
    def value(self) -> float | None:
        """From 0, closed, to 1, open; None while the topic is silent, which keeps the grip."""
        return self._value if self._host.clock() <= self._expires else None

    def _take(self, message: Any, age: float) -> None:
        values = [message.data] if hasattr(message, "data") else message.position
        if len(values) and math.isfinite(values[0]) and abs(age) <= self._host.timeout:
            self._value = (values[0] - self._ends[0]) / (self._ends[1] - self._ends[0])
            self._expires = self._host.clock() + max(self._host.timeout, 0.5)  # It may be slow.
