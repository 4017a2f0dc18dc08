"""An MCAP file, from front to back.

Messages are cut out here, since the mcap package takes longer over each than decoding it does.
The rare records are left to that package.
"""

import io
import os
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import EndOfFile
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.stream_reader import get_chunk_data_stream, read_magic

from copilot_core.files.inputs import to_text
from copilot_data.bags.reading.messages import Definition, Found, RawMessage

LABELS_RECORD = "teleop_copilot"
_TEXT_SCHEMAS = ("ros2msg", "ros2idl", "ros1msg", "omgidl")  # Others may be binary.
_RECORD = struct.Struct("<BQ")  # opcode, length
_MESSAGE = struct.Struct("<H4xQ8x")  # channel, log time
_TAIL = struct.Struct("<9xQ20x")  # the footer's summary_start
_MESSAGE_CODE = int(Opcode.MESSAGE)
_FOOTER_SIZE, _DATA_END_SIZE = 37, 13


def read_mcap(path: Path, found: Found) -> Iterator[RawMessage]:
    """Yield every message in the order stored, and check whatever checksums the file has."""
    schemas: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}

    def take(opcode: int, body: bytes) -> None:
        stream = ReadDataStream(io.BytesIO(body))
        if opcode == Opcode.SCHEMA:
            schema = records.Schema.read(stream)
            schemas[schema.id] = schema.name
            if schema.encoding in _TEXT_SCHEMAS:
                text = to_text(schema.data, path).text
                found.definitions[schema.name] = Definition(schema.encoding, text)
        elif opcode == Opcode.CHANNEL:
            channel = records.Channel.read(stream)
            kind = schemas.get(channel.schema_id, "unknown")
            # What is not CDR gets a type that nothing tries to decode.
            other = f" ({channel.message_encoding})" if channel.message_encoding != "cdr" else ""
            channels[channel.id] = (channel.topic, kind + other)
        elif opcode == Opcode.METADATA:
            metadata = records.Metadata.read(stream)
            if metadata.name == LABELS_RECORD:
                found.labels.update(metadata.metadata)

    new, record_at, message_at = tuple.__new__, _RECORD.unpack_from, _MESSAGE.unpack_from
    with path.open("rb") as file:
        for block in _blocks(file):
            at, size = 0, len(block)
            while at < size:
                opcode, length = record_at(block, at)
                start, at = at + 9, at + 9 + length
                if at > size:
                    raise EndOfFile
                if opcode == _MESSAGE_CODE:
                    channel, received = message_at(block, start)
                    topic, kind = channels[channel]
                    yield new(RawMessage, (topic, kind, received, block[start + 22 : at]))
                elif opcode in (Opcode.SCHEMA, Opcode.CHANNEL, Opcode.METADATA):
                    take(opcode, block[start:at])


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    """Yield runs of records: the content of a chunk, or one record that lies outside any."""
    size, checked = os.fstat(file.fileno()).st_size, _has_checksum(file)
    file.seek(0)
    magic = file.read(8)
    read_magic(ReadDataStream(io.BytesIO(magic)))
    checksum, at = zlib.crc32(magic), 8
    while True:
        head = file.read(9)
        opcode, length = _RECORD.unpack(head)
        at += 9 + length
        if at > size:
            raise EndOfFile
        body = file.read(length)
        if opcode == Opcode.CHUNK:
            chunk = records.Chunk.read(ReadDataStream(io.BytesIO(body)))
            stream, count = get_chunk_data_stream(chunk, validate_crc=True)
            yield stream.read(count)
        elif opcode == Opcode.FOOTER:
            read_magic(ReadDataStream(file))
            return
        elif opcode == Opcode.DATA_END:
            if checked and struct.unpack_from("<I", body)[0] not in (0, checksum):
                raise ValueError("the data section's checksum is wrong")
        else:
            yield head + body
        if checked:
            checksum = zlib.crc32(body, zlib.crc32(head, checksum))


def _has_checksum(file: BinaryIO) -> bool:
    """Return whether the data section may have a checksum, which most writers leave out."""
    footer = file.seek(0, os.SEEK_END) - _FOOTER_SIZE
    if footer < _DATA_END_SIZE:
        return True
    file.seek(footer)
    (summary,) = _TAIL.unpack(file.read(_FOOTER_SIZE))
    file.seek(max(min(summary or footer, footer) - _DATA_END_SIZE, 0))
    return file.read(_DATA_END_SIZE) != _RECORD.pack(Opcode.DATA_END, 4) + bytes(4)


def read_summary(path: Path, labels: dict[str, str]) -> int | None:
    """Fill in the labels from the file's index, and return its start in ns: None without one."""
    with path.open("rb") as file:
        reader = SeekingReader(file)
        summary = reader.get_summary()
        if not (summary and summary.statistics):
            return None
        if len(summary.metadata_indexes) < summary.statistics.metadata_count:
            return None
        for metadata in reader.iter_metadata():
            if metadata.name == LABELS_RECORD:
                labels.update(metadata.metadata)
        return summary.statistics.message_start_time
