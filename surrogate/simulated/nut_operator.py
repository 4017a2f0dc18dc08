"""A simulated operator who sets a nut on its bolt, and turns it in strokes with regrasps."""

import numpy as np

from copilot_core.arrays import Array, norm
from copilot_core.geometry import to_matrix
from copilot_core.task import Task
from surrogate.simulated.habits import Habits
from surrogate.simulated.operator import ENTERED, NOTICE, Phase, Plan, Seen, SimulatedOperator

_FLATS = np.pi / 3
_STROKE = np.radians(64)  # a little over the flats, so that three are enough
_WRIST = 8.0  # rad/s of turning for each m/s at which they carry
_PRESS = 0.004  # m by which they lead the tool downward while turning


class NutOperator(SimulatedOperator):
    """After each stroke they look whether the nut has gone on. If not, they lift and retry."""

    _GRIPPED = 0.7

    def __init__(self, habits: Habits, task: Task, n: int, rng: np.random.Generator) -> None:
        super().__init__(habits, task, n, rng)
        self._stroke_from = np.zeros(n)

    def _plan(self, seen: Seen, wrong: Array) -> Plan:
        error, push, then = super()._plan(seen, wrong)
        phase, hand = self._phase, self._hand.pose
        turning, returning = phase == Phase.TURN, phase == Phase.TURN_BACK

        side = to_matrix(hand.orientation)[..., 0]
        heading = np.arctan2(side[:, 1], side[:, 0])
        self._stroke_from = np.where(turning, self._stroke_from, heading)
        nut = np.arctan2(seen.held_side[:, 1], seen.held_side[:, 0])
        flat = (nut + _FLATS / 2) % _FLATS - _FLATS / 2
        to_turn = np.select(
            [
                turning,
                returning | (phase <= Phase.LOWER),
                np.isin(phase, (Phase.LIFT, Phase.ALIGN)),
            ],
            [-np.pi, flat - heading, -heading],
        )
        fastest = _WRIST * self._habits.speed
        push[:, 5] = np.clip(8 * to_turn, -fastest, fastest)

        around = seen.held - seen.tool + [0, 0, self._task.grasp.height]
        regrasp = self._still_to_go(around, -seen.tool_axis, seen) + wrong
        error[phase > Phase.INSERT] = 0
        error[returning] = regrasp[returning]
        error[turning, 2] = (seen.tool[:, 2] - _PRESS - hand.position[:, 2])[turning]

        gone_on = (seen.held - seen.fixed)[:, 2] + wrong[:, 2] / 2 < -ENTERED
        square, opening = abs(to_turn) < 0.05, seen.opening[:, 0]
        changes = [
            (phase == Phase.ALIGN) & ~square,
            (phase == Phase.INSERT) & (self._stuck > NOTICE),
            turning & (self._stroke_from - heading > _STROKE),
            (phase == Phase.LET_GO) & (opening > self._GRIPPED),
            returning & square & (norm(regrasp[:, :3])[:, 0] < 0.003),
            (phase == Phase.REGRASP) & (opening < self._GRIPPED) & (self._seconds > 0.3),
        ]
        after_stroke = np.where(gone_on, Phase.LET_GO, Phase.LIFT)
        to: list[Array] = [
            Phase.ALIGN,
            Phase.TURN,
            after_stroke,
            Phase.TURN_BACK,
            Phase.REGRASP,
            Phase.TURN,
        ]
        return Plan(error, push, np.select(changes, to, then))
