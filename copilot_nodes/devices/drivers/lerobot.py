"""LeRobot's programs, as the node lerobot_gateway passes their actions on."""

from typing import Any

from copilot_core.inbox import Sample, flaw, sample_pose
from copilot_nodes.devices.listening import Listener, TopicSettings
from copilot_nodes.devices.source import Host, Report


class Settings(TopicSettings):
    """A JointState topic whose positions are a pose and then the gripper."""

    tracked = True


class Gateway(Listener):
    """Its poses are in the robot's own axes."""

    faces_operator = False

    def __init__(self, settings: Settings, host: Host) -> None:
        super().__init__(settings, host)
        host.subscribe(settings.topic, "sensor_msgs/JointState", self._take)

    def _take(self, message: Any, age: float) -> None:
        values = list(message.position)
        if len(values) != 8 or flaw(Sample(values[:7]), ""):
            self.reject("it is not a pose and a gripper: check the node that publishes it")
        elif self.believes(values, age):
            self.put(Report(pose=sample_pose(Sample(values[:7])), lever=values[7]))


def connect(settings: Settings, host: Host) -> Gateway:
    """Return the source."""
    return Gateway(settings, host)
