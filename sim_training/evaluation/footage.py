"""The motion of some of an evaluation's trials, kept so that one pair can be shown."""

from typing import NamedTuple

import mujoco
import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import POLICY_RATE
from sim_training.rig import Rig
from sim_training.world.judge import Outcome

_FILMED = 25  # trials of each operator


class TrialMotion(NamedTuple):
    """One trial, with a row per policy step."""

    states: Array  # MuJoCo's qpos, then the fixed part's position and quaternion
    force: Array  # N
    outcome: Outcome
    peak_force: float


class Pair(NamedTuple):
    """One scene and operator, without the copilot and with it."""

    model: mujoco.MjModel
    unassisted: TrialMotion
    assisted: TrialMotion
    caption: str


class OperatorMotions(NamedTuple):
    """The motions of one operator's trials in one condition."""

    model: mujoco.MjModel
    takes: list[TrialMotion]


class BatchMotions:
    """The first trials of one batch."""

    def __init__(self) -> None:
        self._states: list[Array] = []
        self._forces: list[Array] = []

    def record(self, rig: Rig) -> None:
        """Keep the step that was just taken."""
        physics, self._judge = rig.cell.physics, rig.cell.judge
        self._model, batch = physics.model, physics.batch
        fields = (batch.qpos, batch.mocap_pos[:, 0], batch.mocap_quat[:, 0])
        self._states.append(np.hstack([field[:_FILMED] for field in fields]))
        self._forces.append(np.linalg.norm(rig.cell.truth.wrench[:_FILMED, :3], axis=1))

    def motions(self) -> OperatorMotions:
        """Return the trials, each cut at its end."""
        judge, states, forces = self._judge, np.array(self._states), np.array(self._forces)
        steps = np.round(judge.seconds[:_FILMED] * POLICY_RATE).astype(int)
        takes = [
            TrialMotion(
                states[:end, i], forces[:end, i], Outcome(judge.outcome[i]), judge.peak_force[i]
            )
            for i, end in enumerate(steps)
        ]
        return OperatorMotions(self._model, takes)


class Footage:
    """Holds the first trials of each operator, per condition."""

    def __init__(self) -> None:
        self._motions: dict[str, dict[str, OperatorMotions]] = {}

    def add(self, pilot: str, way: str, motions: OperatorMotions) -> None:
        """Keep one operator's motions."""
        self._motions.setdefault(pilot, {})[way] = motions

    def choose(self) -> Pair:
        """Return a typical pair of those that only the copilot saved, or else the first pair."""
        pairs, helped, harmed = [], [], 0
        for pilot, films in self._motions.items():
            model = films["assisted"].model
            takes = zip(films["unassisted"].takes, films["assisted"].takes, strict=True)
            for number, (without, with_it) in enumerate(takes, 1):
                which = f"Trial {number} of {pilot}, with the same seed and scene on both sides."
                pairs.append(Pair(model, without, with_it, which))
                alone, assisted = (take.outcome == Outcome.SUCCESS for take in (without, with_it))
                if assisted and not alone:
                    helped.append(pairs[-1])
                harmed += alone and not assisted
        if helped:
            chosen = sorted(helped, key=lambda pair: len(pair.assisted.states))[
                (len(helped) - 1) // 2
            ]
            how = (
                "This one was chosen to show a difference: of the former, it took the median time."
            )
        else:
            chosen, how = pairs[0], "This is the first."
        counts = (
            f"Of {len(pairs)} pairs filmed, {len(helped)} succeeded only with the copilot and "
            f"{harmed} only without it."
        )
        return chosen._replace(caption=f"{chosen.caption} {counts} {how}")
