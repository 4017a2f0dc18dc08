"""Making whole bags of the episodes that a killed recorder or a full disk left cut off."""

import shutil
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

import zstandard
from mcap import records
from mcap.exceptions import McapError
from mcap.stream_reader import StreamReader, breakup_chunk

from copilot_core.errors import UserError
from copilot_data.bag import LABELS_VERSION, UNFINISHED, VERSION_LABEL, Bag
from copilot_data.bag_file import HASH_KEY, QOS_KEY, BagFile, Channel
from copilot_data.shelf import Claim
from copilot_data.storage import LABELS_RECORD, RawMessage

UNREAD = "unread.bin"
_DAMAGE = (McapError, struct.error, zstandard.ZstdError, ValueError, KeyError, OverflowError)
_LARGEST_RECORD = 1 << 29  # A damaged length must not ask for all the memory.


class Recovery(NamedTuple):
    """What became of one unfinished episode."""

    state: Literal["recovered", "empty", "in use", "failed"]
    path: Path  # where it is now
    sentence: str


class Salvage:
    """Reads all that can be read of an MCAP file of ours, whole, cut off or damaged."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._schemas: dict[int, records.Schema] = {}
        self._topics: dict[int, tuple[str, str]] = {}
        self.labels: dict[str, str] = {}
        self.channels: dict[str, Channel] = {}
        self.unread: list[tuple[int, int]] = []  # spans of bytes

    def messages(self) -> Iterator[RawMessage]:
        """Yield the messages of every chunk whose checksum holds."""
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
                except (*_DAMAGE, MemoryError):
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
        for inner in breakup_chunk(record, True) if isinstance(record, records.Chunk) else ():
            if isinstance(inner, records.Message):
                topic, kind = self._topics[inner.channel_id]
                messages.append(RawMessage(topic, kind, inner.log_time, inner.data))
            elif isinstance(inner, records.Schema):
                self._schemas[inner.id] = inner
            elif isinstance(inner, records.Channel):
                schema, extra = self._schemas[inner.schema_id], inner.metadata
                self._topics[inner.id] = (inner.topic, schema.name)
                self.channels[inner.topic] = Channel(
                    schema.data.decode(), extra.get(HASH_KEY, ""), extra.get(QOS_KEY, "")
                )
        return messages


def unfinished(folder: Path) -> list[Path]:
    """Return the episodes of a folder of bags that are open, or were cut off."""
    return sorted(path for path in (folder / UNFINISHED).glob("ep_*") if path.is_dir())


def recover(scratch: Path) -> Recovery:
    """Recover an unfinished episode, unless a live recorder holds it.

    The cut file is only read, until a whole copy is on the disk. So this too can be killed.
    """
    name = scratch.name
    try:
        if (claim := Claim.take(scratch)) is None:
            return Recovery("in use", scratch, f"{name} is held by a running recorder")
        with claim.file:
            return _recover(claim)
    except OSError as error:
        size = sum(path.stat().st_size for path in scratch.glob("*.mcap")) / 1e6
        cure = f"it needs {size + 1:.0f} MB free in {scratch.parents[1]}, and leave to write there"
        return Recovery("failed", scratch, f"cannot recover {name} ({error.strerror}): {cure}")
    except UserError as error:
        return Recovery("failed", scratch, str(error).removesuffix("."))


def _recover(claim: Claim) -> Recovery:
    name = claim.scratch.name
    claim.reserve.unlink(missing_ok=True)
    if not claim.ready.is_dir():
        if next(Salvage(claim.path).messages(), None):
            claim.prepare(lambda draft: _copy(claim.path, draft))
        elif claim.path.stat().st_size:
            path = claim.publish(discard=True)
            return Recovery("empty", path, f"{name} holds no readable message: moved to {path}")
        else:
            shutil.rmtree(claim.scratch)
            return Recovery("empty", claim.scratch, f"{name} was empty, and is removed")
    outcome = Bag(claim.ready).labels.get("outcome") or "unlabelled"
    path = claim.publish(discard=outcome == "discarded")
    return Recovery("recovered", path, f"recovered {path}: {outcome}")


def _copy(cut: Path, draft: Path) -> None:
    draft.mkdir()
    salvage = Salvage(cut)
    with (draft / cut.name).open("xb") as file:
        bag = BagFile(draft / cut.name, file)
        bag.channels = salvage.channels
        for message in salvage.messages():
            bag.write(message)
        if (version := salvage.labels.get(VERSION_LABEL, "1")) != str(LABELS_VERSION):
            raise UserError(f"{cut} has format version {version}: upgrade teleop_copilot.")
        # An outcome is stored only after the last message, so one that is found is true.
        bag.close({"outcome": "interrupted", **salvage.labels, "recovered": "true"})
    if salvage.unread:
        with (draft / UNREAD).open("xb") as copy:
            salvage.copy_unread(copy)
