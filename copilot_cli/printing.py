"""How commands print: results on standard output, everything else on standard error."""

import json
import sys
from collections.abc import Sequence
from typing import Any


def say(line: str) -> None:
    """Tell the user something that is not the result."""
    print(line, file=sys.stderr, flush=True)


def one_line(text: str) -> str:
    """Return text from a file with its line breaks and control codes spelt out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def print_json(report: dict[str, Any]) -> None:
    """Print a report as one JSON object."""
    print(json.dumps(report, indent=1, allow_nan=False))


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """Print rows in aligned columns. None shows as a dash."""
    cells = [["-" if cell is None else one_line(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("   ".join(c.ljust(width) for c, width in zip(row, widths, strict=True)).rstrip())


def figure(summary: dict[str, Any], key: str, digits: int) -> str:
    """Return a summary's value, with its 95 % interval if it has one."""
    value, interval = summary[key], summary.get(f"{key}_interval")
    text = "-" if value is None else f"{value:.{digits}f}"
    return f"{text} [{interval[0]:.{digits}f}, {interval[1]:.{digits}f}]" if interval else text
