"""The gain schedule: less help as a trainee succeeds, more when they fail. Runs without ROS."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from copilot_core.command import POLICY_RATE

# The two steps cancel at six successes in seven, so the gain settles where a trainee reaches that.
DOWN, UP = 0.05, 0.3
_GLIDE = 0.5 / POLICY_RATE  # the most that the gain moves in a policy step


class Attempt(NamedTuple):
    """One labelled episode."""

    succeeded: bool
    gain: float  # 0 if it was unassisted


class Level(NamedTuple):
    """The gain that a trainee has come to."""

    gain: float
    reason: str

    def values(self) -> dict[str, str]:
        """Return it as `recorder/status` tells it, and `Fader` reads it."""
        return {"fade_gain": repr(self.gain), "fade_reason": self.reason}


def level_after(attempts: Iterable[Attempt], most: float = 1.0) -> Level:
    """Return the level after one trainee's attempts, oldest first. It starts at `most`."""
    gain, reason = most, "no labelled episode yet"
    for attempt in attempts:
        if not attempt.succeeded:
            reason = "up after a failure" if gain < most else "full help after a failure"
            gain = min(round(gain + UP, 6), most)
        elif attempt.gain > gain + DOWN / 2:  # That does not show that less would do.
            reason = "unchanged, since the last success had more help"
        else:
            gain = max(round(gain - DOWN, 6), 0.0)
            reason = "down after a success" if gain else "succeeding without help"
    return Level(gain, reason)


class Fader:
    """Leads a copilot's gain gently to the scheduled level, unless it was set by hand."""

    def __init__(self) -> None:
        self.by_hand = False
        self._level: Level | None = None

    def hear(self, status: Mapping[str, str]) -> None:
        """Take the recorder's status. One without a usable level changes nothing."""
        try:
            gain = float(status.get("fade_gain", ""))
        except ValueError:
            return
        if 0 <= gain <= 1:
            self._level = Level(gain, status.get("fade_reason", ""))

    def step(self, gain: float) -> float:
        """Return the gain for the next policy step, given the last one's."""
        if self.by_hand or self._level is None:
            return gain
        return min(max(self._level.gain, gain - _GLIDE), gain + _GLIDE)

    def values(self) -> dict[str, str]:
        """Return what `copilot/status` says of the schedule."""
        if self._level is None:
            reason = "waiting for the recorder"
        elif self.by_hand:
            reason = f"set by hand; the schedule would give {round(100 * self._level.gain)} %"
        else:
            reason = self._level.reason
        return {"fade": "paused" if self.by_hand else "on", "fade_reason": reason}
