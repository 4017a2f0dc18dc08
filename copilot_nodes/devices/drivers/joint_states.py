"""A leader arm whose own node publishes a sensor_msgs/JointState."""

from typing import Any

from copilot_core.geometry import Pose
from copilot_nodes.devices.leader import Leader, LeaderSettings
from copilot_nodes.devices.listening import Listener, TopicSettings
from copilot_nodes.devices.source import Host
from copilot_nodes.devices.tracking import Lever, LeverSettings


class Settings(LeaderSettings, TopicSettings):
    """A JointState topic."""

    names: tuple[
        str, ...
    ] = ()  # from the base outwards, then any trigger; by default, as they come
    lever: LeverSettings | None = None


class JointStates(Listener):
    """Its raw axes are the joints' readings."""

    def __init__(self, settings: Settings, host: Host) -> None:
        super().__init__(settings, host)
        self._names, self._leader = settings.names, Leader(self, settings)
        self._lever = Lever(settings.lever, host)
        host.subscribe(settings.topic, "sensor_msgs/JointState", self._take)

    def objection(self, tool: Pose) -> str:
        """Return which way to move a leader that is not in the robot's pose."""
        return self._leader.objection(tool)

    def _take(self, message: Any, age: float) -> None:
        named = dict(zip(message.name, message.position, strict=False))
        if missing := [name for name in self._names if name not in named]:
            self.reject(f"it has no joint {missing[0]}: correct the preset's names")
            return
        readings = [named[name] for name in self._names] or list(message.position)
        if len(readings) < self._leader.joints:
            self.reject(f"it has {len(readings)} joints, too few: correct the preset's arm")
        elif self.believes(readings, age):
            self._leader.offer(readings, self._lever.value)


def connect(settings: Settings, host: Host) -> JointStates:
    """Return the source."""
    return JointStates(settings, host)
