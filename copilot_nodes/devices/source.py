"""What a driver gives: the newest report of one piece of hardware, or why there is none."""

import math
import threading
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any, ClassVar, NamedTuple, Protocol

from copilot_core.files.config import Config
from copilot_core.geometry import Pose


class Report(NamedTuple):
    """A device's state, before a preset gives it meaning."""

    axes: Sequence[float] = ()
    buttons: Sequence[int] = ()
    pose: Pose | None = None  # of a tracked device: x forward, y left, z up
    lever: float | None = None  # an analogue gripper: 0 closed, 1 open
    frame: str = ""  # that the pose is in, if the device names one


class Host(Protocol):
    """What a driver may ask of its process. Through it, drivers need no ROS of their own."""

    timeout: float  # s of silence after which a device that should be reporting is lost

    def clock(self) -> float:
        """Return seconds on a monotonic clock."""

    def wake(self) -> None:
        """Say that there is news. Any thread may call this."""

    def subscribe(self, topic: str, kind: str, callback: Callable[[Any, float], object]) -> None:
        """Call back with each message of a type such as sensor_msgs/Joy, and its age in s."""

    def publisher(self, topic: str, kind: str) -> Callable[..., None]:
        """Return a function that publishes a message with the fields that it is given."""


class DriverSettings(Config):
    """A driver's `settings` in a preset."""

    tracked: ClassVar[bool] = False  # whether its reports have a pose

    def require_ready(self) -> None:
        """Refuse to drive an arm with settings that lack something, such as a calibration."""


class Source:
    """A driver calls `put` and `lose`, from any thread. The controls call `read`."""

    proves_life = False  # whether reports that never change still show that the device is there
    faces_operator = True  # whether its axes are the operator's, and not the robot's own

    def __init__(self, host: Host, silence: str) -> None:
        """`silence` is what to say while no report comes."""
        self.host, self.trouble, self.reports = host, silence, 0
        self._silence, self._lock = silence, threading.Lock()
        self._report, self._expires = Report(), -math.inf
        self._unread: Sequence[int] = ()
        self._was_alive = self._broke = False

    @property
    def alive(self) -> bool:
        """Whether the newest report may still be acted on."""
        return self.host.clock() <= self._expires

    def put(self, report: Report, lasting: bool = False) -> None:
        """Take a report. A `lasting` one stays true however long the device then says nothing."""
        with self._lock:
            # The steady rate serves a repeat, such as the console's heartbeat, well enough.
            repeat = (
                self.alive and not (report.pose or self._report.pose) and report == self._report
            )
            if not self.alive:
                self._broke, self._unread = self._was_alive, ()
            self._unread = _either(self._unread, report.buttons)
            self._report, self.trouble = report, self._silence
            self._expires = math.inf if lasting else self.host.clock() + self.host.timeout
            self.reports += 1
        if not repeat:
            self.host.wake()

    def reject(self, why: str) -> None:
        """Note a report that cannot be believed, as `cause: cure`. It counts as silence."""
        self.trouble = why

    def lose(self, why: str) -> None:
        """Note that the device has gone."""
        with self._lock:
            self._expires, self.trouble = -math.inf, why
        self.host.wake()

    def read(self) -> Report | None:
        """Return the newest report, or None and leave the reason in `trouble`.

        However brief, a loss shows in one read, and so does a press of a button.
        """
        with self._lock:
            self._was_alive, self._broke = self.alive and not self._broke, False
            buttons, self._unread = _either(self._unread, self._report.buttons), ()
            return self._report._replace(buttons=buttons) if self._was_alive else None

    def objection(self, tool: Pose) -> str:
        """Return why a press of the deadman may not take over an arm that is at `tool`."""
        return ""

    def rumble(self, strength: float) -> None:
        """Shake at 0 to 1 for a moment, if the device can."""

    def close(self) -> None:
        """Let go of the hardware."""


def _either(first: Sequence[int], second: Sequence[int]) -> list[int]:
    return [int(bool(a or b)) for a, b in zip_longest(first, second, fillvalue=0)]
