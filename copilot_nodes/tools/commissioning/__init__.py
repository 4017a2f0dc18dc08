"""A lab's first day: the routines behind `first-run` and `accept`."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from copilot_core.errors import UserError


class Check(NamedTuple):
    """One finding. The detail of one that failed names the cure."""

    name: str
    result: Literal["passed", "failed", "skipped"]
    detail: str


def attempt(name: str, check: Callable[[], str]) -> Check:
    """Run a check, which returns what it saw or raises a UserError."""
    try:
        return Check(name, "passed", check())
    except UserError as error:
        return Check(name, "failed", str(error).removesuffix("."))
