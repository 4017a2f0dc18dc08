"""Reading an MCAP file that may be cut off or damaged. It is never written to."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import zstandard
from mcap import records
from mcap.exceptions import McapError
from mcap.stream_reader import StreamReader, breakup_chunk

from copilot_core.files.inputs import to_text
from copilot_data.bags.reading.mcap_file import LABELS_RECORD
from copilot_data.bags.reading.messages import RawMessage
from copilot_data.bags.writing.bag_file import HASH_KEY, QOS_KEY, Channel

_DAMAGE = (
    *(McapError, struct.error, zstandard.ZstdError, RuntimeError),  # the last is lz4's
    *(ValueError, KeyError, OverflowError, MemoryError),  # from nonsense in a length or a number
)
_LARGEST_RECORD = 1 << 29


class Salvage:
    """Reads all that can be read of an MCAP file: whole, cut off or damaged."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._schemas: dict[int, records.Schema] = {}
        self._topics: dict[int, tuple[str, str]] = {}
        self.labels: dict[str, str] = {}
        self.channels: dict[str, Channel] = {}
        self.unread: list[tuple[int, int]] = []  # spans of bytes

    def messages(self) -> Iterator[RawMessage]:
        """Yield every message that is complete, but none of a chunk whose checksum fails."""
        with self._path.open("rb") as file:
            reader = StreamReader(file, emit_chunks=True, record_size_limit=_LARGEST_RECORD).records
            start = 0
            while True:
                try:
                    record = next(reader)
                except _DAMAGE:
                    break
                if isinstance(record, records.DataEnd):  # Only the index follows.
                    return
                try:
                    messages = self._take(record)
                except _DAMAGE:
                    self.unread.append((start, file.tell()))
                else:
                    yield from messages
                start = file.tell()
        if start < (size := self._path.stat().st_size):
            self.unread.append((start, size))

    def copy_unread(self, copy: BinaryIO) -> None:
        """Write out the bytes that `messages` could not read."""
        with self._path.open("rb") as file:
            for start, end in self.unread:
                file.seek(start)
                while block := file.read(min(end - file.tell(), 1 << 20)):
                    copy.write(block)

    def _take(self, record: records.McapRecord) -> list[RawMessage]:
        if isinstance(record, records.Metadata) and record.name == LABELS_RECORD:
            self.labels |= record.metadata
        messages = []
        for inner in breakup_chunk(record, True) if isinstance(record, records.Chunk) else [record]:
            if isinstance(inner, records.Message):
                topic, kind = self._topics[inner.channel_id]
                messages.append(RawMessage(topic, kind, inner.log_time, inner.data))
            elif isinstance(inner, records.Schema):
                self._schemas[inner.id] = inner
            elif isinstance(inner, records.Channel):
                schema, extra = self._schemas[inner.schema_id], inner.metadata
                self._topics[inner.id] = (inner.topic, schema.name)
                described = (extra.get(HASH_KEY, ""), extra.get(QOS_KEY, ""), schema.encoding)
                text = to_text(schema.data, self._path).text
                self.channels[inner.topic] = Channel(text, *described)
        return messages
