"""Figures as Markdown, which reads as well in a terminal as on a page."""

from collections.abc import Iterable, Sequence
from typing import Any


def share(value: float) -> str:
    """Return a number from 0 to 1 as the paper prints it."""
    return f"{value:.2f}".removeprefix("0")


def with_interval(summary: dict[str, Any], key: str = "success") -> str:
    """Return a summary's share, and its 95 % interval."""
    if summary[key] is None:
        return "-"
    low, high = summary[f"{key}_interval"]
    return f"{share(summary[key])} [{share(low)}, {share(high)}]"


def table(title: str, head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a table in aligned columns, under its title."""
    cells = [list(map(str, row)) for row in (head, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells]
    return "\n".join([title, "", *lines, ""])
