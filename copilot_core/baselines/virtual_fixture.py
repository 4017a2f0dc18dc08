"""A hand-written rule in the network's place, under our own engagement rules and bounds."""

from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.policy.observation import VECTORS, measure
from copilot_core.policy_step import Inputs, Memory, PolicySpec, apply_action, observe


class Rule(NamedTuple):
    """Each is one number for all robots, or (n, 1)."""

    centring: Array  # share by which the command is drawn to the perceived axis
    levelling: Array  # share of the perceived tilt and heading that is taken out
    yielding: Array  # share of the sideways force that is given way to
    tipping: Array  # likewise, of the torque
    press: Array  # N along the axis, beyond which it lifts
    wiggle: Array  # m: the radius of a search around the command
    wiggle_rate: Array  # Hz
    spiral: Array = 0.0  # s in which that radius grows from nothing, again and again; 0 is a circle


RANGES = Rule((0, 1), (0, 1.5), (0, 3), (0, 2), (2, 20), (0, 0.004), (0.3, 2.5), (0, 0))
SPIRAL_RANGES = RANGES._replace(centring=(0, 0), levelling=(0, 0), spiral=(0.2, 3))
NOTHING = Rule(0, 0, 0, 0, 1e6, 0, 0)


class VirtualFixture:
    """The policy step."""

    def __init__(self, rule: Rule, spec: PolicySpec) -> None:
        self._rule, self._spec = rule, spec

    def step(self, inputs: Inputs, memory: Memory) -> Memory:
        """Return the memory with the new residual in it."""
        rule, spec, gains = self._rule, self._spec, self._spec.compliance
        observed, heading = observe(inputs, memory, spec), measure(inputs, memory, spec).heading
        seen = dict(zip(VECTORS, observed.vectors.swapaxes(0, 1), strict=True))
        force, residual = seen["force"] / gains.stiffness, seen["residual"]

        aimed = (seen["held_from_fixed"] + seen["command_from_tool"])[:, :2]
        phase = 2 * np.pi * rule.wiggle_rate * observed.memory.active
        grown = np.where(rule.spiral > 0, observed.memory.active / (rule.spiral + 1e-9) % 1, 1.0)
        search = grown * rule.wiggle * np.hstack([np.cos(phase), np.sin(phase)])
        across = search - rule.centring * aimed + rule.yielding * force[:, :2]
        lift = residual[:, 2:] + force[:, 2:] - rule.press / gains.stiffness
        askew = np.hstack([seen["held_axis"][:, :2], heading]) + seen["command_turn_from_tool"]
        turn = rule.tipping * seen["torque"] / gains.angular_stiffness - rule.levelling * askew

        most = spec.assistance
        bounds = np.array([most.lateral, most.lateral, most.lift, most.tilt, most.tilt, most.twist])
        return apply_action(observed, np.hstack([across, lift, turn]) / (bounds + 1e-9), spec)
