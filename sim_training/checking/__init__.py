"""What is wrong with a task, found before anything is recorded or trained."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    """One line of the report. The text of a warning or a fault is `cause: cure.`"""

    area: str
    level: Literal["ok", "warning", "fault"]
    text: str


def mm(metres: float) -> str:
    """Return a length in words."""
    return f"{1000 * metres:.3g} mm"
