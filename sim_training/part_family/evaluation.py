"""A copilot on every part of a set."""

from functools import partial
from typing import Any

import numpy as np
from tqdm import tqdm

from copilot_core.bundle import Copilot
from copilot_core.robot import RobotProfile
from sim_training.evaluation.conditions import Stress
from sim_training.evaluation.evaluate import WAYS
from sim_training.evaluation.trials import Trials, pooled, run_trials, summarise
from sim_training.fan_out import JobRunner
from sim_training.part_family.designs import Design
from sim_training.part_family.tasks import to_task
from sim_training.rig import Setup
from surrogate.mixed_pilots import MixedPilots
from surrogate.pilots import find_pilots


def evaluate_set(
    designs: dict[str, Design],
    copilot: Copilot,
    robot: RobotProfile,
    stress: Stress,
    pilot: str,
    trials: int,
    seed: int,
    spread: JobRunner,
) -> dict[str, Any]:
    """Return the figures of each part and of all together. The parts share `trials` evenly."""
    each = -(-trials // len(designs))
    seeds = np.random.SeedSequence(seed).generate_state(len(designs)).tolist()
    jobs = [
        (name, design, copilot, robot, stress, pilot, each, own)
        for (name, design), own in zip(designs.items(), seeds, strict=True)
    ]
    done = list(tqdm(spread(_both_ways, jobs), "evaluating", len(jobs), False, disable=None))
    parts = {
        name: {"design": design.model_dump()} | {way: summarise(pair[way]) for way in WAYS}
        for (name, design), pair in zip(designs.items(), done, strict=True)
    }
    worse = [
        name
        for name, part in parts.items()
        if part["assisted"]["success_interval"][1] < part["unassisted"]["success_interval"][0]
    ]
    whole = {way: summarise(pooled([pair[way] for pair in done])) for way in WAYS}
    return whole | {"parts": parts, "worse": worse}


def _both_ways(
    name: str,
    design: Design,
    copilot: Copilot,
    robot: RobotProfile,
    stress: Stress,
    pilot: str,
    trials: int,
    seed: int,
) -> dict[str, Trials]:
    task = to_task(name, design)
    setup, helper = stress.applied_to(Setup(task, robot)), copilot.working_on(task, robot)
    pilots = partial(MixedPilots, list(find_pilots(pilot, task).values()))
    ways = zip(WAYS, (None, helper), strict=True)
    return {way: run_trials(setup, pilots, who, trials, seed) for way, who in ways}
