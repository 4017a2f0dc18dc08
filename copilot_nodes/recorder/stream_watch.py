"""Noticing that a recorded stream is absent, has stopped, or loses messages. Times are in ns."""

from collections import deque
from collections.abc import Iterable
from itertools import pairwise
from statistics import median

from copilot_nodes.recorder.recorded_topics import RecordedTopic

_SECOND = 10**9
_SILENCE, _PERIODS = _SECOND // 2, 5  # A stream has stopped when it has been silent for both.
_HISTORY = 21  # messages from which its rate is judged
_START_UP, _LOSS_SHOWN = 10 * _SECOND, 5 * _SECOND
_STALL = 3 * _SECOND // 10


class StreamWatch:
    """Is told of every message, and says what is wrong."""

    def __init__(self, sources: Iterable[RecordedTopic]) -> None:
        self._sources = {s.name: s for s in sources}
        self._times: dict[str, deque[int]] = {n: deque(maxlen=_HISTORY) for n in self._sources}
        self._lost: dict[str, int] = {}
        self._began = self._checked = self._awake = 0
        self._silences: list[str] = []
        self.published: set[str] = set()  # the sources for which a publisher has been found
        self.problems: dict[str, str] = {}  # by source: why it cannot be recorded
        self.loss_cure = "check the load on this computer"

    def heard(self, name: str, received: int) -> None:
        """Note a message."""
        if (times := self._times.get(name)) is not None:
            times.append(received)

    def lost(self, name: str, now: int) -> None:
        """Note that messages are missing."""
        self._lost[name] = now

    def missing(self, now: int) -> list[str]:
        """Return the topics that an episode needs and that are silent."""
        return [
            source.topic
            for source in self._sources.values()
            if source.expect == "needed"
            and not (self._times[source.name] and not self._stopped(source, now - _SILENCE))
        ]

    def forget_stopped(self, now: int) -> None:
        """Stop warning of streams that have ended and that an episode can do without."""
        for source in self._sources.values():
            if source.expect != "needed" and self._stopped(source, now):
                self._times[source.name].clear()

    def check(self, now: int) -> list[str]:
        """Return a sentence for each thing that is wrong. Call this several times a second."""
        self._began = self._began or now
        if self._checked and not 0 <= now - self._checked <= _STALL:
            self._awake = now + _STALL  # This process stalled: the messages may be on their way.
        self._checked = now
        if now >= self._awake or now < self._awake - _STALL:
            self._silences = self._find_silences(now)
        sentences = [*self.problems.values(), *self._silences]
        if lossy := [name for name, when in self._lost.items() if abs(now - when) < _LOSS_SHOWN]:
            topics = [
                self._sources[name].topic if name in self._sources else name for name in lossy
            ]
            sentences.append(f"messages are being lost on {_listed(topics)}: {self.loss_cure}")
        return sentences

    def _find_silences(self, now: int) -> list[str]:
        sources = [s for s in self._sources.values() if s.name not in self.problems]
        stopped = [source.topic for source in sources if self._stopped(source, now)]
        sentences = [f"nothing comes on {_listed(stopped)} any more: check its node"] * bool(
            stopped
        )
        absent = [source.topic for source in sources if self._absent(source)]
        if absent and now - self._began > _START_UP:
            sentences.append(f"nothing has come on {_listed(absent)}: check the name, and its node")
        return sentences

    def _absent(self, source: RecordedTopic) -> bool:
        if source.expect == "asked" and source.content == "data":  # It may have nothing to say.
            return source.name not in self.published
        return source.expect in ("needed", "asked") and not self._times[source.name]

    def _stopped(self, source: RecordedTopic, now: int) -> bool:
        times = self._times[source.name]
        if not times or now - times[-1] <= _SILENCE:
            return False
        if source.expect == "optional" or source.content == "info":
            return False
        gaps = [later - earlier for earlier, later in pairwise(times)]
        period = median(gaps) if gaps else 0
        regular = len(times) == _HISTORY and max(gaps) <= 3 * period + _SECOND // 10
        known = {"needed": True, "steady": len(times) > 2, "asked": regular}[source.expect]
        return known and now - times[-1] > _PERIODS * period


def _listed(topics: list[str]) -> str:
    return ", ".join(topics[:3]) + (f" and {len(topics) - 3} more" if len(topics) > 3 else "")
