"""Simulated operators with strategies of their own, who share no code with `surrogate.simulated`.

They are for judging. Their numbers were set from unassisted trials alone, and are frozen: nothing
is trained or tuned on them.
"""

from functools import partial

import numpy as np

from copilot_core.arrays import Array, take_rows
from copilot_core.command import Command
from copilot_core.errors import UserError
from copilot_core.geometry import as_pose
from copilot_core.pilot import PilotFactory, View
from copilot_core.task import Task
from surrogate.strategies.kinds import KINDS
from surrogate.strategies.person import Person

FAMILY = "strategies"
NAMES = [f"{FAMILY}.{kind}" for kind in KINDS]


def find_strategies(name: str, task: Task) -> dict[str, PilotFactory]:
    """Return the whole family, or one of `NAMES`."""
    if task.operators not in ("peg", "gear") or task.parts.symmetry:
        raise UserError(
            f"{name} can only push in a round part or mesh a gear: give another --pilot for "
            f"{task.name}."
        )
    kinds = zip(NAMES, KINDS.values(), strict=True)
    return {key: partial(People, kind) for key, kind in kinds if name in (key, FAMILY)}


class People:
    """A `Pilot` that gives each robot a person of its own."""

    def __init__(self, kind: type[Person], task: Task, n: int, rng: np.random.Generator) -> None:
        self._kind, self._task, self._rngs = kind, task, rng.spawn(n)
        self._people: dict[int, Person] = {}

    def reset(self, which: Array, view: View) -> None:
        """Start new trials."""
        for row in np.flatnonzero(which).tolist():
            self._people[row] = self._kind(self._task, take_rows(view, row), self._rngs[row])

    def act(self, view: View) -> Command:
        """Return the next commands."""
        rows = range(len(self._rngs))
        table = np.array([self._people[row].act(take_rows(view, row)) for row in rows])
        return Command(as_pose(table), table[:, 7:])
