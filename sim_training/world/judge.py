"""Decides, from the true state, how each trial ends."""

from enum import IntEnum

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import relative, to_matrix
from copilot_core.task import Task
from sim_training.world.parts import Parts
from sim_training.world.physics import Truth
from sim_training.world.scene import PHYSICS_RATE

_TOPPLED = np.cos(np.radians(60))
_LIFTED = 0.01  # m above the table
_OUT_OF_HAND = 0.025  # m between the fingertips and the part's axis


class Outcome(IntEnum):
    """How a trial stands."""

    RUNNING = 0
    SUCCESS = 1
    FORCE = 2
    DROP = 3
    TIMEOUT = 4
    CROSS_THREAD = 5


class Judge:
    """Keeps each trial's clock, peak force and outcome. An outcome stands until `reset`."""

    def __init__(self, task: Task, parts: Parts, n: int) -> None:
        self._task, self._parts = task, parts
        self.outcome = np.zeros(n, int)
        self.seconds = np.zeros(n)
        self.peak_force = np.zeros(n)
        self._steps_over = np.zeros(n, int)
        self._lifted = np.zeros(n, bool)
        self._memory = np.zeros((n, parts.memory_size))

    def reset(self, rows: Array) -> None:
        """Start new trials."""
        for array in (self.outcome, self.seconds, self.peak_force, self._steps_over, self._lifted):
            array[rows] = 0
        self._memory[rows] = 0

    def update(self, rows: Array, force: Array, truth: Truth) -> None:
        """Account for physics steps of `rows`, given the (rows, steps) force at each."""
        rules, running = self._task.rules, self.outcome[rows] == Outcome.RUNNING
        rows, force = rows[running], force[running]
        self.seconds[rows] += force.shape[1] / PHYSICS_RATE
        self.peak_force[rows] = np.maximum(self.peak_force[rows], force.max(axis=1))

        step = np.arange(force.shape[1])
        before = -1 - self._steps_over[rows, None]
        last_under = np.maximum.accumulate(np.where(force > rules.force_limit, before, step), 1)
        steps_over = step - last_under
        self._steps_over[rows] = steps_over[:, -1]
        forced = steps_over.max(axis=1) >= round(rules.force_seconds * PHYSICS_RATE)

        in_fixture = relative(truth.fixed, truth.held)
        seated, crossed = self._parts.assess(in_fixture, self._memory)
        self._lifted |= truth.held.position[:, 2] > _LIFTED
        tool = relative(truth.held, truth.tool).position
        beside = np.linalg.norm(tool[:, :2], axis=1) > _OUT_OF_HAND
        away = beside | (tool[:, 2] > self._task.parts.length + _OUT_OF_HAND)
        toppled = to_matrix(truth.held.orientation)[:, 2, 2] < _TOPPLED
        mounted = np.linalg.norm(in_fixture.position[:, :2], axis=1) < self._parts.play
        dropped = toppled | (self._lifted & away & ~mounted)

        late = self.seconds[rows] >= rules.time_limit - 1e-9
        self.outcome[rows] = np.select(
            [forced, crossed[rows], seated[rows], dropped[rows], late],
            [Outcome.FORCE, Outcome.CROSS_THREAD, Outcome.SUCCESS, Outcome.DROP, Outcome.TIMEOUT],
        )
