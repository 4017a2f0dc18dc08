"""Raw messages out of one rosbag2 storage file, which is never written to."""

import shutil
import sqlite3
import struct
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import zstandard
from mcap import records
from mcap.exceptions import McapError
from mcap.stream_reader import StreamReader

from copilot_core.errors import UserError

SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
LABELS_RECORD = "teleop_copilot"

_DAMAGE = (McapError, struct.error, sqlite3.DatabaseError, zstandard.ZstdError)
# What the MCAP reader raises on nonsense inside a record; lz4 raises RuntimeError.
_GARBLED = (ValueError, KeyError, RuntimeError, OverflowError)


class RawMessage(NamedTuple):
    """One message as it was stored."""

    topic: str
    type: str
    received: int  # ns
    data: bytes  # CDR


def read_storage(path: Path, labels: dict[str, str]) -> Iterator[RawMessage]:
    """Yield every message of an MCAP or sqlite3 file, plain or compressed with zstd.

    Args:
        path: The file.
        labels: Receives the episode's labels, if the file carries them.
    """
    count = 0
    try:
        for message in _read(path, labels):
            count += 1
            yield message
    except OSError as error:
        raise UserError(f"cannot read {path} ({error.strerror}): restore that file.") from error
    except _DAMAGE + _GARBLED as error:
        raise UserError(
            f"{path} is cut off or damaged after {count} messages: copy it again from its "
            "source, or move the bag out of the folder."
        ) from error


def _read(path: Path, labels: dict[str, str]) -> Iterator[RawMessage]:
    if path.suffix == ".zstd":
        with tempfile.TemporaryDirectory() as folder:
            plain = Path(folder, path.stem)
            with zstandard.open(path, "rb") as source, plain.open("wb") as copy:
                shutil.copyfileobj(source, copy)
            yield from _read(plain, labels)
    elif path.suffix == ".mcap":
        yield from _read_mcap(path, labels)
    else:
        yield from _read_sqlite(path)


def _read_mcap(path: Path, labels: dict[str, str]) -> Iterator[RawMessage]:
    schemas: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}
    with path.open("rb") as file:
        for record in StreamReader(file, validate_crcs=True).records:
            if isinstance(record, records.Message):
                yield RawMessage(*channels[record.channel_id], record.log_time, record.data)
            elif isinstance(record, records.Schema):
                schemas[record.id] = record.name
            elif isinstance(record, records.Channel):
                channels[record.id] = (record.topic, schemas.get(record.schema_id, "unknown"))
            elif isinstance(record, records.Metadata) and record.name == LABELS_RECORD:
                labels.update(record.metadata)


def _read_sqlite(path: Path) -> Iterator[RawMessage]:
    # Without `immutable`, SQLite writes journal files beside the recording.
    uri = f"{path.resolve(strict=True).as_uri()}?immutable=1"
    with closing(sqlite3.connect(uri, uri=True)) as database:
        query = """SELECT name, type, timestamp, data FROM messages
                   JOIN topics ON topics.id = topic_id ORDER BY messages.id"""
        yield from map(RawMessage._make, database.execute(query))
