"""What the console knows: its session, and each topic's newest message and rate."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from copilot_core.cameras import Camera
from copilot_core.inbox import Clock, Sample, flaw
from copilot_core.robot import RobotProfile
from copilot_core.task import Task
from copilot_nodes.devices.preset import load_device
from copilot_nodes.session import DEVICES, USUAL_TASK, Session

OK, WARN, ERROR = 0, 1, 2  # as in DiagnosticStatus
SILENT_AFTER = 1.0  # s, for a stream
_STATUS_LASTS = 3.0  # s; the slowest status comes twice a second
_RATE_WINDOW = 2.0  # s

Answer = tuple[bool, str]
"""Whether something worked, and a sentence."""


class Setup(NamedTuple):
    """What a session is. Only its copilot can change."""

    task: Task
    profile: RobotProfile
    device: str = "keyboard"
    drives: str = "keys"  # the page's part: keys, webxr, only the deadman, or empty for none
    copilot: str = ""
    record: str = ""
    sentence: str = ""  # given for a task that has no model
    shadow: bool = False
    cameras: tuple[Camera, ...] = ()
    sitting: str = ""  # the file of a study's participant
    play: bool = False
    given: tuple[str, str] = (USUAL_TASK, Session.robot)  # as a command takes those two


class Services(Protocol):
    """The other nodes. A call to one that is absent or hangs answers False."""

    async def trigger(self, service: str) -> Answer:
        """Call a Trigger."""

    async def enable_copilot(self, on: bool) -> Answer:
        """Call `copilot/enable`."""

    async def set_parameter(self, node: str, name: str, value: float | str) -> Answer:
        """Set one of a node's parameters."""

    async def relabel(self, episode: str, outcome: str) -> Answer:
        """Call `recorder/relabel`."""

    async def start_copilot(self, folder: str) -> Answer:
        """Start a copilot node, at a gain of 0, and wait until it is heard."""


def part_of_page(device: str) -> str:
    """Return `Setup.drives` for a session's device."""
    if device in DEVICES:
        return ""
    preset = load_device(device)
    topics = {"console/joy": "keys", "console/pose": "webxr"}
    return topics.get(preset.settings.get("topic", ""), "deadman" * preset.console_deadman)


class Status(NamedTuple):
    """A DiagnosticStatus, as plain values."""

    level: int
    text: str
    values: dict[str, str]


class Stream:
    """One topic. The ROS thread writes here and does no more; readers pay for decoding."""

    def __init__(self, clock: Clock, decode: Callable[[Any], Any]) -> None:
        self._clock, self._decode = clock, decode
        self.data: Any = None
        self.count, self._heard, self._rate = 0, -math.inf, 0.0
        self._window = (-math.inf, 0)
        self._decoded: tuple[Any, Any] = (None, None)

    def hear(self, data: Any) -> None:
        """Take a message."""
        now = self._clock()
        if now - self._heard > _RATE_WINDOW:  # A rate is not averaged across a silence.
            self._window, self._rate = (now, self.count + 1), 0.0
        self.data, self._heard = data, now
        self.count += 1

    @property
    def silence(self) -> float:
        """Seconds since the last message; infinite before the first."""
        return self._clock() - self._heard

    def newest(self) -> Any:
        """Return the last message, decoded, or None."""
        if (data := self.data) is not self._decoded[0]:
            self._decoded = (data, self._decode(data))
        return self._decoded[1]

    def rate(self) -> float:
        """Return the messages per second of late, or 0 while it is too soon to say."""
        (began, before), heard, count = self._window, self._heard, self.count
        if heard - began >= _RATE_WINDOW:
            self._window, self._rate = (heard, count), (count - before) / (heard - began)
        return self._rate


class TopicCache:
    """The streams, by topic."""

    def __init__(self, clock: Clock, decode: Callable[[str, Any], Any]) -> None:
        """`decode` makes a `Status`, a `Sample` or a list of angles from a topic's message."""
        self.clock, self._decode = clock, decode
        self._streams: dict[str, Stream] = {}
        self.diagnostics: dict[str, tuple[float, Status]] = {}  # by node, with when it came

    def __getitem__(self, topic: str) -> Stream:
        if topic not in self._streams:
            new = Stream(self.clock, lambda data: self._decode(topic, data))
            self._streams.setdefault(topic, new)  # Two threads may get here together.
        return self._streams[topic]

    def status(self, topic: str) -> Status | None:
        """Return a node's status, unless it has gone quiet."""
        return self[topic].newest() if self[topic].silence < _STATUS_LASTS else None

    def value(self, topic: str, key: str) -> str:
        """Return one value of a status, or nothing."""
        status = self.status(topic)
        return status.values.get(key, "") if status else ""

    def number(self, topic: str, key: str) -> float | None:
        """Return one value of a status, if it is a finite number."""
        try:
            number = float(self.value(topic, key))
        except ValueError:
            return None
        return number if math.isfinite(number) else None

    def recent(self, topic: str) -> Any:
        """Return a stream's last message, unless it has gone quiet."""
        return self[topic].newest() if self[topic].silence < SILENT_AFTER else None

    def values(self, topic: str, frame: str) -> list[float] | None:
        """Return a pose, a wrench or a gripper, if it is recent and believable."""
        sample: Sample | None = self.recent(topic)
        return list(sample.values) if sample and not flaw(sample, frame) else None

    def reports(self) -> dict[str, Status]:
        """Return what each node of the rig has lately said on `/diagnostics`."""
        heard, now = sorted(self.diagnostics.copy().items()), self.clock()
        return {node: status for node, (when, status) in heard if now - when < _STATUS_LASTS}
