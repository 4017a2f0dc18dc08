"""How far each operator has come, from the labelled episodes in a record folder."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from copilot_core.errors import UserError
from copilot_data.bags.bag import Bag, find_bags
from copilot_data.bags.edits import sidecar
from copilot_data.bags.selection import Filters
from copilot_nodes.copilot.fading import Attempt, Level, level_after


class _Entry(NamedTuple):
    start: int  # ns
    operator: str
    attempt: Attempt


class Trainees:
    """The bags are its only memory, so a discard or a later label counts, and so does last week."""

    def __init__(self, folder: Path, task: str, most: float) -> None:
        """`most` is the gain that a newcomer gets."""
        self._folder, self._most = folder, most
        self._counted = Filters(
            tasks=[task], outcomes=["success", "failure"], generated=False, with_policies=False
        )
        self._known: dict[tuple[Path, int], _Entry | None] = {}  # by bag, and its labels' age
        self.look()

    def look(self) -> None:
        """Read the bags that are new or relabelled, and forget those that have gone."""
        try:
            keys = [(path, _labelled_at(path)) for path in find_bags(self._folder)]
        except UserError:  # There are none yet.
            keys = []
        except OSError:  # One has just been moved, or a folder is closed to us.
            return
        known = self._known
        self._known = {key: known[key] if key in known else self._read(key[0]) for key in keys}

    def level(self, operator: str) -> Level:
        """Return an operator's level. Those without an id share one."""
        name = operator.strip()
        theirs = [e for e in self._known.values() if e and e.operator == name.casefold()]
        theirs.sort(key=lambda entry: entry.start)
        gain, reason = level_after([entry.attempt for entry in theirs], self._most)
        return Level(gain, f"fading for {name or 'the unnamed operator'}: {reason}")

    def _read(self, path: Path) -> _Entry | None:
        with suppress(UserError, OSError, ValueError):  # A damaged bag must not end a session.
            bag = Bag(path)
            if not self._counted.objection(bag):
                labels = {key: text.strip().casefold() for key, text in bag.labels.items()}
                gain = float(bag.gain or 1) if bag.assisted else 0.0
                attempt = Attempt(labels["outcome"] == "success", gain)
                return _Entry(bag.start, labels.get("operator", ""), attempt)
        return None


def _labelled_at(bag: Path) -> int:
    labels = sidecar(bag)
    return labels.stat().st_mtime_ns if labels.exists() else 0
