"""A copilot's whole evaluation: with it and without it, operator by operator."""

from typing import Any

import numpy as np
from tqdm import tqdm

from copilot_core.pilot import PilotFactory
from sim_training.evaluation.footage import Footage
from sim_training.evaluation.intent import Probe, probe, summarise_intent
from sim_training.evaluation.trials import Assistant, Trials, pooled, run_trials, summarise
from sim_training.rig import Setup

_TRIALS_PER_PROBE = 5
_BATCH = 500  # trials stepped together


def evaluate(
    setup: Setup,
    pilots: dict[str, PilotFactory],
    copilot: Assistant,
    trials: int,
    seed: int,
    *,
    intent: bool = True,
    footage: Footage | None = None,
    label: str = "evaluating",
) -> dict[str, Any]:
    """Share `trials` among the pilots, each way, and a fifth as many for each check of intent.

    Args:
        setup: What is simulated.
        pilots: The operators, by name.
        copilot: What assists them.
        trials: How many there are each way.
        seed: Of the scenes and the operators' errors, which are the same each way.
        intent: False leaves out the checks of intent.
        footage: Films some of the trials that are counted.
        label: Of the progress bar.
    """
    checks = (False, True) if intent else ()
    shares = [len(part) for part in np.array_split(np.arange(trials), len(pilots))]
    plan = [
        (name, min(_BATCH, share - done))
        for name, share in zip(pilots, shares, strict=True)
        for done in range(0, share, _BATCH)
    ]
    seeds = np.random.SeedSequence(seed).generate_state(len(plan)).tolist()
    total = 2 * sum(n + len(checks) * -(-n // _TRIALS_PER_PROBE) for _, n in plan)
    report: dict[str, Any] = {"unassisted": {}, "assisted": {}, "pilots": {}}
    with tqdm(total=total, desc=label, unit="trial", leave=False, disable=None) as bar:
        for way, helper in (("unassisted", None), ("assisted", copilot)):
            results: dict[str, list[Trials]] = {}
            probes: tuple[list[Probe], list[Probe]] = ([], [])
            for (name, n), draw in zip(plan, seeds, strict=True):
                pilot, few = pilots[name], -(-n // _TRIALS_PER_PROBE)
                camera = footage.camera(name, way) if footage else lambda rig: None
                ended = run_trials(setup, pilot, helper, n, draw, bar.update, camera)
                results.setdefault(name, []).append(ended)
                for backs_out in checks:
                    probes[backs_out].append(probe(setup, pilot, helper, backs_out, few, draw))
                    bar.update(few)
            everyone = pooled([group for groups in results.values() for group in groups])
            report[way] = summarise(everyone) | (summarise_intent(*probes) if intent else {})
            for name, groups in results.items():
                report["pilots"].setdefault(name, {})[way] = summarise(pooled(groups))
    return report
