"""The episodes that a session has closed, and the operator's second thoughts about them."""

import json
from dataclasses import dataclass
from pathlib import Path

from copilot_core.errors import UserError
from copilot_data.bags.writing.episode_store import move_aside, restore
from copilot_data.curation.labelling import relabel


@dataclass(eq=False)
class _Closed:
    path: Path
    outcome: str
    seconds: float


class ClosedEpisodes:
    """Its commands return whether they worked and a sentence. None of them changes a bag."""

    def __init__(self) -> None:
        self._kept: list[_Closed] = []
        self._aside: list[_Closed] = []
        self._latest: _Closed | None = None  # what a command means while no episode is open
        self._changes = 0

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
            "changes": str(self._changes),
        }

    def listed(self) -> tuple[bool, str]:
        """Return every episode as JSON, oldest first. It changes only when `changes` does."""
        takes = sorted(self._kept + self._aside, key=lambda t: (len(t.path.name), t.path.name))
        return True, json.dumps(
            [
                {
                    "name": take.path.name,
                    "path": str(take.path.absolute()),
                    "outcome": "discarded" if take in self._aside else take.outcome,
                    "seconds": round(take.seconds, 1),
                }
                for take in takes
            ]
        )

    def add(self, path: Path, outcome: str, seconds: float) -> None:
        """Count an episode that has just been closed."""
        self._changes += 1
        if outcome == "discarded":
            self._aside.append(_Closed(path, "", seconds))
            self._latest = None
        else:
            self._kept.append(_Closed(path, outcome, seconds))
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
        return self._label(take, outcome)

    def relabel(self, name: str, outcome: str) -> tuple[bool, str]:
        """Make any episode of the session a success, a failure or discarded, whichever it was."""
        if outcome not in ("success", "failure", "discarded"):
            return False, f"{outcome:.40} is no outcome: give success, failure or discarded"
        take = next((t for t in self._kept + self._aside if t.path.name == name), None)
        if take is None:
            return False, f"this session has saved no episode {name:.40}"
        if take in self._aside:
            if outcome == "discarded":
                return True, f"{take.path}: {outcome}"
            if not (answer := self._restore(take))[0]:
                return answer
        return self._label(take, outcome)

    def undo(self) -> tuple[bool, str]:
        """Bring back the episode that was discarded last."""
        if not self._aside:
            return False, "nothing is left to undo in this session"
        take = self._aside[-1]
        if (answer := self._restore(take))[0]:
            self._latest = take
        return answer

    def _label(self, take: _Closed, outcome: str) -> tuple[bool, str]:
        try:
            if outcome == "discarded":
                take.path = move_aside(take.path)
                self._kept.remove(take)
                self._aside.append(take)
                self._latest = None if take is self._latest else self._latest
            else:
                relabel(take.path, outcome=outcome)
                take.outcome = outcome
        except (OSError, UserError) as error:
            return False, f"cannot change {take.path}: {_reason(error)}"
        self._changes += 1
        return True, f"{take.path}: {outcome}"

    def _restore(self, take: _Closed) -> tuple[bool, str]:
        self._changes += 1
        try:
            take.path = restore(take.path)
        except (OSError, UserError) as error:
            if not take.path.exists():  # Deleted by hand, it must not bar the way to the others.
                self._aside.remove(take)
            return False, f"cannot bring {take.path} back: {_reason(error)}"
        self._aside.remove(take)
        self._kept.append(take)
        return True, f"{take.path} is back: {take.outcome or 'it has no outcome yet'}"


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error).removesuffix(".")
