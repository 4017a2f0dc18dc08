"""Many CDR messages of one type, decoded at once.

Messages whose strings and sequence lengths agree have every number at the same offset. So one of
them is walked, and the rest are cut into columns as a block of bytes.
"""

import struct
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype

from copilot_core.arrays import Array
from copilot_data.bags.reading.messages import typestore

_NUMBERS = {"bool": "u1", "byte": "u1", "char": "u1", "float32": "f4", "float64": "f8"} | {
    f"{name}{8 * size}": f"{name[0]}{size}" for name in ("int", "uint") for size in (1, 2, 4, 8)
}
_PREFIX = 4  # bytes that name the encoding; alignment counts from their end


class Layout:
    """Where the fields of one message lie. A path is such as `transforms.0.header.frame_id`."""

    def __init__(self, data: bytes, kind: str) -> None:
        typestore().deserialize_cdr(data, kind)  # It refuses what is not such a message.
        self._data, self._at, self._order = data, _PREFIX, "<" if data[1] else ">"
        self.numbers: dict[str, tuple[int, np.dtype[Any], int]] = {}  # offset, type, count
        self.strings: dict[str, str] = {}
        self.lengths: dict[str, int] = {}
        self.shape = [0, 1]  # the offsets of the bytes that decide the layout
        self._walk("", Nodetype.NAME, kind)

    def _length(self) -> int:
        self._at += -self._at % 4
        (length,) = struct.unpack_from(f"{self._order}I", self._data, self._at)
        self._keep(4)
        return length

    def _keep(self, size: int) -> None:
        self.shape += range(self._at, self._at + size)
        self._at += size

    def _number(self, path: str, name: str, count: int) -> None:
        kind = np.dtype(self._order + _NUMBERS[name])
        self._at += -(self._at - _PREFIX) % kind.itemsize if count else 0
        self.numbers[path] = (self._at, kind, count)
        self._at += count * kind.itemsize

    def _walk(self, path: str, node: Nodetype, about: Any) -> None:
        if node == Nodetype.NAME:
            for name, field in typestore().fielddefs[about][1]:
                self._walk(f"{path}.{name}" if path else name, *field)
        elif node != Nodetype.BASE:
            (inner, what), count = about
            self.lengths[path] = count = self._length() if node == Nodetype.SEQUENCE else count
            if inner == Nodetype.BASE and what[0] != "string":
                self._number(path, what[0], count)
            else:
                for index in range(count):
                    self._walk(f"{path}.{index}", inner, what)
        elif about[0] == "string":
            length = self._length()
            self.strings[path] = self._data[self._at : self._at + length - 1].decode()
            self._keep(length)
        else:
            self._number(path, about[0], 1)


class Columns:
    """Some of a topic's messages, which share a layout."""

    def __init__(self, index: Array, block: Array, layout: Layout) -> None:
        self.index = index  # (m,): which of the topic's messages these are
        self.strings, self.lengths = layout.strings, layout.lengths
        self._block, self._numbers = block, layout.numbers

    def numbers(self, *paths: str) -> Array:
        """Return those fields side by side, with a row for each message."""
        parts = []
        for offset, kind, count in (self._numbers[path] for path in paths):
            cut = self._block[:, offset : offset + count * kind.itemsize]
            parts.append(np.ascontiguousarray(cut).view(kind))
        return np.hstack(parts)

    def stamps(self, header: str = "header") -> Array:
        """Return a header's stamps in ns: zeros if there is no header."""
        if f"{header}.stamp.sec" not in self._numbers:
            return np.zeros(len(self.index), np.int64)
        parts = self.numbers(f"{header}.stamp.sec", f"{header}.stamp.nanosec").astype(np.int64)
        return parts[:, 0] * 10**9 + parts[:, 1]


def to_columns(messages: list[bytes], kind: str) -> Iterator[Columns]:
    """Yield the messages, in a group for each layout."""
    sizes = np.fromiter(map(len, messages), np.int64, len(messages))
    for size in np.unique(sizes):
        index = np.flatnonzero(sizes == size)
        chosen = messages if len(index) == len(messages) else [messages[i] for i in index]
        block = np.frombuffer(b"".join(chosen), np.uint8).reshape(len(index), size)
        yield from _by_layout(index, block, kind)


def _by_layout(index: Array, block: Array, kind: str) -> Iterator[Columns]:
    layout = Layout(block[0].tobytes(), kind)
    shapes = block[:, layout.shape]
    same = (shapes == shapes[0]).all(axis=1)
    yield Columns(index, block, layout) if same.all() else Columns(index[same], block[same], layout)
    others = defaultdict(list)
    for row in np.flatnonzero(~same):
        others[shapes[row].tobytes()].append(row)
    for rows in others.values():
        yield from _by_layout(index[rows], block[rows], kind)
