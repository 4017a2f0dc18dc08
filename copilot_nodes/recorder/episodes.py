"""Episodes: when one is open, and what becomes of it. Runs without ROS. Times are in ns."""

import errno
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

from copilot_core.errors import UserError, first_line
from copilot_data.bags.reading.messages import RawMessage, typestore
from copilot_data.bags.writing.bag_file import Channel
from copilot_data.bags.writing.episode_writer import EpisodeWriter
from copilot_data.bags.writing.recovery import recover, unfinished
from copilot_nodes.recorder.closed_episodes import ClosedEpisodes
from copilot_nodes.recorder.disk_gauge import RESERVE, DiskGauge
from copilot_nodes.recorder.lookback import Lookback
from copilot_nodes.recorder.open_episode import OpenEpisode
from copilot_nodes.recorder.recorded_topics import RecordedTopic
from copilot_nodes.recorder.rosbag2_storage import require_plugin, rewrite
from copilot_nodes.recorder.stream_watch import StreamWatch
from copilot_nodes.recorder.writer_thread import WriterThread

NOT_HEARD = "the recorder does not hear"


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

    Attributes:
        recovered: What became of the episodes that an earlier recorder left cut off.
        channels: By topic, the description of each whose type is not standard, or that is latched.
        closed: The episodes that have been closed.
        failure: Why the last episode could not be recorded, until another starts.
        warnings: What else is wrong, as of the last `tick`.
    """

    def __init__(
        self,
        folder: Path,
        needed: tuple[str, ...] = (),
        sources: Iterable[RecordedTopic] = (),
        storage: str = "",
    ) -> None:
        """No episode starts while a `needed` topic is silent. `storage` is a rosbag2 plug-in."""
        require_writable(folder)
        if storage:
            require_plugin(storage)
        typestore()  # Slow the first time, which must not be in the middle of an episode.
        sources = [*sources, *(RecordedTopic(topic, topic, expect="needed") for topic in needed)]
        self._folder, self._storage = folder, storage
        self._images = {source.name: source for source in sources if source.is_image}
        self.recovered = [recover(scratch) for scratch in unfinished(folder)]
        self._notes = [result.sentence for result in self.recovered if result.state == "failed"]
        self._lookback, self._disk, self.closed = Lookback(), DiskGauge(folder), ClosedEpisodes()
        self._open: OpenEpisode | None = None
        self._dropped = 0
        self.streams = StreamWatch(sources)
        self.channels: dict[str, Channel] = {}
        self.failure = ""
        self.warnings: list[str] = []

    @property
    def episode(self) -> str:
        """The open episode's name, or nothing."""
        return self._open.writer_thread.writer.name if self._open else ""

    @property
    def saved(self) -> int:
        """How many episodes of this session are in view."""
        return self.closed.saved

    def values(self) -> dict[str, str]:
        """Return the values of `recorder/status`."""
        return self.closed.values() | {
            "episode": self.episode,
            "episode_seconds": f"{self._open.seconds if self._open else 0:.1f}",
            "free_minutes": str(int(self._disk.minutes)),
            "dropped": str(self._dropped),
        }

    def add(self, message: RawMessage, lasting: int = 0) -> None:
        """Take one message. Later episodes get the topic's last `lasting` ones, however old."""
        self.streams.heard(message.topic, message.received)
        self._disk.incoming += len(message.data)
        if lasting:
            self._lookback.hold(message, lasting)
        if self._open:
            self._write(self._open, message)
        elif not lasting:
            self._lookback.add(message)

    def lost(self, topic: str, count: int, now: int) -> None:
        """Take note that messages of a topic never came."""
        if self._open:
            self._open.dropped += count
            self._dropped += count
            self.streams.lost(topic, now)

    def tick(self, now: int, labels: dict[str, str] | None = None) -> None:
        """Look for trouble, and take the labels as they stand. Call this ten times a second."""
        if self._open and self._open.writer_thread.error:
            self.finish("interrupted", labels or {})
        lasting = [*self._disk.check(now), *self._notes]
        found = self.streams.check(now)
        if episode := self._open:
            found += self._trouble(episode.writer_thread)
            episode.labels |= labels or {}
            episode.warn(found)
            episode.store_labels()
            if episode.seconds > 3:
                stored = episode.writer_thread.writer.bag.size
                self._disk.learn(self._disk.incoming - episode.bytes_before, stored)
        self.warnings = found + lasting

    def start(self, now: int, labels: dict[str, str] | None = None) -> tuple[bool, str]:
        """Open an episode. It has the `labels` even if it is cut off."""
        if self._open:
            return False, f"{self.episode} is open: call success, failure or discard first"
        if silent := self.streams.missing(now):
            return False, f"{NOT_HEARD} {silent[0]}: check its node, then start again"
        try:
            writer = EpisodeWriter(self._folder, RESERVE)
        except OSError as error:
            return self._fail(error, "no episode was started")
        writer.bag.channels, self.failure = self.channels, ""
        episode = OpenEpisode(
            WriterThread(writer), dict(labels or {}), now, now, self._disk.incoming
        )
        self._open = episode
        self.closed.move_on()
        episode.store_labels()
        for message in self._lookback.take(now):
            self._write(episode, message)
        episode.writer_thread.begin()
        return True, f"recording {self.episode}"

    def finish(self, outcome: str, labels: dict[str, str]) -> tuple[bool, str]:
        """Close the open episode: a success, a failure, discarded, or interrupted.

        With none open, see `ClosedEpisodes.amend`.
        """
        if (episode := self._open) is None:
            refusal = self.failure or "no episode is open: call recorder/start first"
            return self.closed.amend(outcome) or (False, refusal)
        self._open, writer_thread, writer = (
            None,
            episode.writer_thread,
            episode.writer_thread.writer,
        )
        self.streams.forget_stopped(episode.newest)
        if not writer_thread.stop() and outcome != "discarded":
            outcome = "interrupted"
        episode.labels |= labels
        episode.warn(self._trouble(writer_thread))
        if writer_thread.error:
            episode.warn([f"recording failed ({_cause(writer_thread.error)})"])
        try:
            writer.close(episode.labelled(outcome))
            self._convert(writer)
            path = writer.claim.publish(discard=outcome == "discarded")
        except OSError as error:
            cut = f"{writer.name} is cut off until `teleop-copilot recover` or the next session"
            return self._fail(
                error, cut if writer.claim.path.exists() else f"{writer.name} is gone"
            )
        self.closed.add(path, outcome, episode.seconds)
        if writer_thread.error and outcome == "interrupted":
            return self._fail(writer_thread.error, f"{path.name} is kept as interrupted")
        return True, f"{path}: {outcome}"

    def undo(self) -> tuple[bool, str]:
        """Bring back the episode that was discarded last."""
        return self.closed.undo()

    def _write(self, episode: OpenEpisode, message: RawMessage) -> None:
        episode.newest = max(episode.newest, message.received)
        episode.assistance.add(message)
        if (image := self._images.get(message.topic)) is None:
            episode.writer_thread.put(message)
        elif not episode.writer_thread.put_frame(message, depth=image.content == "depth"):
            self.lost(message.topic, 1, message.received)

    def _trouble(self, writer_thread: WriterThread) -> list[str]:
        problems = [
            (self._images[name].topic, why) for name, why in list(writer_thread.problems.items())
        ]
        sentences = [f"{topic} is stored as it comes, since {why}" for topic, why in problems]
        if writer_thread.lag > 1:
            sentences.append("writing is over a second behind: check the disk and the load")
        return sentences

    def _convert(self, writer: EpisodeWriter) -> None:
        if not self._storage:
            return
        self._notes = [note for note in self._notes if not note.startswith("rosbag2_py")]
        try:
            writer.claim.prepare(partial(rewrite, writer.claim.path, plugin=self._storage))
        except Exception as error:  # noqa: BLE001  A plug-in may raise anything, and we have a bag.
            self._notes.append(f"rosbag2_py failed ({_cause(error)}), so {writer.name} is our MCAP")

    def _fail(self, error: BaseException, fate: str) -> tuple[bool, str]:
        full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        cure = f"{'make room in' if full else 'check'} {self._folder}"
        self.failure = f"recording failed ({_cause(error)}), and {fate}: {cure}"
        return False, self.failure


def _cause(error: BaseException) -> str:
    return getattr(error, "strerror", None) or first_line(error)
