"""Bytes that wait on disk, so that memory does not grow with the data."""

import os
from pathlib import Path
from tempfile import TemporaryFile
from typing import Self


class Spool:
    """A list of byte strings in a nameless file."""

    def __init__(self, folder: Path) -> None:
        """The file is in `folder`, since the usual temporary one is often in memory."""
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115
        self._starts = [0]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, data: bytes) -> int:
        """Append `data` and return its index."""
        self._file.seek(0, os.SEEK_END)
        self._starts.append(self._starts[-1] + self._file.write(data))
        return len(self._starts) - 2

    def size(self, index: int) -> int:
        """Return the length of one entry."""
        return self._starts[index + 1] - self._starts[index]

    def __getitem__(self, index: int) -> bytes:
        self._file.seek(self._starts[index])
        return self._file.read(self.size(index))
