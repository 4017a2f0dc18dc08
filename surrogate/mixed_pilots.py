"""Several pilots in one batch of trials, which steps faster than a batch for each."""

from collections.abc import Sequence

import numpy as np

from copilot_core.arrays import Array, take_rows
from copilot_core.command import Command
from copilot_core.geometry import Pose
from copilot_core.pilot import PilotFactory, View
from copilot_core.task import Task


class MixedPilots:
    """A `Pilot` whose members take the robots in turn."""

    def __init__(
        self, members: Sequence[PilotFactory], task: Task, n: int, rng: np.random.Generator
    ) -> None:
        self._n, members = n, members[:n]
        self._rows = [np.arange(first, n, len(members)) for first in range(len(members))]
        shares = zip(members, self._rows, rng.spawn(len(members)), strict=True)
        self._pilots = [member(task, len(rows), own) for member, rows, own in shares]

    def reset(self, which: Array, view: View) -> None:
        """Start new trials."""
        for pilot, rows in zip(self._pilots, self._rows, strict=True):
            pilot.reset(which[rows], take_rows(view, rows))

    def act(self, view: View) -> Command:
        """Return the next commands."""
        table = np.zeros((self._n, 8))
        for pilot, rows in zip(self._pilots, self._rows, strict=True):
            pose, gripper = pilot.act(take_rows(view, rows))
            table[rows] = np.hstack([*pose, gripper])
        return Command(Pose(table[:, :3], table[:, 3:7]), table[:, 7:])
