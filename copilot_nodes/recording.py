"""Episodes: when one is open, and what becomes of it. Runs without ROS."""

import shutil
from collections import deque
from pathlib import Path
from tempfile import TemporaryFile

from copilot_core.errors import UserError
from copilot_data.bag import DISCARDED
from copilot_data.storage import RawMessage
from copilot_data.streams import typestore
from copilot_data.writer import EpisodeWriter

NOT_HEARD = "the recorder does not hear"
_RECENT = 10**9  # ns
_PRE_ROLL = 3  # messages per topic, so that a bag holds the inputs of its first policy step


def require_writable(folder: Path) -> None:
    """Make the folder for bags, or say why it cannot be used."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UserError(
            f"cannot record into {folder} ({error.strerror}): choose another folder."
        ) from error


class Recording:
    """Takes every message, and writes those that fall inside an episode.

    Its commands return whether they worked and a sentence, as a Trigger service does.
    """

    def __init__(self, folder: Path, needed: tuple[str, ...] = ()) -> None:
        """No episode starts while one of the `needed` topics is silent."""
        require_writable(folder)
        typestore()  # Slow the first time, which must not be in the middle of an episode.
        self._folder, self._heard = folder, dict.fromkeys(needed, 0)
        self._recent: dict[str, deque[RawMessage]] = {}
        self._writer: EpisodeWriter | None = None
        self._discarded: list[str] = []
        self._began = self._newest = 0
        self.saved = self.successes = 0
        self.seconds = 0.0
        self.failure = ""

    @property
    def episode(self) -> str:
        """The open episode's name, or nothing."""
        return self._writer.name if self._writer else ""

    def add(self, message: RawMessage) -> None:
        """Take one message."""
        self._newest = message.received
        if message.topic in self._heard:
            self._heard[message.topic] = message.received
        if self._writer is None:
            self._recent.setdefault(message.topic, deque(maxlen=_PRE_ROLL)).append(message)
            return
        try:
            self._writer.write(message)
        except OSError as error:
            self._fail(error)

    def start(self, now: int) -> tuple[bool, str]:
        """Open an episode at `now`, in ns."""
        if self._writer:
            return False, f"{self.episode} is open: call success, failure or discard first"
        if silent := [topic for topic, when in self._heard.items() if now - when > _RECENT]:
            return False, f"{NOT_HEARD} {silent[0]}: check its node, then start again"
        try:
            self._writer, self.failure = EpisodeWriter(self._folder), ""
        except OSError as error:
            return self._fail(error)
        self._began = now
        recent = [m for messages in self._recent.values() for m in messages]
        self._recent.clear()
        for message in sorted(recent, key=lambda m: m.received):
            if now - message.received < _RECENT:
                self.add(message)
        return not self.failure, self.failure or f"recording {self.episode}"

    def finish(self, outcome: str, labels: dict[str, str]) -> tuple[bool, str]:
        """Close the open episode: a success, a failure, discarded, or interrupted."""
        if self._writer is None:
            return False, self.failure or "no episode is open: call recorder/start first"
        try:
            path = self._writer.finish(labels | {"outcome": outcome}, outcome == "discarded")
        except OSError as error:
            return self._fail(error)
        self._writer = None
        if outcome == "discarded":
            self._discarded.append(path.name)
        else:
            self.saved += 1
            self.successes += outcome == "success"
            self.seconds += max(self._newest - self._began, 0) / 1e9
        return True, f"{path}: {outcome}"

    def undo(self) -> tuple[bool, str]:
        """Bring back the episode that was discarded last."""
        if not self._discarded:
            return False, "nothing has been discarded in this session"
        name = self._discarded.pop()
        try:
            (self._folder / DISCARDED / name).rename(self._folder / name)
        except OSError as error:
            return False, f"cannot bring {name} back ({error.strerror})"
        self.saved += 1
        return True, f"{name} is back"

    def values(self) -> dict[str, str]:
        """Return the values of `recorder/status`."""
        return {
            "episode": self.episode,
            "saved": str(self.saved),
            "successes": str(self.successes),
            "seconds": f"{self.seconds:.1f}",
            "free_minutes": f"{shutil.disk_usage(self._folder).free / 6e6:.0f}",
            "dropped": "0",
        }

    def _fail(self, error: OSError) -> tuple[bool, str]:
        self._writer = None
        self.failure = f"recording failed ({error.strerror}): make room in {self._folder}"
        return False, self.failure
