"""Making the copilots that are compared. Each becomes a bundle, which `run` and `evaluate` take."""

import hashlib
import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from copilot_core.arrays import Array
from copilot_core.baselines import guided, virtual_fixture
from copilot_core.baselines.stored import GUIDED_POLICY, TUNED, Tuned
from copilot_core.bundle import MANIFEST, Manifest, gains_within
from copilot_core.diffusion.policy import Policy
from copilot_core.files.outputs import whole_folder
from copilot_core.policy_step import Assistant, PolicySpec
from sim_training.experiments.pilots import SURROGATE, pilot
from sim_training.experiments.scoring import run_scored
from sim_training.experiments.task_folder import TaskFolder
from sim_training.learning.env import NOISE
from sim_training.learning.train import Options, Variant, train
from sim_training.world.judge import Outcome
from surrogate.knn.model import load_surrogate
from surrogate.knn.pilot import KnnPilot

SCRIPTED = {
    "fixture": virtual_fixture.RANGES,
    "spiral": virtual_fixture.SPIRAL_RANGES,
    "rules": None,
}
_ELITE = 0.25  # share of a round's trials around which the next one searches
_WIDENED = 1.15  # Chance alone makes the best trials' settings look alike.
_GUIDED_ROUNDS = 2


def train_copilot(lab: TaskFolder, name: str, out: Path) -> None:
    """Train ours, or one that differs from it in what its name says."""
    surrogate, operator = load_surrogate(lab.folder / SURROGATE), None
    if name == "residual_bc":
        operator = pilot(lab, "bc")[1]
    if name == "no_calibration":
        operator = partial(KnnPilot, surrogate, aim_error=0.0, noise=NOISE)
    variant = Variant(name, operator, name == "published", name != "no_intent")
    variant = replace(variant, imitates=name != "ppo_only", reinforces=name != "teacher_only")
    steps, feels = lab.size.steps[lab.task], name not in ("no_force", "published")
    options = Options(steps=steps, seed=lab.seed, uses_force=feels, variant=variant)
    train(surrogate, lab.setup, out, options)


def tune_fixture(lab: TaskFolder, name: str, out: Path) -> None:
    """Write one of `SCRIPTED`: the whole rule, the rule without poses, or none of it."""

    def make(values: Array) -> Assistant:
        return virtual_fixture.VirtualFixture(virtual_fixture.Rule(*values), _spec(lab))

    ranges, values = SCRIPTED[name], virtual_fixture.NOTHING._asdict()
    if ranges:
        values = _tune(lab, make, ranges, lab.size.tuning_rounds)
    with whole_folder(out) as folder:
        _write(lab, "fixture", Tuned(values=values), folder)


def tune_guided(lab: TaskFolder, name: str, out: Path) -> None:
    """Tune how strongly the operator guides the policy `expert` or `bc`."""
    policy = Policy(lab.folder / "policies" / name)

    def make(values: Array) -> Assistant:
        return guided.Guided(policy, guided.Guidance(*values), _spec(lab))

    values = _tune(lab, make, guided.RANGES, min(lab.size.tuning_rounds, _GUIDED_ROUNDS))
    tuned = Tuned(values=values, denoiser_sha256=policy.manifest.denoiser_sha256)
    with whole_folder(out) as folder:
        shutil.copytree(policy.folder, folder / GUIDED_POLICY)
        _write(lab, "guided", tuned, folder)


def _tune(
    lab: TaskFolder, make: Callable[[Array], Assistant], ranges: Any, rounds: int
) -> dict[str, float]:
    """Search by the cross-entropy method, on the `tuning` operators. Each trial has its own values.

    A success beats any failure; then the quicker wins, or the one that came further.
    """
    rng, n = np.random.default_rng(lab.draw("tuning")), lab.size.tuning_trials
    low, high = np.array(ranges, float).T
    values = rng.uniform(low, high, (n, len(low)))
    for number in range(rounds):
        copilot, seed = make(values.T[..., None]), lab.draw(f"tuning {number}")
        trials, progression = run_scored(lab.setup, lab.family("tuning"), copilot, n, seed)
        speed = 2 - trials.seconds / lab.setup.task.rules.time_limit
        score = np.where(trials.outcome == Outcome.SUCCESS, speed, progression)
        best = values[np.argsort(-score, kind="stable")[: int(np.ceil(_ELITE * n))]]
        values = rng.normal(best.mean(axis=0), _WIDENED * best.std(axis=0), values.shape)
        values = values.clip(low, high)
    return dict(zip(ranges._fields, best.mean(axis=0).round(6).tolist(), strict=True))


def _spec(lab: TaskFolder) -> PolicySpec:
    setup = lab.setup
    return PolicySpec(
        assistance=setup.task.assistance,
        compliance=setup.robot.effective,
        uses_force=True,
        symmetry=setup.task.parts.symmetry,
    )


def _write(lab: TaskFolder, kind: Literal["fixture", "guided"], tuned: Tuned, folder: Path) -> None:
    (folder / TUNED).write_text(tuned.model_dump_json(indent=1) + "\n")
    manifest = Manifest(
        kind=kind,
        task=lab.setup.task,
        spec=_spec(lab),
        trained_gains=gains_within(lab.setup.robot.measured, lab.setup.conditions.gain_spread),
        policy_sha256=hashlib.sha256((folder / TUNED).read_bytes()).hexdigest(),
        training={"seed": lab.seed, "tuned_on": "tuning"},
    )
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n")
