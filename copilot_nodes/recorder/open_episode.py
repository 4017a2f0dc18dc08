"""What is known of the episode that is being recorded."""

from dataclasses import dataclass, field

from copilot_data.bags.assistance import Assistance
from copilot_nodes.recorder.writer_thread import WriterThread

_MOST_WARNINGS = 20


@dataclass
class OpenEpisode:
    """Its labels, and its extent in ns."""

    writer_thread: WriterThread
    labels: dict[str, str]
    began: int
    newest: int
    bytes_before: int  # that had come before it began
    dropped: int = 0
    assistance: Assistance = field(default_factory=Assistance)
    _warnings: list[str] = field(default_factory=list)
    _stored: dict[str, str] = field(default_factory=dict)

    @property
    def seconds(self) -> float:
        """How long it has lasted."""
        return max(self.newest - self.began, 0) / 1e9

    def warn(self, sentences: list[str]) -> None:
        """Keep warnings for its labels, each once."""
        self._warnings = list(dict.fromkeys(self._warnings + sentences))[:_MOST_WARNINGS]

    def labelled(self, outcome: str) -> dict[str, str]:
        """Return all its labels."""
        trouble = {"dropped": str(self.dropped), "warnings": "; ".join(self._warnings)}
        applied = self.assistance.labels(shadow=self.labels.get("shadow") == "true")
        return self.labels | applied | trouble | {"outcome": outcome}

    def store_labels(self) -> None:
        """Put the labels into the file, as they should read if it were cut off now."""
        if (labels := self.labelled("interrupted")) != self._stored:
            self.writer_thread.put(labels)
            self._stored = labels
