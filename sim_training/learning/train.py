"""From a surrogate to a copilot bundle: calibrate, learn, check, write."""

import hashlib
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from copilot_core.arrays import Array
from copilot_core.baselines.published import Scales
from copilot_core.bundle import CRITIC, MANIFEST, POLICY, Copilot, Manifest
from copilot_core.errors import UserError
from copilot_core.files.outputs import require_unused, whole_folder
from copilot_core.intervals import share_summary
from copilot_core.pilot import PilotFactory
from copilot_core.policy_step import PolicySpec, spec_for
from copilot_core.task import ANY
from sim_training.backends import choose_backend
from sim_training.checking.check import ready_to_train
from sim_training.checking.reach import can_start
from sim_training.evaluation.trials import run_trials, summarise
from sim_training.gpu.device import has_gpu
from sim_training.learning.checkpoint import Checkpoint, Progress
from sim_training.learning.curve import recent_success, write_curve
from sim_training.learning.env import TrainingEnv
from sim_training.learning.ppo import ENVIRONMENTS, Learner
from sim_training.learning.published_env import PublishedEnv
from sim_training.part_family.training import training_cells
from sim_training.rig import Setup
from sim_training.world.judge import Outcome
from sim_training.world.random_robots import gain_ranges
from surrogate.knn.calibration import calibrate, target_success
from surrogate.knn.model import SURROGATE_FOLDER, Surrogate
from surrogate.knn.pilot import KnnPilot
from surrogate.knn.plausibility import require_some_success
from surrogate.mixed_pilots import MixedPilots
from surrogate.pilots import quirky_pilots

_ON_GPU, _WITHOUT_GPU = 1024, 16  # environments on Warp, whose CPU mode is only for checking it
_USUAL_AIM = 0.001  # m
_SAVE_EVERY = 5.0  # s
_WRITING = 2.0  # s of the budget kept for writing the bundle


@dataclass(frozen=True)
class Variant:
    """How a copilot that is made for comparison differs from ours."""

    name: str = ""
    operator: PilotFactory | None = None  # to train against, in the calibrated surrogate's place
    published: bool = False  # in its observation, reward and bounds
    keeps_intent: bool = True
    imitates: bool = True  # the teacher
    reinforces: bool = True  # by PPO


@dataclass(frozen=True)
class Options:
    """What a user chooses about a run."""

    minutes: float = 3.0  # for everything, from reading the bags to the finished bundle
    steps: int | None = None  # instead of a time budget: a run that repeats exactly
    seed: int = 0
    uses_force: bool = True
    start: Copilot | None = None  # whose networks to begin with
    backend: str | None = None  # auto, cpu or warp; by default, the setup's
    variant: Variant = Variant()

    @property
    def check_trials(self) -> int:
        """Trials for the calibration and for each check: a short run cannot afford many."""
        return int(min(max(30 * self._length, 16), 150))

    @property
    def parts(self) -> int:
        """How many generated parts a copilot for any insertion trains on."""
        return int(min(max(2 * self._length, 2), 200))

    @property
    def _length(self) -> float:
        return self.steps / 100_000 if self.steps else self.minutes


def train(
    surrogate: Surrogate,
    setup: Setup,
    out: Path,
    options: Options,
    say: Callable[[str], object] = lambda line: None,
    spent: float = 0.0,
) -> Manifest:
    """Train a copilot into the folder `out`, or carry on a run that was interrupted.

    Args:
        surrogate: The operator to train against.
        setup: The task and the robot.
        out: Where the bundle appears when it is whole.
        options: The budget, the seed and the sensors.
        say: Is told things that the user should know meanwhile.
        spent: Seconds of the budget that the caller has already used.
    """
    began = time.monotonic() - spent
    require_unused(out)
    about = surrogate.manifest
    if about.lacks:
        raise UserError(about.lacks)
    if other := [name for name in about.tasks if name != setup.task.name]:
        raise UserError(
            f"the bags include the task {other[0]}: give only bags of {setup.task.name}."
        )
    for note in about.assumed:
        say(f"assumed: {note}")
    if about.successes is None:
        say(f"assumed: with no outcomes, {target_success(about):.0%} of attempts succeed")
    general = setup.task.name == ANY
    if not general:
        setup = ready_to_train(setup, surrogate, say)
    own = replace(setup, starts=surrogate.starts, backend="cpu")
    setup = replace(setup, robot=setup.robot.floating(), starts=surrogate.starts)
    if not can_start(own):
        say("assumed: a floating gripper, since the simulated arm cannot reach the task's layout")
        own = replace(setup, backend="cpu")
    if options.backend and not general:
        setup = replace(setup, backend=choose_backend(options.backend, setup, say))
    task, variant = setup.task, options.variant
    uses_poses = not general and (not options.start or options.start.spec.uses_poses)
    spec = spec_for(task, own.robot, uses_poses, options.uses_force)
    spec = spec.model_copy(update={"keeps_intent": variant.keeps_intent})
    identity: dict[str, Any] = {"bags": sorted(about.source_bags.values()), "seed": options.seed}
    identity["starting copilot"] = options.start and options.start.manifest.policy_sha256
    identity |= {"task": task.model_dump(), "variant": variant.name or None}
    identity["sensors or robot"] = spec.model_dump(exclude={"keeps_intent"})
    checkpoint = Checkpoint[Progress](out, identity)

    torch.set_num_threads(1)  # The cores are for physics: idle torch and BLAS threads spin.
    with threadpool_limits(1):
        if saved := checkpoint.load():
            progress = saved[0]
            began = time.monotonic() - progress.seconds
            say(f"carrying on from {progress.steps:,} steps in {checkpoint.folder}")
        else:
            say("trying the surrogate without a copilot")
            progress = _calibrate(surrogate, own, options)
            if not general:
                require_some_success(about, progress.unassisted, task.name)
        calibrated = about.model_copy(update={"aim_error": progress.aim_error})
        surrogate = replace(surrogate, manifest=calibrated)
        seed = options.seed + progress.steps
        if general:
            say(f"setting up {options.parts} generated parts")
            cells = training_cells(own, surrogate, options.parts, options.seed, bool(options.start))
            envs = [
                TrainingEnv(cell, surrogate, spec, ENVIRONMENTS, seed + number, None, operator)
                for number, (cell, operator) in enumerate(cells)
            ]
        else:
            envs = _environments(setup, own, surrogate, spec, seed, variant)
        env = envs[0]
        refits = bool(options.start and options.start.manifest.task.name in (task.name, ANY))
        style = env.style._replace(reinforces=variant.reinforces)
        style = style if variant.imitates else style._replace(teaching=(0.0, 0.0))
        learner = Learner(options.seed, torch.as_tensor(env.rig.like).device, refits, style)
        if saved:
            learner.from_arrays(saved[1])
        elif options.start:
            learner.nets.start_from(options.start)
        _learn(learner, envs, progress, checkpoint, options, began)
        if len(progress.curve) == 1:  # Each rollout is learned from during the next.
            say("warning: the budget ran out before any learning: give more --minutes or --steps")
        scales = env.scales if isinstance(env, PublishedEnv) else None
        spec = spec.model_copy(update={"familiar": {} if scales else learner.familiar()})
        with whole_folder(out) as folder:
            manifest = _write_bundle(
                folder, learner, surrogate, own, setup.backend, spec, scales, progress, options
            )
    checkpoint.remove()
    return manifest


def _environments(
    floating: Setup, own: Setup, surrogate: Surrogate, spec: PolicySpec, seed: int, variant: Variant
) -> list[TrainingEnv]:
    """Return those that take turns: the robot's own arm twice as often as a floating gripper.

    In one of the arm's turns, operators with habits that five minutes of one person may not show
    take the surrogate's place.
    """
    n = ENVIRONMENTS if floating.backend == "cpu" else _ON_GPU if has_gpu() else _WITHOUT_GPU
    kind = PublishedEnv if variant.published else TrainingEnv
    env = kind(floating, surrogate, spec, n, seed, None, variant.operator)
    if not own.robot.arm or floating.backend != "cpu" or variant.published:
        return [env]
    arm = kind(own, surrogate, spec, n, seed + 1, None, variant.operator)
    if variant.operator or not (quirky := quirky_pilots(own.task)):
        return [arm, env, arm]
    return [arm, env, kind(own, surrogate, spec, n, seed + 2, None, partial(MixedPilots, quirky))]


def _calibrate(surrogate: Surrogate, setup: Setup, options: Options) -> Progress:
    trials = options.check_trials

    def attempt(aim_error: Array) -> Array:
        pilot = partial(KnnPilot, surrogate, aim_error=aim_error)
        return run_trials(setup, pilot, None, trials, options.seed).outcome == Outcome.SUCCESS

    aim_error = surrogate.manifest.aim_error if options.start else None
    if setup.task.name == ANY:  # Its parts are not those that the demonstrations succeeded on.
        aim_error = surrogate.manifest.aim_error or _USUAL_AIM
    if aim_error is None:
        aim_error = calibrate(attempt, target_success(surrogate.manifest), trials)
    began, pilot = time.monotonic(), partial(KnnPilot, surrogate, aim_error=aim_error)
    check = summarise(run_trials(setup, pilot, None, trials, options.seed + 1))
    return Progress(aim_error, check, time.monotonic() - began)


def _learn(
    learner: Learner,
    envs: list[TrainingEnv],
    progress: Progress,
    checkpoint: Checkpoint[Progress],
    options: Options,
    began: float,
) -> None:
    budget = 60 * options.minutes - progress.check_seconds - _WRITING

    def done() -> float:
        progress.seconds = time.monotonic() - began
        share = (
            progress.steps / options.steps if options.steps else progress.seconds / max(budget, 1)
        )
        return min(share, 1.0)

    shape = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
    saved = 0.0
    with tqdm(total=1, initial=done(), desc="training", bar_format=shape, disable=None) as bar:
        while done() < 1 or not progress.curve:
            env = envs[len(progress.curve) % len(envs)]
            steps, successes, trials, reward = learner.iterate(env, done())
            progress.steps += steps
            bar.n = done()
            row = (progress.steps, round(progress.seconds, 1), successes, trials, round(reward, 4))
            progress.curve.append(row)
            bar.set_postfix_str(f"{progress.steps:,} steps, success {recent_success(progress):.2f}")
            if time.monotonic() - saved > _SAVE_EVERY or bar.n >= 1:
                checkpoint.save(progress, learner.to_arrays())
                saved = time.monotonic()


def _write_bundle(
    folder: Path,
    learner: Learner,
    surrogate: Surrogate,
    setup: Setup,
    backend: str,
    spec: PolicySpec,
    scales: Scales | None,
    progress: Progress,
    options: Options,
) -> Manifest:
    about, policy = surrogate.manifest, learner.nets.to_onnx()
    (folder / POLICY).write_bytes(policy)
    (folder / CRITIC).write_bytes(learner.nets.critic_file())
    (folder / SURROGATE_FOLDER).mkdir()
    surrogate.save(folder / SURROGATE_FOLDER)
    write_curve(progress, folder)
    manifest = Manifest(
        kind="published" if scales else "residual",
        scales=scales,
        task=setup.task,
        spec=spec,
        trained_gains=gain_ranges(setup.robot),
        policy_sha256=hashlib.sha256(policy).hexdigest(),
        source_bags=about.source_bags,
        training={
            "seed": options.seed,
            "variant": options.variant.name or None,
            "backend": backend,
            "robot": setup.robot.name,
            "started_from": options.start and options.start.manifest.policy_sha256,
            "operators": [operator.model_dump() for operator in about.operators],
            "steps": progress.steps,
            "seconds": round(progress.seconds, 1),
            "demonstrations": {
                "episodes": about.episodes,
                "seconds": about.seconds,
                **share_summary([i < (about.successes or 0) for i in range(about.labelled)]),
            },
            "target_success": round(target_success(about), 4),
            "aim_error": progress.aim_error,
            "assumed": list(about.assumed),
        },
    )
    # The last check runs the bundle as a user would, from its files.
    (folder / MANIFEST).write_text(manifest.model_dump_json())
    pilot, trials = partial(KnnPilot, surrogate), progress.unassisted["trials"]
    assisted = summarise(run_trials(setup, pilot, Copilot(folder), trials, options.seed + 1))
    evaluation = {"pilot": "surrogate", "unassisted": progress.unassisted, "assisted": assisted}
    manifest = manifest.model_copy(update={"evaluation": evaluation})
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n")
    return manifest
