"""Writing one episode as one rosbag2 bag."""

import os
import shutil
from pathlib import Path

from copilot_core.arrays import Array
from copilot_data.bags.reading.messages import RawMessage
from copilot_data.bags.writing.bag_file import BagFile, Channel
from copilot_data.bags.writing.episode_store import Claim
from copilot_data.bags.writing.frames import image_message

_FLUSH_EVERY = 500_000_000  # ns


class EpisodeWriter:
    """Writes into a hidden folder, and moves the bag into view once it is whole.

    What it has flushed can be recovered, whatever becomes of its process.
    """

    def __init__(self, folder: Path, reserve: int = 0) -> None:
        """Open the next episode of `folder`. No number is used twice, and nothing is replaced.

        Args:
            folder: The folder of bags.
            reserve: Bytes of disk to set aside, so that `finish` works after the disk has filled.
        """
        self.claim = claim = Claim.next_in(folder)
        self.name = claim.scratch.name
        self.bag = BagFile(claim.path, claim.file)
        self._flushed = 0
        if reserve:
            try:
                with claim.reserve.open("xb") as file:
                    os.posix_fallocate(file.fileno(), 0, reserve)
            except OSError:
                with claim.file:
                    shutil.rmtree(claim.scratch, ignore_errors=True)
                raise

    def describe(self, topic: str, channel: Channel) -> None:
        """Give a topic's definition and QoS, before its first message. Standard types need none."""
        self.bag.channels[topic] = channel

    def write(self, message: RawMessage) -> None:
        """Append a serialised message."""
        self.bag.write(message)
        if message.received - self._flushed > _FLUSH_EVERY:
            self.bag.flush()
            self._flushed = message.received

    def add_frame(self, camera: str, stamp: int, pixels: Array) -> None:
        """Append a camera's colour or depth image, as `frames.image_message` compresses it."""
        self.write(image_message(camera, stamp, pixels))

    def close(self, labels: dict[str, str]) -> None:
        """Make the bag whole, still hidden. If that fails, it is left for recovery."""
        try:
            self.claim.reserve.unlink(missing_ok=True)
            self.bag.close(labels)
        except BaseException:
            self.claim.file.close()
            raise

    def finish(self, labels: dict[str, str], discard: bool = False) -> Path:
        """Close the bag with its labels and return its path. A discarded one is kept, hidden."""
        self.close(labels)
        return self.claim.publish(discard)
