"""CSV files that a spreadsheet opens as they were meant."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from copilot_core.files.outputs import whole_file

# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_TEXT = re.compile(r"\s*([=+\-@'\uff1d\uff0b\uff0d\uff20]|[.$(]?\d|(true|false)$)|[\t\r]", re.I)


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Write the rows, whole or not at all. Text that would not stay text gets a leading `'`."""
    # Excel takes a file for UTF-8 only by its byte-order mark.
    with (
        whole_file(path) as scratch,
        scratch.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file,
    ):
        # All text is quoted: where the list separator is `;`, one inside a cell would split it.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([_guarded(cell) for cell in row] for row in rows)


def _guarded(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _NOT_TEXT.match(cell) else cell
