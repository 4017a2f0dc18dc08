"""Bags that a command makes, in a folder that it alone writes to."""

import heapq
import re
from itertools import count, repeat
from pathlib import Path

from copilot_data.bags.streams import Stream
from copilot_data.bags.writing.bag_file import BagFile
from copilot_data.bags.writing.messages import motion_message


class NewBag(BagFile):
    """A bag called `name`, or as near to that as is free."""

    def __init__(self, folder: Path, name: str) -> None:
        name = re.sub(r"[^\w-]+", "_", name)
        names = (f"{name}_{n}" if n > 1 else name for n in count(1))
        self.folder = next(path for name in names if not (path := folder / name).exists())
        self.folder.mkdir()
        path = self.folder / f"{self.folder.name}.mcap"
        self.file = path.open("xb", buffering=0)
        super().__init__(path, self.file)

    def finish(self, labels: dict[str, str]) -> Path:
        """Close the bag with its labels, and return its path."""
        # A label may hold the name of a file, which need not be Unicode.
        labels = {k: v.encode(errors="backslashreplace").decode() for k, v in labels.items()}
        with self.file:
            self.close(labels)
        return self.folder


def write_streams(
    folder: Path, name: str, streams: dict[str, Stream], labels: dict[str, str]
) -> Path:
    """Write a bag of our own topics, each message received at its stamp."""
    rows = (
        zip(stream.stamps.tolist(), repeat(topic), stream.values.tolist())
        for topic, stream in streams.items()
    )
    bag = NewBag(folder, name)
    with bag.file:
        for stamp, topic, values in heapq.merge(*rows):
            bag.write(motion_message(topic, stamp, values))
        return bag.finish(labels)
