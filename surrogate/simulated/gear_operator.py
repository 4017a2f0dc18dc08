"""A simulated operator who, when a gear stops short on its shaft, twists it to and fro."""

import numpy as np

from copilot_core.arrays import Array
from surrogate.simulated.operator import ENTERED, NOTICE, Phase, Plan, Seen, SimulatedOperator

_TWIST_RATE = 2 * np.pi * 0.7  # rad/s of the to-and-fro
_STILL_PRESSING = 0.4  # share of the insertion speed that goes on meanwhile
_TRIES_FOR = 1.0  # s of twisting, on top of their patience, before they lift and start again


class GearOperator(SimulatedOperator):
    """Those who search more widely for a hole also twist more widely."""

    def _plan(self, seen: Seen, wrong: Array) -> Plan:
        error, push, then = super()._plan(seen, wrong)
        seconds = self._stuck - NOTICE
        twisting = (seconds > 0) & ((seen.held - seen.fixed)[:, 2] < -ENTERED)
        amplitude = 0.1 + 100 * self._habits.wiggle  # rad
        push[twisting, :3] *= (0, 0, _STILL_PRESSING)
        push[:, 5] = twisting * amplitude * _TWIST_RATE * np.cos(_TWIST_RATE * seconds)
        goes_on = twisting & (seconds < _TRIES_FOR + self._patience)
        return Plan(error, push, np.where(goes_on, Phase.INSERT, then))
