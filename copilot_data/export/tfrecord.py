"""`tf.train.Example` records in a TFRecord file, without TensorFlow.

A record is a whole episode with all its images. Protobuf's own classes would need it in memory
twice over, so the few fields that an Example has are encoded here, and stream from a spool.
"""

import struct
from collections.abc import Iterable
from typing import BinaryIO

import google_crc32c
import numpy as np

from copilot_core.arrays import Array
from copilot_data.export.spool import Spool

LARGEST = 2**31 - 1
"""Bytes in a protobuf message."""

_BYTES, _FLOATS, _INTEGERS = 1, 2, 3  # the fields of tf.train.Feature


class Example:
    """One record, whose values wait in a spool."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._entries: list[tuple[bytes, list[int]]] = []  # a head, and the spooled rest
        self._size = 0

    def __len__(self) -> int:
        return len(_head(1, self._size)) + self._size

    def add_bytes(self, key: str, values: Iterable[bytes]) -> None:
        """Add a list of byte strings."""
        self._add(key, _BYTES, values)

    def add_numbers(self, key: str, values: Array) -> None:
        """Add an array, flattened: floats as float32, and anything else as int64."""
        if values.dtype.kind == "f":
            self._add(key, _FLOATS, [values.astype("<f4").tobytes()])
        else:
            unsigned = values.astype(np.int64).view(np.uint64).ravel().tolist()
            self._add(key, _INTEGERS, [b"".join(map(_varint, unsigned))])

    def write(self, file: BinaryIO) -> None:
        """Append the record: its length and its bytes, each followed by a checksum."""
        length = struct.pack("<Q", len(self))
        file.write(length + _masked(google_crc32c.value(length)))
        checksum = 0

        def put(data: bytes) -> None:
            nonlocal checksum
            checksum = google_crc32c.extend(checksum, data)
            file.write(data)

        put(_head(1, self._size))
        for head, rest in self._entries:
            put(head)
            for index in rest:
                put(self._spool[index])
        file.write(_masked(checksum))

    def _add(self, key: str, kind: int, values: Iterable[bytes]) -> None:
        rest = [self._spool.add(_head(1, len(value)) + value) for value in values]
        size, name = sum(map(self._spool.size, rest)), key.encode()
        # From the inside out: the list, the Feature, its key, and the map's entry.
        head = _head(kind, size)
        head = _head(1, len(name)) + name + _head(2, len(head) + size) + head
        head = _head(1, len(head) + size) + head
        self._entries.append((head, rest))
        self._size += len(head) + size


def _head(field: int, size: int) -> bytes:
    return bytes([field << 3 | 2]) + _varint(size)


def _varint(number: int) -> bytes:
    groups = bytearray()
    while number > 0x7F:
        groups.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*groups, number])


def _masked(checksum: int) -> bytes:
    return struct.pack("<I", ((checksum >> 15 | checksum << 17) + 0xA282EAD8) & 0xFFFFFFFF)
