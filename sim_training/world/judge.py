"""Decides, from the true state, how each trial ends."""

from enum import IntEnum

import numpy as np

from copilot_core.arrays import HOST, Array, constant, namespace, norm, running_max, zeros
from copilot_core.geometry import relative, to_matrix
from copilot_core.task import Task
from sim_training.world.assembly import Parts
from sim_training.world.physics import Truth
from sim_training.world.scene import PHYSICS_RATE

_TOPPLED = 0.5  # the cosine of 60 degrees
_ROUNDING = 0.001  # s that a clock in single precision may lose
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

    def __init__(self, task: Task, parts: Parts, n: int, like: Array = HOST) -> None:
        self._task, self._parts = task, parts
        self.outcome = zeros(n, like, int)
        self.seconds = zeros(n, like)
        self.peak_force = zeros(n, like)
        self._steps_over = zeros(n, like)
        self._lifted = zeros(n, like, bool)
        self._memory = zeros((n, parts.memory_size), like)

    def reset(self, rows: Array) -> None:
        """Start new trials."""
        for array in (self.outcome, self.seconds, self.peak_force, self._steps_over, self._lifted):
            array[rows] = 0
        self._memory[rows] = 0

    def progression(self, truth: Truth) -> Array:
        """Return how far along each trial is now, from 0 to 1. A success counts as 1."""
        share = self._parts.progression(relative(truth.fixed, truth.held), self._memory)
        return np.where(self.outcome == Outcome.SUCCESS, 1.0, share)

    def update(self, which: Array, force: Array, truth: Truth) -> None:
        """Account for physics steps of the mask `which`, given the (n, steps) force at each."""
        xp, rules, steps = namespace(force), self._task.rules, force.shape[1]
        running = which & (self.outcome == Outcome.RUNNING)
        self.seconds = xp.where(running, self.seconds + steps / PHYSICS_RATE, self.seconds)
        peak = xp.maximum(self.peak_force, xp.max(force, axis=1))
        self.peak_force = xp.where(running, peak, self.peak_force)

        step, before = constant(np.arange(steps), force), -1 - self._steps_over[:, None]
        steps_over = step - running_max(xp.where(force > rules.force_limit, before, step))
        self._steps_over = xp.where(running, steps_over[:, -1], self._steps_over)
        forced = xp.max(steps_over, axis=1) >= round(rules.force_seconds * PHYSICS_RATE)

        in_fixture = relative(truth.fixed, truth.held)
        seated, crossed = self._parts.assess(in_fixture, self._memory)
        self._lifted |= truth.held.position[:, 2] > _LIFTED
        axes = to_matrix(truth.held.orientation)
        tool = ((truth.tool.position - truth.held.position)[:, None] @ axes)[:, 0]
        beside = norm(tool[:, :2])[:, 0] > _OUT_OF_HAND
        away = beside | (tool[:, 2] > self._task.parts.length + _OUT_OF_HAND)
        mounted = norm(in_fixture.position[:, :2])[:, 0] < self._parts.play
        dropped = (axes[:, 2, 2] < _TOPPLED) | (self._lifted & away & ~mounted)

        late = self.seconds >= rules.time_limit - _ROUNDING
        for happened, outcome in (  # Of several at once, the last counts.
            (late, Outcome.TIMEOUT),
            (dropped, Outcome.DROP),
            (seated, Outcome.SUCCESS),
            (crossed, Outcome.CROSS_THREAD),
            (forced, Outcome.FORCE),
        ):
            self.outcome = xp.where(running & happened, int(outcome), self.outcome)
