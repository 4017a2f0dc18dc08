"""What a new episode takes over from before its start."""

from collections import deque

from copilot_data.bags.reading.messages import RawMessage

_RECENT = 10**9  # ns
_PRE_ROLL = 3  # messages per topic, so that a bag holds the inputs of its first policy step


class Lookback:
    """Keeps the last few messages of each stream, and those that never go out of date."""

    def __init__(self) -> None:
        self._recent: dict[str, deque[RawMessage]] = {}
        self._lasting: dict[str, dict[bytes, RawMessage]] = {}

    def add(self, message: RawMessage) -> None:
        """Keep a message for an episode that starts within a second."""
        self._recent.setdefault(message.topic, deque(maxlen=_PRE_ROLL)).append(message)

    def hold(self, message: RawMessage, count: int) -> None:
        """Keep a message for every episode, as one of its topic's last `count` that differ."""
        held = self._lasting.setdefault(message.topic, {})
        held.pop(message.data, None)
        held[message.data] = message
        while len(held) > count:
            del held[next(iter(held))]

    def take(self, now: int) -> list[RawMessage]:
        """Return the messages with which an episode that starts at `now` begins."""
        recent = [m for topic in self._recent.values() for m in topic if now - m.received < _RECENT]
        self._recent.clear()
        recent.sort(key=lambda message: message.received)
        # Their own times of receipt would make the bag as long as the session.
        start = min(now, recent[0].received) if recent else now
        lasting = [m._replace(received=start) for t in self._lasting.values() for m in t.values()]
        return lasting + recent
