"""Guided diffusion: a policy proposes the next target, and the operator's own guides it."""

from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.baselines.always_on import correct
from copilot_core.diffusion.features import Moment, after, to_action
from copilot_core.diffusion.policy import Policy
from copilot_core.geometry import displace, displacement
from copilot_core.policy_step import Inputs, Memory, PolicySpec, observe


class Guidance(NamedTuple):
    """One number for all robots, or (n, 1)."""

    pull: Array  # the share of the way to the operator's action that each denoising step goes


RANGES = Guidance(pull=(0.0, 1.0))


class Guided:
    """The policy step. It draws no noise, so a bag's residuals can be computed again."""

    def __init__(self, policy: Policy, guidance: Guidance, spec: PolicySpec) -> None:
        self._policy, self._spec = policy, spec
        self._pull = np.reshape(guidance.pull, (-1, 1, 1))

    def step(self, inputs: Inputs, memory: Memory) -> Memory:
        """Return the memory with the new residual in it."""
        command, tool = inputs.command, inputs.tool
        # The residual will meet the operator's next command, which is taken to go on as it went.
        stride = displacement(memory.command, command.pose)
        expected = displace(command.pose, stride)
        first = to_action(displacement(tool, expected), command.gripper)
        later = [to_action(stride, command.gripper)] * (self._policy.manifest.horizon - 1)
        sensed = (inputs.wrench, inputs.fixed, inputs.held)
        now = Moment(tool, inputs.opening, command.gripper, *sensed)
        plan = self._policy.plan(now, None, None, (np.stack([first, *later], axis=1), self._pull))
        wanted = displacement(expected, after(tool, plan[:, 0]).pose)
        return correct(observe(inputs, memory, self._spec).memory, wanted)
