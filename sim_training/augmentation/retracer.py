"""A pilot that retraces demonstrations, bent so that they meet the parts where those now are."""

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import POLICY_RATE, Command
from copilot_core.geometry import (
    Pose,
    cross,
    displace,
    displacement,
    relative,
    rotate,
    turn,
)
from copilot_core.pilot import View
from copilot_core.task import Task
from sim_training.augmentation.seeds import Seed

_UP = np.array([0.0, 0, 1])
_LINGER = 2 * POLICY_RATE  # steps for which it keeps its last command before it has finished


class Retracer:
    """Plays one seed on each robot.

    At each part, the seed's own commands are only shifted. The shift changes on the ways between,
    which are played more slowly where they have grown longer. On the second way it follows how
    the part really sits in the hand. It sees the true state and has no error in aim.
    """

    def __init__(self, seeds: list[Seed], task: Task) -> None:
        self._task, self._last = task, np.array([len(seed.command) - 1 for seed in seeds])
        rows = np.minimum(np.arange(self._last.max() + 2), self._last[:, None])
        self._table = np.array(
            [np.hstack([s.command, s.shares])[kept] for s, kept in zip(seeds, rows, strict=True)]
        )
        self._picks = np.array([seed.pick for seed in seeds])
        self._seats = Pose(*np.split(np.array([seed.seat for seed in seeds]), [3], axis=1))
        self._time = np.zeros(len(seeds))  # in the seed's steps
        self._shifts = np.zeros((3, len(seeds), 6))  # at the start, the pick and the seat

    @property
    def finished(self) -> Array:
        """The (n,) mask of seeds that have been played to their end, and a little beyond."""
        return self._time > self._last + _LINGER

    def reset(self, which: Array, view: View) -> None:
        """Start from where the tool is."""
        self._time[which] = 0
        first = self._table[:, 0]
        self._shifts[0, which] = displacement(Pose(first[:, :3], first[:, 3:7]), view.tool)[which]
        pick = view.held.position + self._task.grasp.height * _UP
        self._shifts[1, which, :3] = (pick - self._picks)[which]

    def act(self, view: View) -> Command:
        """Return the next commands."""
        each, index = np.arange(len(self._time)), np.minimum(self._time, self._last).astype(int)
        row, following = self._table[each, index], self._table[each, index + 1]
        on_the_way = row[:, 9] < 1
        self._shifts[2, on_the_way] = self._to_seat(view)[on_the_way]

        changes = np.diff(self._shifts, axis=0)
        step = following - row
        bent = step[:, :3] + np.einsum("nk,kni->ni", step[:, 8:], changes[..., :3])
        lengths = np.linalg.norm([step[:, :3], bent], axis=2) + 1e-4
        self._time += np.minimum(lengths[0] / lengths[1], 1)

        index = np.minimum(self._time, self._last).astype(int)
        row, following = self._table[each, index], self._table[each, index + 1]
        part = (self._time % 1)[:, None]
        start, end = (Pose(r[:, :3], r[:, 3:7]) for r in (row, following))
        shares = row[:, 8:] + part * (following - row)[:, 8:]
        shift = self._shifts[0] + np.einsum("nk,kni->ni", shares, changes)
        pose = displace(displace(start, part * displacement(start, end)), shift)
        return Command(pose, row[:, 7:8])

    def _to_seat(self, view: View) -> Array:
        """Return the shift under which the seed's deepest pose seats the part as it is now held."""
        task, seats, in_hand = self._task, self._seats, relative(view.tool, view.held)
        axis = rotate(seats.orientation, rotate(in_hand.orientation, _UP))
        upright = cross(axis, _UP)
        reach = rotate(turn(seats.orientation, upright), in_hand.position)
        bottom = view.fixed.position - (task.parts.depth - task.rules.seated_within / 2) * _UP
        return np.hstack([bottom - reach - seats.position, upright])


def replaying(seeds: list[Seed], task: Task, n: int, rng: np.random.Generator) -> Retracer:
    """Return n pilots who take the seeds in turn. With its seeds given, it is a `PilotFactory`."""
    return Retracer([seeds[i % len(seeds)] for i in range(n)], task)
