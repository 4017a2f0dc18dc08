"""A simulated operator who starts a part in its hole, lets go, and pushes it home."""

import numpy as np

from copilot_core.arrays import Array
from copilot_core.task.grasp import PAD
from surrogate.simulated.operator import NOTICE, Phase, Plan, Seen, SimulatedOperator

_STARTED = 0.0007  # m that the part must be in, and within which the pads must be of the fixture
_ABOVE = 0.004  # m between the part's top and the pads while they close
_SHUT = 0.1  # the opening of fingers that hold nothing


class PressOperator(SimulatedOperator):
    """For a part that ends flush, so that the fingers cannot hold it all the way in."""

    def _plan(self, seen: Seen, wrong: Array) -> Plan:
        error, push, then = super()._plan(seen, wrong)
        task, phase, opening = self._task, self._phase, seen.opening[:, 0]
        rising, pushing = phase == Phase.TURN_BACK, phase == Phase.TURN
        landed = (seen.tool - seen.fixed)[:, 2] < PAD + _STARTED
        started = landed & ((seen.fixed - seen.held)[:, 2] > _STARTED)

        over = seen.held - seen.tool + [0, 0, task.parts.length + PAD + _ABOVE]
        error[phase > Phase.INSERT] = 0
        error[rising] = self._still_to_go(over, -seen.tool_axis, seen)[rising]
        push[pushing, 2] = -self._habits.insert_speed
        changes = {
            Phase.LET_GO: (phase == Phase.INSERT) & started & (self._stuck > NOTICE / 2),
            Phase.TURN_BACK: (phase == Phase.LET_GO) & (opening > self._gripped),
            Phase.REGRASP: rising & (abs(over[:, 2]) < _ABOVE / 2),
            Phase.TURN: (phase == Phase.REGRASP) & (opening < _SHUT),
        }
        return Plan(error, push, np.select(list(changes.values()), list(changes), then))
