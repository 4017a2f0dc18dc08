"""The error that is shown to users as one line."""

import difflib
import sys
from collections.abc import Iterable


class UserError(Exception):
    """Bad input. The message is one line that names the cause and the cure."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return a sentence naming the nearest of the valid choices, or else all of them."""
    valid = sorted(choices)
    nearest = difflib.get_close_matches(word.lower(), valid, n=1)
    return f"Did you mean {nearest[0]}?" if nearest else f"Choose from: {', '.join(valid)}."


def missing_module(error: ModuleNotFoundError) -> str:
    """Return the line for a Python that lacks our dependencies, as a ROS's own does."""
    return (
        f"{sys.executable} has no module {error.name}: activate the virtual environment that "
        "teleop_copilot's dependencies are in, then try again."
    )


def install(extra: str) -> str:
    """Return the cure for a missing extra. It needs no checkout, since the package is installed."""
    return f"run `pip install 'teleop_copilot[{extra}]'`"


def first_line(error: BaseException) -> str:
    """Return a library's complaint, short enough to quote inside a UserError."""
    lines = str(error).strip().splitlines()
    return lines[0][:160] if lines else type(error).__name__
