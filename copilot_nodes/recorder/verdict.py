"""The simulator's verdict on one episode. Runs without ROS."""

from typing import NamedTuple

_RUNNING, _TIMEOUT = "running", "timeout"
_HEAD_START = 1.0  # s of a trial that may pass before its episode is opened


class _Trial(NamedTuple):
    outcome: str = _RUNNING
    seconds: float = 0.0
    peak_force: float = 0.0


def _trial(status: dict[str, str]) -> _Trial | None:
    try:
        return _Trial(status["outcome"], float(status["seconds"]), float(status["peak_force"]))
    except (KeyError, ValueError):
        return None


class Verdict:
    """Keeps what an earlier attempt did out of an episode's labels.

    The simulator's trial runs from one `sim/reset` to the next, whatever the recorder does.
    """

    def __init__(self, status: dict[str, str]) -> None:
        """`status` holds the values of `sim/status` as the episode starts."""
        self._newest = _trial(status)
        self._before = self._newest or _Trial()

    def hear(self, status: dict[str, str]) -> None:
        """Take the newest `sim/status`. Call this ten times a second."""
        if (trial := _trial(status)) is None:
            return
        if (last := self._newest) and (
            trial.seconds < last.seconds or _RUNNING != last.outcome != trial.outcome
        ):
            if trial.seconds == 0 and last.seconds > self._before.seconds:
                return  # Nothing has moved in the new scene, so the episode is of the old one.
            self._before = _Trial()
        self._newest = trial

    def labels(self) -> dict[str, str]:
        """Return the `sim_` labels, without those that the simulator cannot give for it."""
        before, trial = self._before, self._newest
        if trial is None or before.outcome != _RUNNING:
            return {}
        if trial.outcome == _TIMEOUT and before.seconds > _HEAD_START:
            return {}
        seconds = trial.seconds - before.seconds
        labels = {"sim_outcome": trial.outcome, "sim_seconds": f"{seconds:.2f}"}
        if trial.peak_force > before.peak_force or not before.peak_force:
            labels["sim_peak_force"] = f"{trial.peak_force:.1f}"
        return labels
