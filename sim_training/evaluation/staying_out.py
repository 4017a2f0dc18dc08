"""Does a copilot without part poses stay out of it, when the operator presses on the table?"""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from copilot_core.arrays import Array, norm, select
from copilot_core.command import CLOSED_BELOW, POLICY_RATE, Command
from copilot_core.geometry import Pose, cross, to_matrix
from copilot_core.pilot import Pilot, PilotFactory, View
from copilot_core.policy_step import Assistant
from copilot_core.task import Task
from sim_training.evaluation.trials import policy_steps
from sim_training.rig import Rig, Setup

_LIFTED = 0.018  # m above the table, at which the pick is over
_ASIDE = np.array([-0.06, 0.0, 0.0])  # m from the pick to a clear place
_CARRY, _PUSH_ON = 0.1, 0.006  # m/s
_SLIDE, _PRESS_FOR = 0.04, 5.5  # m, and s
_LETTING_GO = 0.3  # s
_SEARCHING = 0.0005  # m of correction sideways
_ASKEW = 0.02  # rad by which the tool may yield after the copilot has taken its axis


class Errand(IntEnum):
    """What an operator does with the part, in place of inserting it."""

    SET_DOWN = 0
    SLIDE = 1
    PRESS_ON = 2  # as if there were a hole


class OnTheTable:
    """A `Pilot` that lets another pick the part, and then presses it on the table."""

    def __init__(self, pilot: Pilot, errands: Array, rng: np.random.Generator) -> None:
        self._pilot, self._errands, n = pilot, errands, len(errands)
        self._speed, self._past = rng.uniform(0.01, 0.04, n), rng.uniform(0.003, 0.015, n)
        self._pause = rng.uniform(0, 1, n)  # s
        self._start, self._height = Pose(np.zeros((n, 3)), np.zeros((n, 4))), np.zeros(n)
        self.seconds = np.zeros(n)  # since the pick; 0 before that
        self.pressed = np.full(n, -np.inf)  # s since the command passed the table
        self.done = np.zeros(n, bool)

    def reset(self, which: Array, view: View) -> None:
        """Start the trials."""
        self._pilot.reset(which, view)

    def act(self, view: View) -> Command:
        """Return the next commands."""
        driven, height = self._pilot.act(view), view.held.position[:, 2]
        picked = (self.seconds == 0) & (height > _LIFTED) & (driven.gripper[:, 0] < CLOSED_BELOW)
        self._start = select(picked, Pose(view.tool.position, driven.pose.orientation), self._start)
        self._height = np.where(picked, height, self._height)
        self.seconds += ((self.seconds > 0) | picked) / POLICY_RATE

        errand, speed = self._errands, self._speed
        carried = np.linalg.norm(_ASIDE) / _CARRY
        self.pressed = self.seconds - carried - self._height / speed
        after = self.pressed - self._past / speed
        position = self._start.position + _ASIDE * np.minimum(self.seconds / carried, 1)[:, None]
        position[:, 2] -= np.clip(speed * (self.seconds - carried), 0, self._height + self._past)
        position[:, 2] -= _PUSH_ON * np.maximum(after, 0) * (errand == Errand.PRESS_ON)
        position[:, 0] -= np.clip(speed * after, 0, _SLIDE) * (errand == Errand.SLIDE)
        opened = (errand == Errand.SET_DOWN) & (after > self._pause)
        lasts = np.choose(errand, [self._pause + _LETTING_GO, _SLIDE / speed + 0.5, _PRESS_FOR])
        self.done = (self.seconds > 0) & (after > lasts)
        own = Command(Pose(position, self._start.orientation), opened[:, None].astype(float))
        return select(self.seconds > 0, own, driven)


class StayedOut(NamedTuple):
    """One entry per trial in which the part reached the table."""

    errand: Array
    picking: Array  # m: the largest correction until then
    moved: Array  # m between where the part touched the table, and where it ended
    sideways: Array  # m: the largest correction along the table, or any way after half a slide
    searched: Array  # s from the touch to the last correction across the tool's axis


def stay_out(
    setup: Setup, pilot: PilotFactory, copilot: Assistant | None, n: int, seed: int
) -> StayedOut:
    """Run n trials for each `Errand`."""
    errand = np.repeat(list(Errand), n)

    def on_the_table(task: Task, count: int, rng: np.random.Generator) -> Pilot:
        return OnTheTable(pilot(task, count, rng), errand, rng)

    rig = Rig(setup, on_the_table, len(errand), seed)
    mind, (picking, moved, sideways, searched) = rig.pilot, np.zeros((4, rig.n))
    assert isinstance(mind, OnTheTable)
    put, slid_from = np.zeros((rig.n, 2)), np.zeros(rig.n)
    for ran in policy_steps(rig, copilot):
        down, part = ran & (mind.pressed > 0), rig.cell.truth.held.position[:, :2]
        size, across = (norm(rig.memory.residual[:, :axes])[:, 0] for axes in (3, 2))
        picking = np.where(ran & ~down, np.maximum(picking, size), picking)
        put[ran & ~down] = part[ran & ~down]
        slid_from[ran & ~down] = rig.command.pose.position[ran & ~down, 0]
        halfway = slid_from - rig.command.pose.position[:, 0] > _SLIDE / 2
        moved = np.where(down, norm(part - put)[:, 0], moved)
        sideways = np.maximum(sideways, down * np.where(halfway, size, across))
        # A lift follows the tool's axis, which an operator's grip may leave some degrees askew.
        axis = to_matrix(rig.cell.truth.tool.orientation)[..., 2]
        searches = norm(cross(rig.memory.residual[:, :3], axis))[:, 0] > _SEARCHING + _ASKEW * size
        searched = np.where(down & searches, mind.pressed, searched)
        rig.abandon(mind.done)
        rig.cell.judge.seconds[mind.seconds > 0] = 0  # The time limit is for those who insert.
    fields = (errand, picking, moved, sideways, searched)
    return StayedOut(*(field[(mind.seconds > 0) & (moved > 0)] for field in fields))


def summarise_staying_out(groups: list[StayedOut]) -> dict[str, Any]:
    """Return the worst case of each check."""
    errand, picking, moved, sideways, searched = map(np.concatenate, zip(*groups, strict=True))

    def worst(values: Array, key: str = "most_mm", scale: float = 1000) -> dict[str, Any]:
        most = round(scale * float(values.max()), 3) if len(values) else None
        return {"trials": len(values), key: most}

    return {
        "picking": worst(picking),
        "setting_down": worst(moved[errand == Errand.SET_DOWN]),
        "sliding": worst(sideways[errand == Errand.SLIDE]),
        "fruitless_search": worst(searched[errand == Errand.PRESS_ON], "most_seconds", 1),
    }
