"""What the network sees.

Every vector is in task axes: z out of the fixed part, x as near the tool's x as can be. So neither
the fixture's place nor its heading reaches the network.
"""

from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array, clamp, constant, dot, namespace, norm
from copilot_core.geometry import cross, to_matrix, turn_between
from copilot_core.policy.state import Inputs, Memory, PolicySpec

VECTORS = {  # name: the size of a typical value, by which it is divided
    "force": 10.0,
    "torque": 0.1,
    "contact_lever": 0.004,
    "held_from_fixed": 0.01,
    "tool_from_fixed": 0.02,
    "tool_from_touch": 0.003,
    "command_from_tool": 0.01,
    "command_turn_from_tool": 0.05,
    "tool_axis": 0.05,
    "held_axis": 0.05,
    "tool_step": 0.002,
    "tool_turn": 0.01,
    "command_step": 0.002,
    "previous_force": 10.0,
    "previous_torque": 0.1,
    "residual": 0.005,
    "residual_turn": 0.05,
}
OBSERVATION_LAYOUT = (*(f"{name}:3" for name in VECTORS), "heading:1", "seconds_active:1")
OBSERVATION_SIZE = 3 * len(VECTORS) + 2
_SCALES = np.repeat(list(VECTORS.values()), 3)
_HEADING_SCALE = 0.05  # rad


class Measured(NamedTuple):
    """What the gate, the doubts and the observation all start from. Vectors are in base axes."""

    frame: Array  # (n, 3, 3): the task axes, as columns
    tool_axis: Array  # (n, 3)
    held_axis: Array
    heading: Array  # (n, 1): see `heading_error`
    wrench: Array  # (n, 6); zero for a copilot that uses no force
    lead: Array  # (n, 6) from the tool to the command
    tool_step: Array  # (n, 6) since the last policy step
    command_step: Array

    @property
    def out(self) -> Array:
        """The (n, 3) direction out of the fixed part."""
        return self.frame[..., 2]


def heading_error(fixed_axes: Array, held_axes: Array, symmetry: int) -> Array:
    """Return the (n, 1) angle by which a part is turned from the nearest heading that fits."""
    xp, side = namespace(fixed_axes), held_axes[..., 0]
    if not symmetry:
        return xp.zeros_like(side[:, :1])
    angle = xp.atan2(dot(side, fixed_axes[..., 1]), dot(side, fixed_axes[..., 0]))
    period = 2 * np.pi / symmetry
    return (angle + period / 2) % period - period / 2


def measure(inputs: Inputs, memory: Memory, spec: PolicySpec) -> Measured:
    """Return the axes and the motions of this step."""
    xp, tool, command = namespace(inputs.wrench), inputs.tool, inputs.command.pose
    poses = (tool, inputs.fixed, inputs.held)
    tool_axes, fixed_axes, held_axes = to_matrix(xp.stack([pose.orientation for pose in poses]))
    out = fixed_axes[..., 2]
    side = cross(out, tool_axes[..., 0])
    side = side / (norm(side) + 1e-12)

    pairs = ((tool, command), (memory.tool, tool), (memory.command, command))
    shifts = xp.stack([end.position - start.position for start, end in pairs])
    starts, ends = (xp.stack([pair[i].orientation for pair in pairs]) for i in (0, 1))
    return Measured(
        xp.stack([cross(side, out), side, out], axis=-1),
        tool_axes[..., 2],
        held_axes[..., 2],
        heading_error(fixed_axes, held_axes, spec.symmetry),
        inputs.wrench if spec.uses_force else xp.zeros_like(inputs.wrench),
        *xp.concat([shifts, turn_between(starts, ends)], axis=-1),
    )


def task_vectors(
    inputs: Inputs, memory: Memory, now: Measured, touch: Array, spec: PolicySpec
) -> Array:
    """Return `VECTORS` in task axes and SI units: (n, vectors, 3)."""
    force, torque = now.wrench[:, :3], now.wrench[:, 3:]
    tool, fixed = inputs.tool.position, inputs.fixed.position
    vectors = [
        now.wrench,
        cross(force, torque) / (dot(force, force) + spec.assistance.contact_force**2),
        inputs.held.position - fixed,
        tool - fixed,
        tool - touch,
        now.lead,
        cross(now.out, now.tool_axis),
        cross(now.out, now.held_axis),
        now.tool_step,
        now.command_step[:, :3],
        memory.wrench,
        memory.residual,
    ]
    return namespace(tool).concat(vectors, axis=-1).reshape(len(tool), -1, 3) @ now.frame


def to_observation(vectors: Array, heading: Array, active: Array) -> Array:
    """Return the network's (n, OBSERVATION_SIZE) input."""
    scaled = vectors.reshape(len(vectors), -1) / constant(_SCALES, vectors)
    joined = namespace(vectors).concat([scaled, heading / _HEADING_SCALE, active], axis=-1)
    return clamp(joined, -5.0, 5.0)
