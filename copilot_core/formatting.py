"""Figures and tables as text, for the terminal and the reports alike."""

from collections.abc import Iterable, Sequence
from typing import Any


def one_line(text: str) -> str:
    """Return text from a file with its line breaks and control codes spelt out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def number(value: float | None, digits: int, unit: str = "", factor: float = 1) -> str | None:
    """Return a value with its unit, or None if it is missing."""
    return None if value is None else f"{factor * value:.{digits}f}{unit}"


def interval(ends: Iterable[float] | None, digits: int, joint: str, factor: float = 1) -> str:
    """Return an interval's ends with `joint` between them, or nothing if there is none."""
    return joint.join(f"{factor * end:.{digits}f}" for end in ends or ())


def with_interval(value: float | None, ends: Iterable[float] | None, digits: int) -> str:
    """Return a value and its interval, as in `0.85 [0.80, 0.90]`. A missing value is a dash."""
    text = number(value, digits) or "-"
    return f"{text} [{interval(ends, digits, ', ')}]" if ends else text


def figure(summary: dict[str, Any], key: str, digits: int) -> str:
    """Return a summary's value, with its 95 % interval if it has one."""
    return with_interval(summary[key], summary.get(f"{key}_interval"), digits)


def aligned(rows: Iterable[Sequence[object]]) -> list[list[str]]:
    """Return a table's cells, each padded to the width of its column. None shows as a dash."""
    cells = [["-" if cell is None else one_line(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [list(map(str.ljust, row, widths)) for row in cells]
