"""Raw messages out of one storage file, which is never written to."""

import shutil
import sqlite3
import struct
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import zstandard
from mcap.exceptions import McapError
from mcap.reader import SeekingReader
from rosbags.rosbag1 import Reader, ReaderError

from copilot_core.errors import UserError
from copilot_core.files.inputs import refuse_lfs_pointer
from copilot_data.bags.reading.mcap_file import read_mcap, read_summary
from copilot_data.bags.reading.messages import Definition, Found, RawMessage
from copilot_data.bags.reading.ros1 import read_ros1

UNFINISHED = ".recording"  # the folder that holds an episode until it has an outcome
SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd", ".bag")

_DAMAGE = (McapError, struct.error, sqlite3.DatabaseError, zstandard.ZstdError)
# What the readers raise on nonsense inside a record; lz4 raises RuntimeError.
_GARBLED = (ValueError, KeyError, RuntimeError, OverflowError, MemoryError)


def read_storage(
    path: Path,
    labels: dict[str, str],
    definitions: dict[str, Definition] | None = None,
    whole: Path | None = None,
) -> Iterator[RawMessage]:
    """Yield every message of an MCAP or sqlite3 file, plain or in zstd, or of a ROS 1 bag.

    Args:
        path: The file.
        labels: Receives the episode's labels, if the file carries them.
        definitions: Receives those of the message types, if the file carries them.
        whole: The folder of the split recording that it is a part of, if it is one.
    """
    refuse_lfs_pointer(path)
    count = 0
    try:
        for message in _read(path, Found(labels, {} if definitions is None else definitions)):
            count += 1
            yield message
    except OSError as error:
        reason = error.strerror or "it is missing or damaged"
        raise UserError(f"cannot read {path} ({reason}): restore that file.") from error
    except _DAMAGE + _GARBLED as error:
        cure = (
            "copy it again from its source, or leave it out with `teleop-copilot label --exclude`"
        )
        if path.suffix == ".mcap":
            recover = f"`teleop-copilot recover {whole or path} --out NEW`"
            cure = f"save what it holds with {recover}, {cure}"
        if UNFINISHED in path.resolve().parts:
            cure = f"if its recorder is gone, save it with `teleop-copilot recover {path.parent}`"
        raise UserError(f"{path} is cut off or damaged after {count} messages: {cure}.") from error


def peek(path: Path, labels: dict[str, str]) -> int:
    """Fill in a file's labels, and return the ns of its first message, as far as it can be read."""
    if ".mcap" not in path.suffixes:  # No other has labels.
        return found[0] if (found := extent(path)) else 0
    with suppress(OSError, *_DAMAGE, *_GARBLED):
        if path.suffix == ".mcap" and (start := read_summary(path, labels)) is not None:
            return start
    first = None
    with suppress(UserError):
        for message in read_storage(path, labels):
            first = message.received if first is None else min(first, message.received)
    return first or 0


def extent(path: Path) -> tuple[int, int] | None:
    """Return the ns of a file's first and last message, as far as it can be read."""
    with suppress(OSError, ReaderError, *_DAMAGE, *_GARBLED):
        if found := _indexed_extent(path):
            return found
    times: list[int] = []
    with suppress(UserError):
        for message in read_storage(path, {}):
            times.append(message.received)
    return (min(times), max(times)) if times else None


def _indexed_extent(path: Path) -> tuple[int, int] | None:
    if path.suffix == ".mcap":
        with path.open("rb") as file:
            summary = SeekingReader(file).get_summary()
        if summary and (counted := summary.statistics) and counted.message_count:
            return counted.message_start_time, counted.message_end_time
    elif path.suffix == ".bag":
        with Reader(path) as reader:
            return (reader.start_time, reader.end_time) if reader.message_count else None
    elif path.suffix == ".db3":
        with closing(_connect(path)) as database:
            found = database.execute(
                "SELECT min(timestamp), max(timestamp) FROM messages"
            ).fetchone()
            return None if found[0] is None else found
    return None


def _read(path: Path, found: Found) -> Iterator[RawMessage]:
    readers = {".zstd": _read_zstd, ".mcap": read_mcap, ".bag": read_ros1}
    return readers.get(path.suffix, _read_sqlite)(path, found)


def _read_zstd(path: Path, found: Found) -> Iterator[RawMessage]:
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, path.stem)
        with zstandard.open(path, "rb") as source, plain.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        yield from _read(plain, found)


def _connect(path: Path) -> sqlite3.Connection:
    # Without `immutable`, SQLite writes journal files beside the recording.
    return sqlite3.connect(f"{path.resolve(strict=True).as_uri()}?immutable=1", uri=True)


def _read_sqlite(path: Path, found: Found) -> Iterator[RawMessage]:
    with closing(_connect(path)) as database:
        with suppress(sqlite3.OperationalError):  # Bags before Iron have no such table.
            query = (
                "SELECT topic_type, encoding, encoded_message_definition FROM message_definitions"
            )
            for kind, encoding, text in database.execute(query):
                found.definitions[kind] = Definition(encoding, text)
        query = """SELECT name, type, timestamp, data FROM messages
                   JOIN topics ON topics.id = topic_id ORDER BY messages.id"""
        yield from map(RawMessage._make, database.execute(query))
