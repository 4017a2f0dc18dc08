"""A log as people save it: any usual separator, with titles, units and comments around the rows."""

import csv
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from copilot_core.errors import UserError, first_line
from copilot_core.files.inputs import Text, to_text
from copilot_core.files.size_limits import LOG_BYTES, read_up_to

_SEPARATORS = "\t;|, "  # Those that a number can hold come last.
_NUMBER = re.compile(r"'?[-+\u2212]?[.,]?\d[\d.,'\u2019\s]*(e[-+]?\d+)?", re.I)
_UNIT = re.compile(r"[\[(].*[\])]|-|1|[mcnuμk]?[ms]|[km]?n.?m?m?|rad|deg|sec|in|lbf|\W", re.I)
_COMMENT = re.compile(r"^\s*(#(?!N/A|[A-Z/0]+[!?])|%|//)+ *")  # `#DIV/0!` is a cell.
_SAMPLE = 300  # lines that the separator and the header are looked for in


class Row(NamedTuple):
    """The cells of one line, without empty ones at its end."""

    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """A log's text. Without a header, its columns have empty names."""

    path: Path
    names: list[str]  # with the units of a second header row in brackets
    rows: list[Row]  # every one after the header that is not blank or a comment, at full width
    cut_off: int | None  # the last line, if it is incomplete and so left out

    def describe(self, column: int) -> str:
        """Return a column as a message names it."""
        return f"column {self.names[column] or column + 1}"


def read_text(path: Path) -> Text:
    """Return a log's text."""
    try:
        raw = read_up_to(path, LOG_BYTES)
    except OSError as error:
        raise UserError(f"cannot read {path} ({error.strerror}): check the path.") from error
    if raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UserError(f"{path} is a workbook or an archive: save its sheet as CSV.")
    return to_text(raw, path)


def parse_table(path: Path, text: str) -> Table:
    """Find the separator, the header and the rows."""
    text = unicodedata.normalize("NFKC", text)
    lines = re.split(r"\r*\n|\r", text.replace("\ufeff", "").rstrip("\x00\x1a"))
    separator = next((s for s in _SEPARATORS if _parts(path, lines, s)), None)
    if separator is None:
        raise UserError(
            f"{path} holds no rows of numbers, parted by commas, semicolons, tabs or spaces: give "
            "a log with a column for the time and three or more for a pose."
        )
    rows = _rows(path, lines, separator)
    header, units, body = _header(rows, lines)
    width = len(header.cells) if header else max(len(row.cells) for row in body)
    names = header.cells if header else [""] * width
    body = [row for row in body if row.cells != names and row.cells != units]
    if units:
        pairs = zip(names, (*units, *[""] * width), strict=False)
        names = [_with_unit(name, unit.strip("[]()")) for name, unit in pairs]
    cut_off = None
    if body[-1].line == len(lines) and lines[-1].count(separator) < width - 1:
        cut_off = body.pop().line
    for line, cells in body:
        uneven = len(cells) > width or (separator == " " and len(cells) < width)
        if uneven and _is_data(cells):
            cause = "decimal commas need semicolons between the cells: save it so"
            cause = cause if separator == "," else "correct that line"
            raise UserError(f"{path}, line {line} has {len(cells)} cells, not {width}: {cause}.")
        cells += [""] * (width - len(cells))
    return Table(path, names, body, cut_off)


def _with_unit(name: str, unit: str) -> str:
    return name if unit in ("", "-", "1") or name.endswith((")", "]")) else f"{name} [{unit}]"


def _rows(path: Path, lines: list[str], separator: str) -> list[Row]:
    tidy = (_COMMENT.sub("", line) for line in lines)
    if separator == " ":  # `x [mm]` is one name.
        tidy = (re.sub(r"\s+([\[(])", r"\1", line.strip().replace("\t", " ")) for line in tidy)
    reader, rows = csv.reader(tidy, delimiter=separator, skipinitialspace=True), []
    try:
        for parts in reader:
            cells = [cell.strip() for cell in parts]
            while cells and not cells[-1]:
                cells.pop()
            rows += [Row(reader.line_num, cells)] if cells else []
    except csv.Error as error:
        raise UserError(
            f"{path}, line {reader.line_num} cannot be parsed ({first_line(error)}): look for a "
            "quotation mark that is not closed."
        ) from error
    return rows


def _numbers(cells: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)


def _is_data(cells: list[str]) -> bool:
    return _numbers(cells) >= 3


def _parts(path: Path, lines: list[str], separator: str) -> bool:
    """Return whether it parts a fair share of the first lines into numbers."""
    rows = _rows(path, lines[:_SAMPLE], separator)
    # `0,1 0,2 0,3` has commas, but its middle cells would then hold spaces.
    whole = [[c for c in row.cells if separator != "," or " " not in c] for row in rows]
    return 5 * sum(map(_is_data, whole)) > len(rows)


def _header(rows: list[Row], lines: list[str]) -> tuple[Row | None, list[str], list[Row]]:
    """Return the row of names, that of units, and the rows below them that are not comments."""

    def is_comment(row: Row) -> bool:
        return bool(_COMMENT.match(lines[row.line - 1]))

    data = [_is_data(row.cells) and not is_comment(row) for row in rows[:_SAMPLE]]
    if not any(data):
        return None, [], rows
    # A title may hold numbers too, but hardly three lines of it running.
    first = next((i for i in range(len(data)) if all(data[i : i + 3])), data.index(True))
    width = max(len(row.cells) for row in rows[first : first + 20] if not is_comment(row))
    above = [i for i in range(first) if not _is_data(rows[i].cells)]
    units = [i for i in above if all(_UNIT.fullmatch(c) for c in rows[i].cells if c)]
    named = [i for i in above if i not in units and sum(map(bool, rows[i].cells)) >= 4]
    if not named:
        return None, [], [row for row in rows[first:] if not is_comment(row)]
    at = min(reversed(named), key=lambda i: abs(len(rows[i].cells) - width))
    below = rows[at + 1].cells if at + 1 in units else []
    return rows[at], below, [r for r in rows[at + 1 + bool(below) :] if not is_comment(r)]
