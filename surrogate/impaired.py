"""The published ways of making a pilot worse."""

from collections.abc import Callable

import numpy as np

from copilot_core.arrays import Array, select
from copilot_core.baselines.always_on import SCALE
from copilot_core.command import Command, blend
from copilot_core.pilot import Pilot, PilotFactory, View
from copilot_core.task import Task

_REPEATS = 0.8
_NOISE = 0.6  # of the published residual's bounds


class Laggy:
    """A `Pilot` that repeats its last command four times in five."""

    def __init__(self, pilot: PilotFactory, task: Task, n: int, rng: np.random.Generator) -> None:
        own, self._rng = rng.spawn(2)
        self._pilot, self._new = pilot(task, n, own), np.ones(n, bool)
        self._last: Command | None = None

    def reset(self, which: Array, view: View) -> None:
        """Start new trials."""
        self._pilot.reset(which, view)
        self._new |= which

    def act(self, view: View) -> Command:
        """Return the next commands."""
        command = self._pilot.act(view)
        heard = self._new | (self._rng.random(len(self._new)) >= _REPEATS)
        self._last, self._new[:] = select(heard, command, self._last or command), False
        return self._last


class Noisy:
    """A `Pilot` whose pose gets uniform noise, under a gate that opens and shuts slowly."""

    def __init__(self, pilot: PilotFactory, task: Task, n: int, rng: np.random.Generator) -> None:
        own, self._rng = rng.spawn(2)
        self._pilot, self._gate = pilot(task, n, own), np.zeros((n, 1))

    def reset(self, which: Array, view: View) -> None:
        """Start new trials."""
        self._pilot.reset(which, view)
        self._gate[which] = 0

    def act(self, view: View) -> Command:
        """Return the next commands."""
        self._gate = 0.8 * self._gate + 0.2 * self._rng.integers(2, size=self._gate.shape)
        noise = self._rng.uniform(-_NOISE, _NOISE, (len(self._gate), 6))
        return blend(self._pilot.act(view), self._gate * noise * SCALE)


IMPAIRMENTS: dict[str, Callable[..., Pilot]] = {"laggy": Laggy, "noisy": Noisy}
