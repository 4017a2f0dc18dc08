"""Free play in simulation: each attempt is summed up, and can be made again. Runs without ROS."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

from copilot_core.command import CLOSED_BELOW
from copilot_nodes.console.actions import Actions
from copilot_nodes.console.summary import VERDICTS, Prompt
from copilot_nodes.console.topic_cache import Answer, Services, Setup, TopicCache
from copilot_nodes.console.trace import Point, trace_point

_RETRIES = ("again", "compare", "new_scene")
_MOST_POINTS = 6000  # five minutes; the plot of a longer attempt shows its end


@dataclass
class _Attempt:
    trace: deque[Point] = field(default_factory=lambda: deque(maxlen=_MOST_POINTS))
    seconds: float = 0.0
    peak: float = 0.0  # of the plot's force; the judge's also holds impacts of a millisecond
    assisted: bool = False  # whether the copilot was on at any time
    gripped: bool = False
    outcome: str = ""


class FreePlay(Actions):
    """An attempt lasts from the first motion in a scene to the simulator's verdict."""

    def __init__(
        self, setup: Setup, cache: TopicCache, services: Services, operator: str = ""
    ) -> None:
        super().__init__(setup, cache, services, operator)
        self._attempt, self._ended = _Attempt(), list[_Attempt]()
        self._message = self._summed_up()

    def look(self) -> None:
        """Follow the attempt."""
        cache = self._cache
        if (seconds := cache.number("sim/status", "seconds")) is None:
            return
        if seconds < self._attempt.seconds:
            # With no time limit, one who is stuck gives up. A tally without those would flatter.
            if self._attempt.gripped and not self._attempt.outcome:
                self._end("given_up")
            self._attempt = _Attempt()
            self._message = self._summed_up()
        attempt = self._attempt
        if attempt.outcome or not seconds:
            return
        if seconds > attempt.seconds:
            attempt.trace.append(point := trace_point(cache, seconds))
            attempt.seconds, attempt.peak = seconds, max(attempt.peak, point[1])
        attempt.assisted |= self._assisting()
        attempt.gripped |= (cache.values("operator/gripper", "") or [1])[0] < CLOSED_BELOW
        if (outcome := cache.value("sim/status", "outcome")) != "running":
            self._end(outcome)
            self._message = self._summed_up()

    def bulk_messages(self) -> dict[str, dict[str, Any]]:
        """Add the attempt that has just ended, and the tally."""
        return super().bulk_messages() | {"attempts": self._message}

    def amend(self, status: dict[str, Any]) -> dict[str, Any]:
        """Put the verdict in the banner, unless there is something more pressing to say."""
        status, outcome = super().amend(status), self._attempt.outcome
        over = bool(outcome) and not self.phase
        if over and not (status["prompt"]["tone"] == "stop" or status["prompt"]["action"]):
            detail = "Label the episode to go on." if status["episode"] else ""
            tone = "moving" if outcome == "success" else "warn"
            status["prompt"] = Prompt(tone, VERDICTS.get(outcome, outcome), detail)._asdict()
        return status | {"over": over}

    def _assisting(self) -> bool:
        return bool(self.copilot("enabled") and self.copilot("gain")) and not self.setup.shadow

    def _end(self, outcome: str) -> None:
        self._attempt.outcome = outcome
        self._ended.append(self._attempt)

    def _summed_up(self) -> dict[str, Any]:
        def tally(assisted: bool) -> dict[str, Any]:
            made = [attempt for attempt in self._ended if attempt.assisted == assisted]
            won = [attempt.seconds for attempt in made if attempt.outcome == "success"]
            return {
                "attempts": len(made),
                "successes": len(won),
                "seconds": sum(won) / len(won) if won else None,
                "peak": sum(attempt.peak for attempt in made) / len(made) if made else None,
            }

        now = self._attempt
        last = {key: getattr(now, key) for key in ("outcome", "seconds", "peak", "assisted")}
        last |= {"verdict": VERDICTS.get(now.outcome, now.outcome), "trace": list(now.trace)}
        return {"last": last if now.outcome else None, "with": tally(True), "without": tally(False)}

    def _refusal(self, action: str) -> Answer | None:
        if action not in _RETRIES:
            return super()._refusal(action)
        if self._cache.value("recorder/status", "episode"):
            return False, "label or discard the open episode first"
        return super()._refusal("copilot") if action == "compare" else None

    async def _do(self, action: str) -> Answer:
        if action not in _RETRIES:
            return await super()._do(action)
        self._cancel()
        if action == "compare":
            attempt = self._attempt
            on = not (attempt.assisted if attempt.outcome else self._assisting())
            done, text = await self._enable(on)
            if done and on and not self.copilot("gain"):
                done, text = await self._gain(1.0)
            if not done:
                return False, text
        return await self._services.trigger("sim/reset" if action == "new_scene" else "sim/again")
