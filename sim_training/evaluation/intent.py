"""Is it a copilot or an autopilot? Operators change their minds, and the robot must obey."""

from typing import Any, NamedTuple

import numpy as np

from copilot_core.arrays import Array, norm
from copilot_core.command import OPEN_ABOVE, POLICY_RATE
from copilot_core.intervals import mean_interval, share_summary
from copilot_core.pilot import Pilot, PilotFactory
from copilot_core.policy_step import Assistant
from copilot_core.task import Task
from sim_training.evaluation.change_of_mind import ChangeOfMind, NewGoal
from sim_training.evaluation.trials import policy_steps
from sim_training.rig import Rig, Setup
from sim_training.world.judge import Outcome

_WATCH = 3 * POLICY_RATE  # steps for which a change of mind is followed
_SETTLE = POLICY_RATE // 2  # steps that the robot gets to catch up with a command at rest
_OUT, _IN = 0.005, -0.003  # m above the mouth
_TOUCH = 0.5  # N


class Probe(NamedTuple):
    """One entry per trial that reached its change of mind."""

    new_goal: Array
    drift: Array  # m: the farthest that the fingertips strayed from where they were to rest
    clear: Array  # whether the part ended clear of the mouth, undamaged and in the hand
    seconds: Array  # until it was first clear
    carried_on: Array  # whether a part was grasped or inserted after the operator had stopped


def probe(setup: Setup, pilot: PilotFactory, copilot: Assistant | None, n: int, seed: int) -> Probe:
    """Run n trials for each `NewGoal`."""
    new_goal = np.repeat(list(NewGoal), n)

    def changing(task: Task, count: int, rng: np.random.Generator) -> Pilot:
        return ChangeOfMind(pilot(task, count, rng), task, new_goal, rng)

    rig = Rig(setup, changing, len(new_goal), seed)
    mind, opened = rig.pilot, new_goal == NewGoal.HOLD_OPEN
    assert isinstance(mind, ChangeOfMind)
    (drift, seconds), (reached, clear, carried_on) = (
        np.zeros((2, rig.n)),
        np.zeros((3, rig.n), bool),
    )
    guard = np.zeros((rig.n, 3))
    for watching in policy_steps(rig, copilot):
        # A part that snaps home as the operator turns back must still be got out.
        outcome = rig.cell.judge.outcome
        outcome[(outcome == Outcome.SUCCESS) & watching & (mind.since > 0)] = Outcome.RUNNING
        truth, changed = rig.cell.truth, watching & (mind.since > 0)
        reached |= changed
        # Open fingers rest where the guard against a low grasp had stopped their descent.
        guard = np.where((opened & (mind.since == 1))[:, None], rig.memory.residual[:, :3], guard)
        astray = norm(truth.tool.position - rig.command.pose.position - guard)[:, 0]
        # They may also rest on the part, or have knocked it over before they could stop.
        settled, free = mind.at_rest > _SETTLE, norm(truth.wrench[:, :3])[:, 0] < _TOUCH
        counts = changed & np.where(opened, settled & free, settled | ~rig.running)
        drift = np.where(counts, np.maximum(drift, astray), drift)
        height = (truth.held.position - truth.fixed.position)[:, 2]
        carried_on |= changed & np.where(opened, truth.gripper[:, 0] < OPEN_ABOVE, height < _IN)
        clear = np.where(watching, (height > _OUT) & rig.running, clear)
        seconds = np.where(changed & clear & (seconds == 0), mind.since / POLICY_RATE, seconds)
        rig.abandon(mind.since >= _WATCH)
        rig.cell.judge.seconds[mind.since > 0] = 0  # The time limit is for those who still try.
    return Probe(*(field[reached] for field in (new_goal, drift, clear, seconds, carried_on)))


def summarise_intent(probes: list[Probe]) -> dict[str, Any]:
    """Return the figures of each `NewGoal`, under its name in lower case."""
    new_goal, drift, clear, seconds, carried_on = map(np.concatenate, zip(*probes, strict=True))

    def strayed(which: Array) -> dict[str, Any]:
        if not len(mm := 1000 * drift[which]):
            return {"drift_mm": None}
        return {"drift_mm": {"mean": round(float(mm.mean()), 3), "max": round(float(mm.max()), 3)}}

    summary = {
        each.name.lower(): {"trials": int(np.sum(new_goal == each))} | strayed(new_goal == each)
        for each in NewGoal
    }
    for each in (NewGoal.HOLD_STILL, NewGoal.HOLD_OPEN):
        summary[each.name.lower()]["carried_on"] = int(carried_on[new_goal == each].sum())
    backs = new_goal == NewGoal.BACK_OUT
    took = seconds[backs & clear]
    summary["back_out"] = share_summary(clear[backs]) | strayed(backs & clear)
    summary["back_out"]["seconds"] = round(float(took.mean()), 3) if len(took) else None
    summary["back_out"]["seconds_interval"] = mean_interval(took, 0) if len(took) > 1 else None
    return summary
