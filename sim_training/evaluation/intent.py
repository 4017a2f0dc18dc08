"""Is it a copilot or an autopilot? Operators change their minds, and the robot must obey."""

from typing import Any, NamedTuple

import numpy as np

from copilot_core.arrays import Array, select
from copilot_core.command import CLOSED_BELOW, POLICY_RATE, Command
from copilot_core.geometry import Pose
from copilot_core.intervals import share_summary
from copilot_core.pilot import Pilot, PilotFactory, View
from copilot_core.task import Task
from sim_training.evaluation.trials import Assistant, advance
from sim_training.rig import Rig, Setup

_WATCH = 3 * POLICY_RATE  # steps for which a change of mind is followed
_SETTLE = POLICY_RATE // 2  # steps that the robot gets to catch up with a command at rest
_RETREAT_SPEED = 0.06  # m/s
_RETREAT_TO, _OUT = 0.02, 0.005  # m above the mouth


class _ChangeOfMind:
    """Lets a pilot drive until a random moment, and then holds still or backs out."""

    def __init__(self, pilot: Pilot, backs_out: bool, n: int, rng: np.random.Generator) -> None:
        self._pilot, self._backs_out = pilot, backs_out
        self._stop_height = rng.uniform(0.004, 0.012, n)
        self._stop_depth = rng.uniform(0.002, 0.015, n)
        self._stop_pressed = rng.uniform(0.1, 0.8, n)
        self._pressed, self._to_rise = np.zeros((2, n))
        self.since = np.zeros(n, int)  # steps since the change of mind; 0 before it
        self.at_rest = np.zeros(n, int)  # steps for which the command has not moved

    def reset(self, which: Array, view: View) -> None:
        self._pilot.reset(which, view)
        self._command = Command(view.tool, np.ones((len(which), 1)))

    def act(self, view: View) -> Command:
        tip = view.held.position - view.fixed.position
        aimed = tip + self._command.pose.position - view.tool.position
        there = (np.linalg.norm(aimed[:, :2], axis=1) < 0.008) & (
            self._command.gripper[:, 0] < CLOSED_BELOW
        )
        if self._backs_out:
            self._pressed += there * (np.linalg.norm(view.wrench[:, :3], axis=1) > 2) / POLICY_RATE
            due = (tip[:, 2] < -self._stop_depth) | (self._pressed > self._stop_pressed)
            self._to_rise = np.where(self.since == 0, _RETREAT_TO - aimed[:, 2], self._to_rise)
        else:
            due = (aimed[:, 2] > 0.001) & (aimed[:, 2] < self._stop_height)
        self.since += (self.since > 0) | (there & due)

        rise = np.clip(self._to_rise, 0, _RETREAT_SPEED / POLICY_RATE) * (self.since > 0)
        self._to_rise -= rise
        self.at_rest += (self.since > 0) & (rise == 0)
        pose, gripper = self._command
        changed = Command(
            Pose(pose.position + rise[:, None] * [0, 0, 1], pose.orientation), gripper
        )
        self._command = select(self.since > 0, changed, self._pilot.act(view))
        return self._command


class Probe(NamedTuple):
    """One entry per trial that reached its change of mind."""

    drift: Array  # m: the farthest that the fingertips strayed from the command at rest
    clear: Array  # whether the part ended clear of the hole, undamaged and in the hand


def probe(
    setup: Setup, pilot: PilotFactory, copilot: Assistant | None, backs_out: bool, n: int, seed: int
) -> Probe:
    """Run n trials in which the operator stops above the hole, or backs out after touching."""

    def changing(task: Task, count: int, rng: np.random.Generator) -> Pilot:
        return _ChangeOfMind(pilot(task, count, rng), backs_out, count, rng)

    rig = Rig(setup, changing, n, seed)
    mind = rig.pilot
    assert isinstance(mind, _ChangeOfMind)
    drift, reached, clear = np.zeros(n), np.zeros(n, bool), np.zeros(n, bool)
    while (watching := rig.running & (mind.since < _WATCH)).any():
        rig.cell.judge.seconds[mind.since > 0] = 0  # The time limit is for those who still try.
        advance(rig, copilot)
        truth = rig.cell.truth
        reached |= watching & (mind.since > 0)
        astray = np.linalg.norm(truth.tool.position - rig.command.pose.position, axis=1)
        counts = (watching & (mind.at_rest > _SETTLE)) | (watching & reached & ~rig.running)
        drift = np.where(counts, np.maximum(drift, astray), drift)
        out = (truth.held.position - truth.fixed.position)[:, 2] > _OUT
        clear = np.where(watching, out & rig.running, clear)
        rig.abandon(mind.since >= _WATCH)
    return Probe(drift[reached], clear[reached])


def summarise_intent(stills: list[Probe], retreats: list[Probe]) -> dict[str, Any]:
    """Return the drift while holding still, and the share of retreats that got out."""

    def millimetres(drift: Array) -> dict[str, float] | None:
        if len(drift) == 0:
            return None
        return {"mean": round(1000 * drift.mean(), 3), "max": round(1000 * drift.max(), 3)}

    drift = np.concatenate([still.drift for still in stills])
    after, clear = map(np.concatenate, zip(*retreats, strict=True))
    return {
        "hold_still": {"trials": len(drift), "drift_mm": millimetres(drift)},
        "back_out": share_summary(clear) | {"drift_mm": millimetres(after[clear])},
    }
