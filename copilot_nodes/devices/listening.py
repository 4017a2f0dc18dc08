"""What the drivers that read a ROS topic share."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator

from copilot_core.cameras import is_topic
from copilot_nodes.devices.source import DriverSettings, Host, Source


def _topic(name: str) -> str:
    if not is_topic(name):
        raise ValueError(f"{name} is no ROS topic: give a name such as /joy.")
    return name


Topic = Annotated[str, AfterValidator(_topic)]


class TopicSettings(DriverSettings):
    """Where a device's messages are. They must come at 20 Hz or more, even at rest."""

    topic: Topic
    cure: str = "start the node that publishes it"  # what to tell the operator while it is silent


class Listener(Source):
    """A source that a topic feeds."""

    def __init__(self, settings: TopicSettings, host: Host) -> None:
        super().__init__(host, f"{settings.topic} is silent: {settings.cure}")
        self._topic = settings.topic

    def believes(self, values: Iterable[float], age: float) -> bool:
        """Return whether a message is finite and timely, and reject it if not."""
        if not all(abs(value) < 1e6 for value in values):
            self.reject("it holds NaN or infinity: check the node that publishes it")
        elif abs(age) > self.host.timeout:
            self.reject(f"its stamp is {age:.1f} s off: check the clocks")
        else:
            return True
        return False

    def reject(self, why: str) -> None:
        """Note a message that cannot be believed. `why` ends with the cure."""
        super().reject(f"{self._topic} is being rejected, as {why}")
