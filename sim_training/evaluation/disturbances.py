"""Does it know when it does not know? In mid-trial its inputs go wrong, or its gain changes."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from copilot_core.arrays import Array, norm, select
from copilot_core.bundle import Copilot
from copilot_core.command import POLICY_RATE
from copilot_core.geometry import Pose, displace
from copilot_core.intervals import share_summary
from copilot_core.pilot import PilotFactory
from copilot_core.policy.input_checks import STALE_AFTER
from copilot_core.policy_step import Assistant, Inputs, Memory, approach_gain
from sim_training.evaluation.trials import policy_steps
from sim_training.rig import Rig, Setup
from sim_training.world.judge import Outcome

MISPLACEMENTS = (5, 10, 20)  # mm, each in a random direction, on top of the usual bias
_JUMP, _TILT = 0.015, 0.8  # m by which a pose jumps; rad by which the tool seems to be tilted
_CORRECTING = 0.001  # m of correction at which a fault strikes
_FADED = 0.05  # share of the correction that may be left
_WATCH = POLICY_RATE  # steps for which a fault lasts
_SWITCHES = 0.2  # chance at each step that another gain is asked for


class Disturbance(IntEnum):
    """What goes wrong in a trial. Higher numbers stand for `MISPLACEMENTS`."""

    STALE = 0
    JUMPING = 1
    UNFAMILIAR = 2
    SWITCHING = 3


class Disturbed(NamedTuple):
    """One entry per trial."""

    trouble: Array
    succeeded: Array
    fade: Array  # s from a fault until the correction had gone; NaN with no fault; inf if never
    speed: Array  # m/s: the fastest that the correction moved while the gain changed


class _Disturber:
    """Stands between a rig and a copilot. It keeps the copilot's memory, as the live node does."""

    def __init__(self, copilot: Assistant, trouble: Array, rng: np.random.Generator) -> None:
        self._copilot, self._trouble, self._rng, n = copilot, trouble, rng, len(trouble)
        way = rng.standard_normal((n, 3))
        self._way = np.hstack([way / norm(way), np.zeros((n, 3))])
        self._off = np.array([0] * len(Disturbance) + list(MISPLACEMENTS))[trouble, None] / 1000
        self._memory: Memory | None = None
        self._gain = self._wanted = 1.0
        self._size = np.zeros(n)
        self.since, self.fade, self.speed = np.zeros(n, int), np.full(n, np.nan), np.zeros(n)
        self.running = np.ones(n, bool)

    def step(self, inputs: Inputs, memory: Memory) -> Memory:
        applied = memory.residual
        size, faulty = norm(applied[:, :3])[:, 0], self._trouble < Disturbance.SWITCHING
        due = (size > _CORRECTING) & (memory.active[:, 0] > 0)
        strikes = self.running & faulty & (self.since == 0) & due
        self._size[strikes], self.fade[strikes] = size[strikes], np.inf
        self.since += strikes | (self.since > 0)

        inputs = self._spoiled(inputs)
        self._memory = self._copilot.step(
            inputs, self._memory or memory._replace(fixed=inputs.fixed)
        )
        if self._rng.random() < _SWITCHES:
            self._wanted = float(self._rng.choice([0.0, 1.0, self._rng.random()]))
        before, self._gain = self._gain, approach_gain(self._gain, self._wanted)
        switched = self._trouble[:, None] == Disturbance.SWITCHING
        residual = np.where(switched, self._gain, 1.0) * self._memory.residual

        speed = norm((residual - applied)[:, :3])[:, 0] * POLICY_RATE * (before != self._gain)
        self.speed = np.maximum(self.speed, speed * self.running)
        gone = norm(residual[:, :3])[:, 0] < _FADED * self._size
        watched = self.running & (self.since > 0)
        faded = np.where(gone, np.minimum(self.fade, self.since / POLICY_RATE), np.inf)
        self.fade = np.where(watched, faded, self.fade)
        return self._memory._replace(residual=residual)

    def _spoiled(self, inputs: Inputs) -> Inputs:
        stale, jumping, unfamiliar = ((self.since > 0) & (self._trouble == t) for t in range(3))
        off = self._off + _JUMP * (jumping & (self.since % 4 < 2))[:, None]
        tilted: Pose = displace(inputs.tool, np.array([[0, 0, 0, _TILT, 0, 0]]))
        return inputs._replace(
            fixed=displace(inputs.fixed, off * self._way),
            tool=select(unfamiliar, tilted, inputs.tool),
            scene_age=stale[:, None] * (STALE_AFTER + self.since[:, None] / POLICY_RATE),
        )


def uses_poses(copilot: Assistant) -> bool:
    """Return whether a copilot reads the parts' poses, as any but a bundle may."""
    return not isinstance(copilot, Copilot) or copilot.spec.uses_poses


def disturb(setup: Setup, pilot: PilotFactory, copilot: Assistant, n: int, seed: int) -> Disturbed:
    """Run n trials for each misplacement, and a third as many for each `Disturbance`."""
    counts = [-(-n // 3)] * len(Disturbance) + [n] * len(MISPLACEMENTS)
    trouble = np.repeat(np.arange(len(counts)), counts)
    if not uses_poses(copilot):
        trouble = trouble[np.isin(trouble, (Disturbance.UNFAMILIAR, Disturbance.SWITCHING))]
    rig = Rig(setup, pilot, len(trouble), seed)
    between = _Disturber(copilot, trouble, np.random.default_rng([seed, 1]))
    for ran in policy_steps(rig, between):
        rig.abandon(between.since >= _WATCH)
        between.running = rig.running
        between.fade[ran & ~rig.running & (between.since < _WATCH // 2)] = np.nan
    succeeded = rig.cell.judge.outcome == Outcome.SUCCESS
    return Disturbed(trouble, succeeded, between.fade, between.speed)


def summarise_disturbances(groups: list[Disturbed]) -> dict[str, Any]:
    """Return the slowest fade after each fault, the fastest switch, and success when misplaced."""
    trouble, succeeded, fade, speed = map(np.concatenate, zip(*groups, strict=True))

    def fading(fault: Disturbance) -> dict[str, Any]:
        times = fade[(trouble == fault) & ~np.isnan(fade)]
        done = times[np.isfinite(times)]
        slowest = round(float(done.max()), 3) if len(done) else None
        return {"trials": len(times), "never": len(times) - len(done), "slowest_seconds": slowest}

    switched = speed[trouble == Disturbance.SWITCHING]
    return {
        "fading": {
            fault.name.lower(): fading(fault)
            for fault in list(Disturbance)[:-1]
            if fault in trouble
        },
        "switching": {"trials": len(switched), "fastest_mm_s": round(1000 * switched.max(), 1)},
        "misplaced_mm": {
            str(mm): share_summary(succeeded[trouble == number])
            for number, mm in enumerate(MISPLACEMENTS, len(Disturbance))
            if number in trouble
        },
    }
