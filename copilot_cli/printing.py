"""How commands print: results on standard output, everything else on standard error."""

import json
import sys
from collections.abc import Sequence
from typing import Any

from copilot_core.formatting import aligned
from copilot_core.formatting import figure as figure


def say(line: str) -> None:
    """Tell the user something that is not the result."""
    print(line, file=sys.stderr, flush=True)


def print_json(report: dict[str, Any]) -> None:
    """Print a report as one JSON object."""
    print(json.dumps(report, indent=1, allow_nan=False))


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """Print rows in aligned columns. None shows as a dash."""
    for row in aligned(rows):
        print("   ".join(row).rstrip())
