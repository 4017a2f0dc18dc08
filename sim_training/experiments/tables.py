"""Figures as Markdown, which reads as well in a terminal as on a page."""

from collections.abc import Iterable, Sequence
from typing import Any

from copilot_core.formatting import aligned, figure


def share(value: float) -> str:
    """Return a number from 0 to 1 as the paper prints it."""
    return f"{value:.2f}".removeprefix("0")


def with_interval(summary: dict[str, Any], key: str = "success") -> str:
    """Return a summary's share, and its 95 % interval, as the paper prints them."""
    return figure(summary, key, 2).replace("0.", ".")


def table(title: str, head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a table in aligned columns, under its title."""
    cells = aligned([head, *rows])
    cells.insert(1, ["-" * len(cell) for cell in cells[0]])
    lines = [f"| {' | '.join(row)} |" for row in cells]
    return "\n".join([title, "", *lines, ""])
