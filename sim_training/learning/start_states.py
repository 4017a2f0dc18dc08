"""Saved scenes in which the part has been picked and is about to touch, to start trials from."""

import numpy as np

from copilot_core.arrays import Array, norm, to_numpy, zeros
from copilot_core.command import CLOSED_BELOW
from sim_training.rig import Rig

_KEPT = 2048
_BESIDE, _ABOVE = 0.008, (0.002, 0.012)  # m from the mouth


class StartStates:
    """Takes one scene from each trial that began before the pick."""

    def __init__(self, rig: Rig, states: Array | None = None) -> None:
        self._rig = rig
        self._states = zeros((_KEPT, rig.cell.physics.state_size), rig.like)
        self.count = 0
        if states is not None:
            self._states[: len(states)], self.count = states, len(states)
        self.awaited = np.ones(rig.n, bool)  # the trials that have not yet given theirs

    @property
    def states(self) -> Array:
        """The scenes that are kept."""
        return self._states[: min(self.count, _KEPT)]

    def collect(self) -> None:
        """Save the state of each awaited trial that is about to touch."""
        rig, truth = self._rig, self._rig.cell.truth
        offset = truth.held.position - truth.fixed.position
        near = (norm(offset[:, :2])[:, 0] < _BESIDE) & (offset[:, 2] > _ABOVE[0])
        carried = (offset[:, 2] < _ABOVE[1]) & (rig.command.gripper[:, 0] < CLOSED_BELOW)
        rows = np.flatnonzero(self.awaited & to_numpy(near & carried & rig.running))
        if len(rows := rows[:_KEPT]):
            self._states[(self.count + np.arange(len(rows))) % _KEPT] = rig.cell.physics.save(rows)
            self.count += len(rows)
            self.awaited[rows] = False

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Return states for `Rig.join`."""
        return self._states[rng.integers(len(self.states), size=count)]
