"""The episodes that a session has closed, and the operator's second thoughts about them."""

from dataclasses import dataclass
from pathlib import Path

from copilot_core.errors import UserError
from copilot_data.curation.labelling import relabel
from copilot_data.writing.shelf import bring_back, move_aside


@dataclass
class _Take:
    path: Path
    outcome: str
    seconds: float


class Tally:
    """Its commands return whether they worked and a sentence. None of them changes a bag."""

    def __init__(self) -> None:
        self._kept: list[_Take] = []
        self._aside: list[_Take] = []
        self._latest: _Take | None = None  # what a command means while no episode is open

    @property
    def saved(self) -> int:
        """How many episodes are in view."""
        return len(self._kept)

    def values(self) -> dict[str, str]:
        """Return the counts for `recorder/status`."""
        return {
            "saved": str(self.saved),
            "successes": str(sum(take.outcome == "success" for take in self._kept)),
            "seconds": f"{sum(take.seconds for take in self._kept):.1f}",
            "undo": self._aside[-1].path.name if self._aside else "",
        }

    def add(self, path: Path, outcome: str, seconds: float) -> None:
        """Count an episode that has just been closed."""
        if outcome == "discarded":
            self._aside.append(_Take(path, "", seconds))
            self._latest = None
        else:
            self._kept.append(_Take(path, outcome, seconds))
            self._latest = self._kept[-1]

    def move_on(self) -> None:
        """Put the latest episode out of reach, as a new one starts."""
        self._latest = None

    def amend(self, outcome: str) -> tuple[bool, str] | None:
        """Discard the latest episode, or label one that came back without an outcome.

        Returns None if there is no such episode. So a key that is pressed twice does no harm.
        """
        take = self._latest
        if take is None or (take.outcome and outcome != "discarded"):
            return None
        try:
            if outcome == "discarded":
                take.path = move_aside(take.path)
                self._kept.remove(take)
                self._aside.append(take)
                self._latest = None
            else:
                relabel(take.path, outcome=outcome)
                take.outcome = outcome
        except (OSError, UserError) as error:
            return False, f"cannot change {take.path}: {_reason(error)}"
        return True, f"{take.path}: {outcome}"

    def undo(self) -> tuple[bool, str]:
        """Bring back the episode that was discarded last."""
        if not self._aside:
            return False, "nothing is left to undo in this session"
        take = self._aside[-1]
        try:
            take.path = bring_back(take.path)
        except (OSError, UserError) as error:
            if not take.path.exists():  # Deleted by hand, it must not bar the way to the others.
                self._aside.pop()
            return False, f"cannot bring {take.path} back: {_reason(error)}"
        self._kept.append(self._aside.pop())
        self._latest = take
        return True, f"{take.path} is back: {take.outcome or 'it has no outcome yet'}"


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error).removesuffix(".")
