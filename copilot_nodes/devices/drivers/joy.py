"""Any sensor_msgs/Joy topic: a gamepad's node, spacenav_node, or the console's keyboard."""

from typing import Any

from copilot_nodes.devices.listening import Listener, Topic, TopicSettings
from copilot_nodes.devices.source import Host, Report

_RUMBLE = 1  # JoyFeedback.TYPE_RUMBLE


class Settings(TopicSettings):
    """A Joy topic."""

    rumble_topic: Topic | None = None  # of sensor_msgs/JoyFeedback


class Joy(Listener):
    """Passes on axes and buttons as they come."""

    def __init__(self, settings: Settings, host: Host) -> None:
        super().__init__(settings, host)
        topic = settings.rumble_topic
        self._shake = host.publisher(topic, "sensor_msgs/JoyFeedback") if topic else None
        host.subscribe(settings.topic, "sensor_msgs/Joy", self._take)

    def rumble(self, strength: float) -> None:
        """Ask the pad's node to shake it."""
        if self._shake:
            self._shake(type=_RUMBLE, id=0, intensity=float(strength))

    def _take(self, message: Any, age: float) -> None:
        if self.believes(message.axes, age):
            self.put(Report(list(message.axes), list(message.buttons)))


def connect(settings: Settings, host: Host) -> Joy:
    """Return the source."""
    return Joy(settings, host)
