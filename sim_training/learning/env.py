"""The copilot's learning problem: n trials driven by the surrogate, with rewards."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array, clamp, constant, namespace, norm, select, to_numpy, upload
from copilot_core.geometry import Pose, to_matrix
from copilot_core.pilot import Pilot, PilotFactory
from copilot_core.policy.input_checks import watched_sizes
from copilot_core.policy.observation import heading_error
from copilot_core.policy_step import OBSERVATION_SIZE, PolicySpec, apply_action, observe
from copilot_core.task import Task
from sim_training.learning.interruptions import InterruptedPilot
from sim_training.learning.start_states import StartStates
from sim_training.learning.teacher import TEACHERS
from sim_training.rig import Conditions, Rig, Setup
from sim_training.world.judge import Outcome
from surrogate.knn.model import Surrogate
from surrogate.knn.pilot import KnnPilot
from surrogate.simulated.habits import load_operators

CRITIC_SIZE = OBSERVATION_SIZE + 15
CONDITIONS = Conditions(
    friction=(0.3, 3.3),
    delay=(0.008, 0.22),
    sensors=(*["joint_torque"] * 4, *["wrist"] * 2, "ideal", "none"),
    any_arm=True,
)

_AIM_RANGE = (0.5, 2.0)  # factors on the calibrated aim error: other people aim better and worse
_LEAST_AIM = 0.001  # m. Flawless demonstrations would otherwise leave nothing to learn.
NOISE = 0.0005  # m
WARM_UP_TRIALS = 64  # trials that collect start states, before there is anything to learn from
_ENTERED = 0.002  # m past the mouth, over which the reward for entering is paid
_NEAR_START_TIME = 0.35  # share of the time limit for a trial that starts near contact
_MISPLACED, _MISPLACEMENT = 0.15, (0.008, 0.008, 0.004)  # share of trials, and deviations in m


class EnvSpec(NamedTuple):
    """What a learner must know of an environment."""

    actor_size: int
    critic_size: int
    discount: float
    trace: float  # the lambda of generalised advantages
    exploration: float  # the actions' standard deviation, to begin with
    whole_trials: float  # share of trials that start before the pick
    teaching: tuple[float, float] = (3.0, 1.0)  # the weight of the teacher's loss: first, and last
    reinforces: bool = True  # whether PPO's loss counts


class Observations(NamedTuple):
    """What the learner gets at each step."""

    actor: Array  # (n, OBSERVATION_SIZE)
    critic: Array  # (n, CRITIC_SIZE): that, and what only a simulator knows
    active: Array  # (n,) mask of the trials in which the action has an effect
    teacher_action: (
        Array  # (n, 5): what to do if the true poses were known; (n, 6) if headings matter
    )
    running: Array  # (n,) mask of the trials that have not ended
    sizes: Array  # (n, watched): see `watched_sizes`


class TrainingEnv:
    """n trials. One that has ended waits for `restart`, which alone needs the host.

    A copilot does not act before contact, so most trials start where the surrogate, in an
    earlier trial, had picked the part and carried it near. Each draws new errors and dynamics.
    """

    style = EnvSpec(OBSERVATION_SIZE, CRITIC_SIZE, 0.96, 0.85, 0.2, 0.03)

    def __init__(
        self,
        setup: Setup,
        surrogate: Surrogate,
        spec: PolicySpec,
        n: int,
        seed: int,
        start_states: Array | None = None,
        operator: PilotFactory | None = None,
    ) -> None:
        """Make the trials.

        `start_states` are another's `start_states.states`, for one that is too small to find its
        own. An `operator` drives in the surrogate's place.
        """
        self.n, self._spec, self._task = n, spec, setup.task
        self._rng = np.random.default_rng([seed, 1])
        self._aim = max(surrogate.manifest.aim_error or 0.0, _LEAST_AIM)
        self._varies_aim = operator is None

        def pilot(task: Task, count: int, rng: np.random.Generator) -> Pilot:
            knn = partial(KnnPilot, surrogate, aim_error=self._aim, noise=NOISE)
            self._driver: Pilot = (operator or knn)(task, count, rng)
            self._operator = InterruptedPilot(
                self._driver, count, rng.random(0), self._rng, spec.keeps_intent
            )
            return self._operator

        skill = load_operators(setup.task).skill
        self._teacher = TEACHERS[skill if spec.uses_poses or skill == "mesh" else "any"]
        if skill != "thread":  # Rewards come often enough to learn to beat the teacher.
            self.style = self.style._replace(teaching=(1.0, 0.1))
        self.rig = rig = Rig(replace(setup, conditions=CONDITIONS), pilot, n, seed)
        self._xp, self.start_states = namespace(rig.like), StartStates(rig, start_states)
        self._misplaced = upload(np.zeros((n, 3)), rig.like)
        if start_states is None:
            self._warm_up()
        else:
            rig.abandon(rig.running)
        self.restart()
        if (
            start_states is None
        ):  # Cut the first trials short, or all would stay at one stage together.
            judge, cut = rig.cell.judge, self._rng.random(n) * ~self.start_states.awaited
            judge.seconds += upload(cut * _NEAR_START_TIME * setup.task.rules.time_limit, rig.like)

    def step(self, action: Array) -> tuple[Array, Array]:
        """Apply (n, 6) actions. Return the rewards, and how each trial stands."""
        xp, rig, observations, before = self._xp, self.rig, self.observations, self._potential
        memory = apply_action(self._observed, action, self._spec)
        change, rig.memory = memory.residual - rig.memory.residual, memory
        rig.step()
        self._look()

        outcome, residual = rig.cell.judge.outcome + 0, rig.memory.residual
        effort = norm(residual[:, :3]) / 0.01 + norm(residual[:, 3:]) / 0.1
        rough = norm(change[:, :3]) / 0.003 + norm(change[:, 3:]) / 0.03
        progress = xp.where(self._operator.leaving, 0.0, self._potential - before)
        shaped = xp.where(observations.active, progress - 0.01 * (effort + rough)[:, 0], 0.0)
        force = xp.max(rig.cell.force, axis=1)
        reward = shaped - 0.03 - 0.2 * clamp((force - 10) / 20, 0.0, 2.0)
        ended = xp.where(outcome == int(Outcome.SUCCESS), reward + 3.0, reward - 2.0)
        return xp.where(observations.running, xp.where(rig.running, reward, ended), 0.0), outcome

    def restart(self) -> None:
        """Begin a new trial in place of each that has ended."""
        rig, rng, start_states = self.rig, self._rng, self.start_states
        start_states.collect()
        self._operator.resume(rig.view())
        rows = np.flatnonzero(~to_numpy(rig.running))
        if not len(rows):
            return
        if self._varies_aim and isinstance(self._driver, KnnPilot):
            self._driver.set_aim(rows, self._aim * rng.uniform(*_AIM_RANGE, len(rows)))
        misplaced = rng.random((len(rows), 1)) < _MISPLACED
        offsets = misplaced * rng.normal(0, _MISPLACEMENT, (len(rows), 3))
        self._misplaced[rows] = upload(offsets, rig.like)

        whole = (rng.random(len(rows)) < self.style.whole_trials) | (start_states.count == 0)
        start_states.awaited[rows] = whole
        if whole.any():
            rig.restart(rows[whole])
        if count := int((~whole).sum()):
            seconds = np.full(count, self._task.rules.time_limit * (1 - _NEAR_START_TIME))
            rig.join(rows[~whole], start_states.draw(count, rng), seconds)
        new = upload(np.isin(np.arange(self.n), rows), rig.like)
        rig.memory = select(new, rig.memory._replace(fixed=self._fixed()), rig.memory)
        self._look()

    def _warm_up(self) -> None:
        """Carry some parts to the fixture, with no physics spent on the rest."""
        rig, start_states = self.rig, self.start_states
        start_states.awaited[max(WARM_UP_TRIALS, self.n // 4) :] = False
        enough = 0.7 * start_states.awaited.sum()
        while start_states.count < enough and to_numpy(rig.running).any():
            rig.abandon(upload(~start_states.awaited, rig.like))
            rig.step()
            rig.step()
            start_states.collect()
            self._operator.resume(rig.view())
        rig.abandon(upload(~start_states.awaited, rig.like))

    def _fixed(self) -> Pose:
        fixed = self.rig.cell.sensed.fixed
        return Pose(fixed.position + self._misplaced, fixed.orientation)

    def _look(self) -> None:
        xp, rig, task, truth = self._xp, self.rig, self._task, self.rig.cell.truth
        seen = observe(rig.inputs()._replace(fixed=self._fixed()), rig.memory, self._spec)
        # The held part's true offset from the mouth, and its turn from fitting, in base axes.
        offset, axes = truth.held.position - truth.fixed.position, to_matrix(truth.held.orientation)
        twist = xp.zeros_like(offset[:, :1])
        if symmetry := task.parts.symmetry:
            twist = heading_error(to_matrix(truth.fixed.orientation), axes, symmetry)
        turn = xp.concat([-axes[:, 1:2, 2], axes[:, :1, 2], twist], axis=1)
        across, askew, depth = norm(offset[:, :2]), norm(turn), -offset[:, 2:]
        self._potential = (
            0.5 * clamp(depth / _ENTERED, 0.0, 1.0)
            + 1.25 * clamp(depth / task.parts.depth, 0.0, 2.0)
            - clamp(across / 0.002, 0.0, 4.0)
            - askew / 0.08
        )[:, 0]

        tracking_error = rig.command.pose.position - truth.tool.position
        self._goal = goal = self._teacher.correction(rig, seen, offset, turn)
        vectors = xp.concat(
            [goal, offset / 0.003, turn / 0.03, (offset + tracking_error) / 0.005], axis=1
        )
        local = (vectors.reshape(self.n, -1, 3) @ seen.frame).reshape(self.n, -1)
        left = (1 - rig.cell.judge.seconds[:, None] / task.rules.time_limit) / _NEAR_START_TIME
        masks = xp.astype(xp.stack([seen.heeded[:, 0], self._operator.leaving], axis=1), left.dtype)
        hidden = [local[:, 6:], across / 0.002, depth / task.parts.depth, askew / 0.03, left, masks]
        critic = xp.concat([seen.observation, clamp(xp.concat(hidden, axis=1), -5.0, 5.0)], axis=1)
        active, sizes = seen.heeded[:, 0] & rig.running, watched_sizes(seen.vectors)
        self._observed = seen
        self.observations = Observations(
            seen.observation, critic, active, self._teacher_action(local), rig.running, sizes
        )

    def _teacher_action(self, goal: Array) -> Array:
        """Return a correction in task axes as an action."""
        bounds, size = self._spec.assistance, 6 if self._task.parts.symmetry else 5
        scale = np.array([*[bounds.lateral] * 2, bounds.lift, *[bounds.tilt] * 2, bounds.twist])
        least = constant([-1, -1, -0.1 if self._spec.keeps_intent else -1, -1, -1, -1][:size], goal)
        return clamp(goal[:, :size] / constant(scale[:size] + 1e-9, goal), least, 1.0)
