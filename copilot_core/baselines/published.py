"""A residual copilot with the published observation and bounds: no force, and always on."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat

from copilot_core.arrays import Array
from copilot_core.baselines.always_on import SCALE, correct
from copilot_core.files.config import Config
from copilot_core.geometry import displacement, same_side
from copilot_core.policy_step import Inputs, Memory, PolicySpec, observe

SIZE = 34  # The published 35th number is a residual on the gripper, which no copilot here has.
_SMOOTHING = 0.2
_DOWNWARD = np.array([[1.0, 0, 0, 0]])


class Scales(Config):
    """What normalises the observation."""

    mean: Annotated[tuple[float, ...], Field(min_length=SIZE, max_length=SIZE)]
    deviation: Annotated[tuple[PositiveFloat, ...], Field(min_length=SIZE, max_length=SIZE)]

    def __call__(self, raw: Array) -> Array:
        """Return the network's input."""
        return np.clip((raw - self.mean) / self.deviation, -5, 5)


def sense(inputs: Inputs, before: Memory, after: Memory) -> tuple[Array, Memory]:
    """Return the raw observation, and the memory `after` with the velocity in its `sway`."""
    assert inputs.opening is not None
    tool, (command, gripper) = inputs.tool, inputs.command
    velocity = (before.sway + displacement(before.tool, tool)) / 2
    columns = [tool.position, same_side(tool.orientation, _DOWNWARD), inputs.opening]
    columns += [tool.position - inputs.fixed.position, tool.position - inputs.held.position]
    columns += [velocity, command.position, same_side(command.orientation, _DOWNWARD), gripper]
    return np.hstack([*columns, before.residual]), after._replace(sway=velocity)


def act(memory: Memory, action: Array) -> Memory:
    """Turn the network's (n, 6) output into a smoothed residual."""
    goal = np.clip(action, -1, 1) * SCALE
    return correct(memory, memory.residual + _SMOOTHING * (goal - memory.residual))


class Published:
    """The policy step."""

    def __init__(self, infer: Callable[[Array], Array], scales: Scales, spec: PolicySpec) -> None:
        self._infer, self._scales, self._spec = infer, scales, spec

    def step(self, inputs: Inputs, memory: Memory) -> Memory:
        """Return the memory with the new residual in it."""
        raw, memory = sense(inputs, memory, observe(inputs, memory, self._spec).memory)
        return act(memory, self._infer(self._scales(raw)))
