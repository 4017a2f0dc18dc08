"""Running trials to their end, and summing them up."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.intervals import mean_interval, share_summary
from copilot_core.pilot import PilotFactory
from copilot_core.policy_step import Assistant
from sim_training.rig import Rig, Setup
from sim_training.world.judge import Outcome


class Trials(NamedTuple):
    """One entry per trial."""

    outcome: Array
    seconds: Array
    peak_force: Array


def policy_steps(rig: Rig, copilot: Assistant | None = None, gain: Array = 1.0) -> Iterator[Array]:
    """Step until every trial has ended. After each step, yield the mask of trials that took it."""
    while (running := rig.running).any():
        if copilot:
            rig.memory = copilot.step(rig.inputs(), rig.memory)
        rig.step(gain)
        yield running


def run_to_end(rig: Rig, copilot: Assistant | None = None, gain: Array = 1.0) -> Trials:
    """Finish a rig's trials, and return how they went."""
    for _ in policy_steps(rig, copilot, gain):
        pass
    return ended(rig)


def run_trials(
    setup: Setup,
    pilot: PilotFactory,
    copilot: Assistant | None,
    n: int,
    seed: int,
    on_step: Callable[[Rig], object] = lambda rig: None,
) -> Trials:
    """Run n trials. One seed gives the same scenes and operator errors, assisted or not."""
    rig = Rig(setup, pilot, n, seed)
    for _ in policy_steps(rig, copilot):
        on_step(rig)
    return ended(rig)


def ended(rig: Rig) -> Trials:
    """Return how a rig's trials went."""
    judge = rig.cell.judge
    return Trials(judge.outcome, judge.seconds, judge.peak_force)


def pooled(groups: list[Trials]) -> Trials:
    """Return several groups of trials as one."""
    return Trials(*map(np.concatenate, zip(*groups, strict=True)))


def summarise(trials: Trials, time_limit: float = np.inf) -> dict[str, Any]:
    """Return success, the mean time of the successes and the mean peak force, with intervals."""
    succeeded = trials.outcome == Outcome.SUCCESS
    summary = share_summary(succeeded)
    for key, values in (("seconds", trials.seconds[succeeded]), ("peak_force", trials.peak_force)):
        summary[key] = round(float(values.mean()), 3) if len(values) else None
        most = time_limit if key == "seconds" else np.inf
        summary[f"{key}_interval"] = mean_interval(values, 0, most) if len(values) > 1 else None
    causes = [cause for cause in Outcome if cause not in (Outcome.RUNNING, Outcome.SUCCESS)]
    summary["failures"] = {c.name.lower(): int(np.sum(trials.outcome == c)) for c in causes}
    return summary
