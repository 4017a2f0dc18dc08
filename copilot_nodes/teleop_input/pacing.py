"""When to send a command: on each report, and steadily when there is none."""

from copilot_core.inbox import Clock

_FASTEST = 250.0  # Hz. A pad or a tracker can report at 1 kHz, which would swamp the other nodes.
_BURST = 2.0  # reports that may follow each other at once, as the two halves of a SpaceMouse's do


class Pace:
    """Waiting for a 100 Hz timer would delay a report by up to 10 ms."""

    def __init__(self, clock: Clock) -> None:
        self._clock, self._credit, self._credited_at = clock, _BURST, clock()
        self._asked = self._covered = self._waiting = False

    def news(self) -> bool:
        """Note a report, and return whether to ask for a command now."""
        now = self._clock()
        self._credit = min(self._credit + (now - self._credited_at) * _FASTEST, _BURST)
        self._credited_at, self._waiting = now, True
        if self._asked or self._credit < 1:
            return False
        self._credit, self._asked = self._credit - 1, True
        return True

    def answered(self) -> None:
        """Note that the command that was asked for is being sent."""
        self._asked, self._covered, self._waiting = False, True, False

    def beat(self) -> bool:
        """Return whether the timer must send a command, for a report or for an empty period."""
        due = self._waiting or not self._covered
        self._credit -= self._waiting and self._covered
        self._covered = self._waiting = False
        return due
