"""An operator who drives until a random moment, and then wants something else."""

from enum import IntEnum

import numpy as np

from copilot_core.arrays import Array, norm, select
from copilot_core.command import CLOSED_BELOW, POLICY_RATE, Command
from copilot_core.geometry import displace, turn_between
from copilot_core.pilot import Pilot, View
from copilot_core.task import Task
from sim_training.world.parts import parts_of

_SPEED, _TURN_SPEED = 0.06, 1.0  # m/s and rad/s
_RETREAT_TO = 0.02  # m above the mouth
_ELSEWHERE = 0.05  # m from the fixed part
_OVER = 0.008  # m from a part's axis


class NewGoal(IntEnum):
    """What an operator turns to."""

    HOLD_STILL = 0  # with the part just above the mouth
    HOLD_OPEN = 1  # with open fingers over the part, or around it
    BACK_OUT = 2  # of a half-finished assembly, unscrewing it first if it is a thread
    GO_ELSEWHERE = 3  # from just above the mouth, or after pressing on the fixed part


class ChangeOfMind:
    """A `Pilot` that lets another drive until each robot's new goal is due."""

    def __init__(
        self, pilot: Pilot, task: Task, new_goals: Array, rng: np.random.Generator
    ) -> None:
        self._pilot, self._new_goals, n = pilot, new_goals, len(new_goals)
        self._height = rng.uniform(0.004, 0.012, n)
        self._reach = rng.uniform(task.grasp.height + 0.002, task.parts.length + 0.015, n)
        self._depth = rng.uniform(0.15, 0.6, n) * task.parts.depth
        self._turn = rng.uniform(0.5, 1.0, n) * parts_of(task).winds_up
        self._press = rng.uniform(0.05, 0.4, n) * rng.integers(2, size=n)  # s
        heading = rng.uniform(0, 2 * np.pi, n)
        self._aside = _ELSEWHERE * np.stack([np.cos(heading), np.sin(heading)], axis=1)
        self._pressed, self._turned = np.zeros((2, n))
        self._to_go = np.zeros((n, 6))
        self.since = np.zeros(n, int)  # steps since the change of mind; 0 before it
        self.at_rest = np.zeros(n, int)  # steps for which the command has not moved

    def reset(self, which: Array, view: View) -> None:
        """Start the trials."""
        self._pilot.reset(which, view)
        self._command = Command(view.tool, np.ones((len(which), 1)))

    def act(self, view: View) -> Command:
        """Return the next commands."""
        pose, gripper = self._command
        aimed = view.held.position - view.fixed.position + pose.position - view.tool.position
        there = (norm(aimed[:, :2])[:, 0] < _OVER) & (gripper[:, 0] < CLOSED_BELOW)
        self._pressed += there * (norm(view.wrench[:, :3])[:, 0] > 2) / POLICY_RATE
        begins = (self.since == 0) & self._due(view, aimed, there)
        self._to_go[begins] = self._route(aimed)[begins]
        self.since += (self.since > 0) | begins

        step = self._next_step()
        self._to_go -= step
        self.at_rest += (self.since > 0) & ~step.any(axis=1)
        driven = self._pilot.act(view)
        turned = turn_between(pose.orientation, driven.pose.orientation)[:, 2]
        self._turned += turned * there * (self._pressed > 0)
        self._command = select(self.since > 0, Command(displace(pose, step), gripper), driven)
        return self._command

    def _due(self, view: View, aimed: Array, there: Array) -> Array:
        depth = (view.fixed.position - view.held.position)[:, 2]
        above = there & (depth < 0.001) & (aimed[:, 2] > 0.001) & (aimed[:, 2] < self._height)
        reach = self._command.pose.position - view.held.position
        opened = (self._command.gripper[:, 0] >= CLOSED_BELOW) & (self._pressed == 0)
        over = opened & (norm(reach[:, :2])[:, 0] < _OVER) & (reach[:, 2] < self._reach)
        deep = there & (depth > self._depth)
        leaves = np.where(self._press > 0, there & (self._pressed > self._press), above)
        half_done = deep & (abs(self._turned) >= self._turn)
        return np.choose(self._new_goals, [above, over, half_done, leaves])

    def _route(self, aimed: Array) -> Array:
        route, goes = np.zeros_like(self._to_go), self._new_goals == NewGoal.GO_ELSEWHERE
        retreats = (self._new_goals == NewGoal.BACK_OUT) | (goes & (self._press > 0))
        route[:, 5] = -self._turned * retreats * (self._turn > 0)
        route[:, 2] = np.maximum(_RETREAT_TO - aimed[:, 2], 0) * retreats
        route[goes, :2] = self._aside[goes]
        return route

    def _next_step(self) -> Array:
        """Unscrew, then rise, then go aside."""
        step, busy = np.zeros_like(self._to_go), np.zeros((len(self._to_go), 1), bool)
        for axes, speed in (([5], _TURN_SPEED), ([2], _SPEED), ([0, 1], _SPEED)):
            left = norm(self._to_go[:, axes])
            share = np.minimum(speed / POLICY_RATE / (left + 1e-30), 1)
            step[:, axes] = self._to_go[:, axes] * share * ~busy
            busy |= left > 0
        return step
