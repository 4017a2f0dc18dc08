"""What `doctor` checks. It only listens: nothing here commands a robot."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from copilot_core.errors import UserError

Level = Literal["ok", "warning", "fault"]


class Finding(NamedTuple):
    """One line of the report."""

    area: str
    level: Level
    text: str
    cure: str = ""


def complaint(area: str, sentence: str, level: Level = "fault") -> Finding:
    """Return a finding from a sentence of the form `cause: cure`, as a UserError's is."""
    cause, _, cure = sentence.removesuffix(".").rpartition(": ")
    return Finding(area, level, cause, cure) if cause else Finding(area, level, cure)


@contextmanager
def noting(findings: list[Finding], area: str) -> Iterator[None]:
    """Turn a refusal into a fault, so that the other checks still run."""
    try:
        yield
    except UserError as error:
        findings.append(complaint(area, str(error)))
