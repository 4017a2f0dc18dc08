"""Writing one episode as one rosbag2 bag."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

from mcap.writer import Writer
from ruamel.yaml import YAML

from copilot_data.bag import DISCARDED, LABELS_VERSION, METADATA, UNFINISHED, VERSION_LABEL
from copilot_data.storage import LABELS_RECORD, RawMessage
from copilot_data.streams import typestore

_FLUSH_EVERY = 500_000_000  # ns


class EpisodeWriter:
    """Writes into a hidden folder, and moves the bag into view once it is whole."""

    def __init__(self, folder: Path) -> None:
        """Open the next episode of `folder`. No number is used twice, and nothing is replaced."""
        self._folder = folder
        self.name = _claim_name(folder)
        self._scratch = folder / UNFINISHED / self.name
        self._file = (self._scratch / f"{self.name}.mcap").open("xb")
        self._writer = Writer(self._file)
        self._writer.start(profile="ros2")
        self._schemas: dict[str, int] = {}
        self._channels: dict[str, tuple[int, str]] = {}
        self._counts: Counter[str] = Counter()
        self._first = self._last = self._flushed = 0

    def write(self, message: RawMessage) -> None:
        """Append a serialised message of a standard type."""
        topic, kind, received, data = message
        if kind not in self._schemas:
            text = typestore().generate_msgdef(kind, ros_version=2)[0]
            self._schemas[kind] = self._writer.register_schema(kind, "ros2msg", text.encode())
        if topic not in self._channels:
            extra = {"offered_qos_profiles": ""}
            channel = self._writer.register_channel(topic, "cdr", self._schemas[kind], extra)
            self._channels[topic] = (channel, kind)
        self._writer.add_message(self._channels[topic][0], received, data, received)
        self._counts[topic] += 1
        self._first, self._last = min(self._first or received, received), max(self._last, received)
        if received - self._flushed > _FLUSH_EVERY:
            self._writer.flush()
            self._flushed = received

    def finish(self, labels: dict[str, str], discard: bool = False) -> Path:
        """Close the bag with its labels and return its path. A discarded one is kept, hidden."""
        labels = {VERSION_LABEL: str(LABELS_VERSION), **labels}
        self._writer.add_metadata(LABELS_RECORD, labels)
        self._writer.finish()
        self._file.flush()
        os.fsync(self._file.fileno())
        self._file.close()
        with (self._scratch / METADATA).open("wb") as file:
            YAML(typ="safe").dump({"rosbag2_bagfile_information": self._metadata(labels)}, file)
            file.flush()
            os.fsync(file.fileno())
        home = self._folder / DISCARDED if discard else self._folder
        home.mkdir(exist_ok=True)
        return self._scratch.rename(home / self.name)

    def _metadata(self, labels: dict[str, str]) -> dict[str, Any]:
        def extent() -> dict[str, Any]:  # Made twice, or the YAML would hold an alias.
            return {
                "starting_time": {"nanoseconds_since_epoch": self._first},
                "duration": {"nanoseconds": self._last - self._first},
                "message_count": self._counts.total(),
            }

        topics = [
            {
                "message_count": self._counts[topic],
                "topic_metadata": {
                    "name": topic,
                    "type": kind,
                    "serialization_format": "cdr",
                    "offered_qos_profiles": "",
                    "type_description_hash": typestore().hash_rihs01(kind),
                },
            }
            for topic, (_, kind) in self._channels.items()
        ]
        return extent() | {
            "version": 8,
            "storage_identifier": "mcap",
            "relative_file_paths": [f"{self.name}.mcap"],
            "files": [extent() | {"path": f"{self.name}.mcap"}],
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
            "custom_data": labels,
            "ros_distro": os.environ.get("ROS_DISTRO", "jazzy"),
        }


def _claim_name(folder: Path) -> str:
    (folder / UNFINISHED).mkdir(parents=True, exist_ok=True)
    while True:
        places = (folder / UNFINISHED, folder, folder / DISCARDED)
        names = [path.name for place in places for path in place.glob("ep_*")]
        taken = [int(match[1]) for name in names if (match := re.fullmatch(r"ep_(\d+)", name))]
        name = f"ep_{max(taken, default=0) + 1:04d}"
        try:
            (folder / UNFINISHED / name).mkdir()
        except FileExistsError:  # Another recorder shares the folder.
            continue
        return name
