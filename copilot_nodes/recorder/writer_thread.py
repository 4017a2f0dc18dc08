"""Compressing and writing an open episode, off the thread that receives its messages."""

import os
import threading
import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

from copilot_core.errors import UserError
from copilot_core.topics import IMAGE
from copilot_data.bags.reading.messages import RawMessage
from copilot_data.bags.writing.episode_writer import EpisodeWriter
from copilot_data.bags.writing.frames import compress
from copilot_nodes.recorder.disk_gauge import RESERVE

_FLUSH_EVERY = 0.2  # s
_BACKLOG = 90  # frames of one stream that may wait, since memory is not endless
_HOPELESS = 10.0  # s that the disk may lag before frames are dropped, for the same reason


class WriterThread:
    """Hands what it is given to the system five times a second, which bounds what a kill costs.

    Attributes:
        error: What stopped the writing.
        problems: By topic, why its frames are stored as they came.
    """

    def __init__(self, writer: EpisodeWriter) -> None:
        self.writer = writer
        self.error: BaseException | None = None
        self.problems: dict[str, str] = {}
        self._queue: deque[RawMessage | dict[str, str]] = deque()
        self._encoders: dict[str, ThreadPoolExecutor] = {}  # A thread each keeps frames in order.
        self._waiting: dict[str, deque[float]] = {}
        self._syncer = ThreadPoolExecutor(1)
        self._syncing: Future[None] | None = None
        self._flushed = time.monotonic()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    @property
    def lag(self) -> float:
        """The seconds that a kill would cost now."""
        frames = [when for waiting in self._waiting.values() for when in list(waiting)[:1]]
        return time.monotonic() - min([self._flushed, *frames])

    def put(self, item: RawMessage | dict[str, str]) -> None:
        """Take a message, or the episode's labels as they now stand."""
        self._queue.append(item)

    def put_frame(self, frame: RawMessage, depth: bool) -> bool:
        """Take a camera's image to compress, or return False if there is no room for it."""
        if frame.topic not in self._encoders:
            self._encoders[frame.topic], self._waiting[frame.topic] = ThreadPoolExecutor(1), deque()
        waiting, now = self._waiting[frame.topic], time.monotonic()
        if len(waiting) >= _BACKLOG or now - self._flushed > _HOPELESS:
            return False
        waiting.append(now)
        self._encoders[frame.topic].submit(self._encode, frame, depth, waiting)
        return True

    def begin(self) -> None:
        """Write what has been put so far, so that there is a bag to recover, and go on writing."""
        try:
            self._drain()
        except OSError as error:
            self.error = error
        self._thread.start()

    def stop(self) -> bool:
        """Write what is left, and return whether the bag has everything. It is not yet closed."""
        for encoder in self._encoders.values():
            encoder.shutdown()
        self._stop.set()
        self._thread.join()
        self._syncer.shutdown()
        try:
            self._check_sync()
            self.writer.claim.reserve.unlink(missing_ok=True)
            left = sum(len(item.data) for item in self._queue if isinstance(item, RawMessage))
            if self.error is None or (isinstance(self.error, OSError) and left < RESERVE // 2):
                self._drain()
                return True
        except OSError as error:
            self.error = self.error or error
        return False

    def _encode(self, frame: RawMessage, depth: bool, waiting: deque[float]) -> None:
        try:
            self.put(compress(frame, depth))
        except Exception as error:  # noqa: BLE001  Whatever a decoder makes of it, it is kept.
            reason = str(error) if isinstance(error, UserError) else "an image is damaged"
            self.problems[frame.topic] = reason.removesuffix(".")
            leaf = "image_raw" if frame.type == IMAGE else "as_sent"
            self.put(frame._replace(topic=f"{frame.topic.removesuffix('compressed')}{leaf}"))
        finally:
            waiting.popleft()

    def _run(self) -> None:
        try:
            while not self._stop.wait(max(self._flushed + _FLUSH_EVERY - time.monotonic(), 0)):
                began = time.monotonic()
                self._drain()
                self._flushed = began
                self.writer.claim.path.stat()  # Writes to a deleted file succeed.
                self._check_sync()
                if self._syncing is None:  # against a power cut, and so that closing is quick
                    self._syncing = self._syncer.submit(os.fsync, self.writer.claim.file.fileno())
        except Exception as error:  # noqa: BLE001  The receiving thread reports it.
            self.error = error

    def _drain(self) -> None:
        bag = self.writer.bag
        for _ in range(len(self._queue)):
            item = self._queue.popleft()
            if isinstance(item, RawMessage):
                bag.write(item)
            else:
                bag.label(item)
        bag.flush()

    def _check_sync(self) -> None:
        if self._syncing and self._syncing.done():
            syncing, self._syncing = self._syncing, None
            syncing.result()
