"""The bytes of one rosbag2 bag: an MCAP file that is readable up to any cut, and its metadata."""

import json
import os
from collections import Counter
from functools import cache
from pathlib import Path
from typing import IO, Any, BinaryIO, NamedTuple, cast

from mcap.writer import Writer
from ruamel.yaml import YAML

from copilot_data.bags.bag import LABELS_VERSION, METADATA, VERSION_LABEL
from copilot_data.bags.reading.mcap_file import LABELS_RECORD
from copilot_data.bags.reading.messages import RawMessage, typestore

QOS_KEY, HASH_KEY = "offered_qos_profiles", "topic_type_hash"  # of an MCAP channel's metadata
_CHUNK = 1 << 20
_UNLIMITED = {"sec": 9223372036, "nsec": 854775807}
LATCHED = json.dumps(
    [
        {"history": 1, "depth": 100, "reliability": 1, "durability": 1, "liveliness": 1}
        | dict.fromkeys(("deadline", "lifespan", "liveliness_lease_duration"), _UNLIMITED)
        | {"avoid_ros_namespace_conventions": False}
    ]
)
"""Reliable and transient-local in rmw's numbers, so that `ros2 bag play` latches a topic too."""


class Channel(NamedTuple):
    """What a bag says of a topic, so that it can be read where its type is not installed."""

    definition: str  # the type's .msg text, with those of the types that it holds
    type_hash: str = ""
    qos: str = ""
    encoding: str = "ros2msg"  # of the definition; or ros2idl, or nothing if there is none


@cache
def standard_channel(kind: str) -> Channel:
    """Return the description of a topic whose type comes with ROS."""
    store = typestore()
    return Channel(store.generate_msgdef(kind, ros_version=2)[0], store.hash_rihs01(kind))


class _Spool:
    """Holds bytes until the disk has taken them, so that a failed write can be tried again."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._total = file, 0
        self.waiting = bytearray()

    def write(self, data: bytes) -> None:
        self.waiting += data
        self._total += len(data)

    def tell(self) -> int:
        return self._total

    def flush(self) -> None:
        while self.waiting:
            del self.waiting[: os.write(self._file.fileno(), self.waiting)]


class BagFile:
    """Writes to an open file at `path`. After an OSError, `close` may still succeed."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path, self._file, self._spool = path, file, _Spool(file)
        self._writer = Writer(cast(IO[bytes], self._spool), chunk_size=_CHUNK)
        self._writer.start(profile="ros2")
        self._schemas: dict[str, int] = {}
        self._topics: dict[str, tuple[int, str, Channel]] = {}
        self._counts: Counter[str] = Counter()
        self._first = self._last = 0
        self.channels: dict[str, Channel] = {}  # by topic; those of standard types need no entry

    @property
    def size(self) -> int:
        """The bytes written so far."""
        return self._spool.tell()

    @property
    def count(self) -> int:
        """The messages written so far."""
        return self._counts.total()

    def write(self, message: RawMessage) -> None:
        """Append a serialised message."""
        topic, kind, received, data = message
        if topic not in self._topics:
            self._register(topic, kind)
        self._writer.add_message(self._topics[topic][0], received, data, received)
        self._counts[topic] += 1
        self._first, self._last = min(self._first or received, received), max(self._last, received)
        if self._spool.waiting:
            self._spool.flush()

    def label(self, labels: dict[str, str]) -> dict[str, str]:
        """Store labels after every message so far, and return them. Later ones count."""
        labels = {VERSION_LABEL: str(LABELS_VERSION), **labels}
        self.flush()
        self._writer.add_metadata(LABELS_RECORD, labels)
        self.flush()
        return labels

    def flush(self) -> None:
        """Hand everything to the system, where this process's death cannot reach it."""
        self._writer.flush()

    def close(self, labels: dict[str, str]) -> None:
        """Write the last labels, the index and the metadata. The file stays open."""
        labels = self.label(labels)
        self._writer.finish()
        self._spool.flush()
        os.fsync(self._file.fileno())
        yaml = YAML(typ="safe")
        yaml.default_flow_style, yaml.width = False, 1 << 20  # a value to a line, as rosbag2 has it
        with self._path.with_name(METADATA).open("wb") as file:
            yaml.dump({"rosbag2_bagfile_information": self._metadata(labels)}, file)
            file.flush()
            os.fsync(file.fileno())

    def _register(self, topic: str, kind: str) -> None:
        channel = self.channels.get(topic) or standard_channel(kind)
        if kind not in self._schemas:
            text = channel.definition.encode()
            self._schemas[kind] = self._writer.register_schema(kind, channel.encoding, text)
        extra = {QOS_KEY: channel.qos, HASH_KEY: channel.type_hash}
        number = self._writer.register_channel(topic, "cdr", self._schemas[kind], extra)
        self._topics[topic] = (number, kind, channel)

    def _metadata(self, labels: dict[str, str]) -> dict[str, Any]:
        def extent() -> dict[str, Any]:  # Made twice, or the YAML would hold an alias.
            return {
                "starting_time": {"nanoseconds_since_epoch": self._first},
                "duration": {"nanoseconds": self._last - self._first},
                "message_count": self.count,
            }

        topics = [
            {
                "message_count": self._counts[topic],
                "topic_metadata": {
                    "name": topic,
                    "type": kind,
                    "serialization_format": "cdr",
                    QOS_KEY: channel.qos,
                    "type_description_hash": channel.type_hash,
                },
            }
            for topic, (_, kind, channel) in self._topics.items()
        ]
        return extent() | {
            "version": 8,
            "storage_identifier": "mcap",
            "relative_file_paths": [self._path.name],
            "files": [extent() | {"path": self._path.name}],
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
            "custom_data": labels,
            "ros_distro": os.environ.get("ROS_DISTRO", "jazzy"),
        }
