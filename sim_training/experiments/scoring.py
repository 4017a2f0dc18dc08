"""Trials, scored by success and by the published progression."""

from typing import Any

from copilot_core.arrays import Array
from copilot_core.intervals import mean_interval
from copilot_core.pilot import PilotFactory
from copilot_core.policy_step import Assistant
from sim_training.evaluation.trials import Trials, run_to_end, summarise
from sim_training.rig import Rig, Setup


def run_scored(
    setup: Setup, pilot: PilotFactory, copilot: Assistant | None, n: int, seed: int
) -> tuple[Trials, Array]:
    """Run n trials. Return how they ended, and how far along each was then."""
    rig = Rig(setup, pilot, n, seed)
    return run_to_end(rig, copilot), rig.cell.judge.progression(rig.cell.truth)


def score(trials: Trials, progression: Array) -> dict[str, Any]:
    """Return the figures of two or more trials."""
    mean, interval = round(float(progression.mean()), 4), mean_interval(progression, 0, 1)
    return summarise(trials) | {"progression": mean, "progression_interval": interval}
