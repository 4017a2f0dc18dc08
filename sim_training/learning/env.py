"""The copilot's learning problem: n trials driven by the surrogate, with rewards."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array, norm
from copilot_core.command import CLOSED_BELOW
from copilot_core.geometry import cross, to_matrix
from copilot_core.pilot import Pilot
from copilot_core.policy_step import OBSERVATION_SIZE, PolicySpec, apply_action, observe
from copilot_core.task import Task
from sim_training.learning.hints import ENTERED, insistent, steady
from sim_training.rig import Conditions, Rig, Setup
from sim_training.world.judge import Outcome
from sim_training.world.parts import parts_of
from surrogate.knn_pilot import KnnPilot
from surrogate.model import Surrogate

CRITIC_SIZE = OBSERVATION_SIZE + 14
CONDITIONS = Conditions(friction=(0.6, 2.0), delay=(0.005, 0.05))

_AIM_RANGE = (0.5, 2.0)  # factors on the calibrated aim error: other people aim better and worse
_LEAST_AIM = 0.001  # m. Flawless demonstrations would otherwise leave nothing to learn.
_NOISE = 0.0005  # m
_WHOLE_TRIALS = 0.03  # share of trials that start before the pick
_JOINED = 0.35  # share of the time limit that a trial has left when it is joined
_BANK = 2048
_ARM_INERTIA = (6.0, 0.1)  # kg and kg m^2


class Sight(NamedTuple):
    """What the learner gets at each step."""

    actor: Array  # (n, OBSERVATION_SIZE)
    critic: Array  # (n, CRITIC_SIZE): that, and what only a simulator knows
    active: Array  # (n,) mask of the trials in which the action has an effect
    hint: Array  # (n, 5): what to do, twist aside, if the true poses were known


class TrainingEnv:
    """Restarts each trial as it ends.

    A copilot has no say before the first touch, so most trials join where the surrogate, in an
    earlier trial, had picked the part and carried it near. Each draws new errors and dynamics.
    """

    def __init__(
        self, setup: Setup, surrogate: Surrogate, spec: PolicySpec, n: int, seed: int
    ) -> None:
        self.n, self._spec, self._task = n, spec, setup.task
        self._rng = np.random.default_rng([seed, 1])
        aim = max(surrogate.manifest.aim_error or 0.0, _LEAST_AIM) * np.linspace(*_AIM_RANGE, n)

        def pilot(task: Task, count: int, rng: np.random.Generator) -> Pilot:
            return KnnPilot(surrogate, task, count, rng, aim, _NOISE)

        self._teacher, conditions = insistent, CONDITIONS
        if parts_of(setup.task).winds_up:  # On a heavy arm, an insistent copilot would swing.
            self._teacher, conditions = steady, replace(CONDITIONS, inertia=_ARM_INERTIA)
        self.rig = Rig(replace(setup, conditions=conditions), pilot, n, seed)
        self._bank = np.zeros((_BANK, self.rig.cell.physics.batch.nstate))
        self._banked = 0
        self._to_bank = np.ones(n, bool)
        self.sight = self._look()

    def step(self, action: Array) -> tuple[Array, Array]:
        """Apply (n, 6) actions. Return the rewards, and each trial's outcome before any restart."""
        rig, before, residual = self.rig, self._potential(), self.rig.memory.residual
        rig.memory = apply_action(self._observed, action, self._spec)
        rig.step()
        outcome = rig.cell.judge.outcome.copy()

        force = norm(rig.cell.truth.wrench[:, :3])[:, 0]
        change = rig.memory.residual - residual
        effort = norm(rig.memory.residual[:, :3]) / 0.01 + norm(rig.memory.residual[:, 3:]) / 0.1
        rough = norm(change[:, :3]) / 0.003 + norm(change[:, 3:]) / 0.03
        shaped = self._potential() - before - 0.01 * (effort + rough)[:, 0]
        reward = self.sight.active * shaped - 0.03 - 0.2 * np.clip((force - 10) / 20, 0, 2)
        reward += np.select([outcome == Outcome.SUCCESS, outcome != Outcome.RUNNING], [3.0, -2.0])

        self._bank_arrivals()
        self._restart(np.flatnonzero(outcome != Outcome.RUNNING))
        self.sight = self._look()
        return reward, outcome

    def _errors(self) -> tuple[Array, Array]:
        """Return the held part's true offset from the mouth, and its tilt, in base axes."""
        truth = self.rig.cell.truth
        axis = to_matrix(truth.held.orientation)[..., 2]
        return truth.held.position - truth.fixed.position, cross(np.array([0.0, 0, 1]), axis)

    def _potential(self) -> Array:
        offset, tilt = self._errors()
        across = np.minimum(norm(offset[:, :2]), 0.008)[:, 0]
        depth = np.maximum(-offset[:, 2], 0)
        return (
            0.5 * np.minimum(depth / ENTERED, 1)
            + 1.25 * depth / self._task.parts.depth
            - across / 0.002
            - norm(tilt)[:, 0] / 0.08
        )

    def _look(self) -> Sight:
        rig = self.rig
        self._observed = observe(rig.inputs(), rig.memory, self._spec)
        offset, tilt = self._errors()
        lead = rig.command.pose.position - rig.cell.truth.tool.position
        hidden = np.stack([offset / 0.003, tilt / 0.03, (offset + lead) / 0.005], axis=1)
        hidden = (hidden @ self._observed.frame).reshape(self.n, -1)
        active = self._observed.memory.active > 0
        left = (1 - rig.cell.judge.seconds[:, None] / self._task.rules.time_limit) / _JOINED
        sizes = [
            norm(offset[:, :2]) / 0.002,
            offset[:, 2:] / self._task.parts.depth,
            norm(tilt) / 0.03,
        ]
        extra = np.clip(np.hstack([hidden, *sizes, left, active]), -5, 5)
        actor = self._observed.observation
        return Sight(actor, np.hstack([actor, extra]), active[:, 0], self._hint(offset, tilt))

    def _hint(self, offset: Array, tilt: Array) -> Array:
        """Return the hinted correction as an action, twist aside."""
        bounds = self._spec.assistance
        goal = self._teacher(self.rig, self._spec.compliance, offset, tilt)
        wanted = (goal.reshape(self.n, 2, 3) @ self._observed.frame).reshape(self.n, 6)
        scale = np.array([bounds.lateral, bounds.lateral, bounds.lift, bounds.tilt, bounds.tilt])
        return np.clip(wanted[:, :5] / (scale + 1e-9), [-1, -1, -0.1, -1, -1], 1)

    def _bank_arrivals(self) -> None:
        rig, (offset, _) = self.rig, self._errors()
        near = (norm(offset[:, :2])[:, 0] < 0.008) & (offset[:, 2] > 0.002) & (offset[:, 2] < 0.03)
        carried = rig.command.gripper[:, 0] < CLOSED_BELOW
        rows = np.flatnonzero(self._to_bank & near & carried & rig.running)
        self._bank[(self._banked + np.arange(len(rows))) % _BANK] = rig.cell.physics.save(rows)
        self._banked += len(rows)
        self._to_bank[rows] = False

    def _restart(self, rows: Array) -> None:
        whole = (self._rng.random(len(rows)) < _WHOLE_TRIALS) | (self._banked == 0)
        self._to_bank[rows] = whole
        if whole.any():
            self.rig.restart(rows[whole])
        if count := int((~whole).sum()):
            states = self._bank[self._rng.integers(min(self._banked, _BANK), size=count)]
            seconds = np.full(count, self._task.rules.time_limit * (1 - _JOINED))
            self.rig.join(rows[~whole], states, seconds)
