"""Any geometry_msgs/TwistStamped topic, in metres and radians per second."""

import math
from typing import Any

from copilot_nodes.devices.listening import Listener, Topic, TopicSettings
from copilot_nodes.devices.source import Host, Report


class Settings(TopicSettings):
    """A twist's topic, and those that go with it."""

    deadman_topic: Topic | None = None  # of std_msgs/Bool, which is button 0 while it keeps coming
    gripper_topic: Topic | None = None  # of sensor_msgs/JointState: 0 closed, 1 open


class Twist(Listener):
    """Gives the linear and then the angular velocity as six axes."""

    proves_life = True  # A program may well ask for one speed for a long time.

    def __init__(self, settings: Settings, host: Host) -> None:
        super().__init__(settings, host)
        self._pressed_until = -math.inf
        self._lever: float | None = None
        self._frame: str | None = None
        host.subscribe(settings.topic, "geometry_msgs/TwistStamped", self._take)
        if settings.deadman_topic:
            host.subscribe(settings.deadman_topic, "std_msgs/Bool", self._take_deadman)
        if settings.gripper_topic:
            host.subscribe(settings.gripper_topic, "sensor_msgs/JointState", self._take_gripper)

    def _take(self, message: Any, age: float) -> None:
        linear, angular = message.twist.linear, message.twist.angular
        axes = [linear.x, linear.y, linear.z, angular.x, angular.y, angular.z]
        frame, before = message.header.frame_id, self._frame
        self._frame = frame
        if before not in (None, frame):
            self.lose(f"the twist's frame changed from '{before}' to '{frame}': keep to one")
        elif -math.inf < self._pressed_until < self.host.clock():
            # Silence must not pass for a release, or its end would be a new press.
            self.lose("the deadman's topic fell silent: send it at 20 Hz or more")
        elif self.believes(axes, age):
            self.put(Report(axes, [int(self._pressed_until > -math.inf)], lever=self._lever))

    def _take_deadman(self, message: Any, age: float) -> None:
        self._pressed_until = self.host.clock() + self.host.timeout if message.data else -math.inf

    def _take_gripper(self, message: Any, age: float) -> None:
        if message.position and 0 <= message.position[0] <= 1:
            self._lever = float(message.position[0])


def connect(settings: Settings, host: Host) -> Twist:
    """Return the source."""
    return Twist(settings, host)
