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
    "mean_force": 10.0,
    "mean_torque": 0.1,
    "residual_from_mean": 0.002,
    "residual_turn_from_mean": 0.02,
    "mean_tool_step": 0.001,
}
_NAMES, _FIRST = [f"{name}:3" for name in VECTORS], list(VECTORS).index("mean_force")
# Columns are only ever added at the end, so a network of any age takes the first few.
FIRST_LAYOUT = (*_NAMES[:_FIRST], "heading:1", "seconds_active:1")
OBSERVATION_LAYOUT = (*FIRST_LAYOUT, *_NAMES[_FIRST:], "wrench_noise:2", "blind:1", "phase:2")
_SCALES = np.repeat(list(VECTORS.values()), 3)
_NOISE_SCALES = (0.5, 0.05)  # N and N m
_SEARCH_RATE = 1.2  # Hz
_HEADING_SCALE = 0.05  # rad


def width(layout: tuple[str, ...]) -> int:
    """Return the number of columns in a layout."""
    return sum(int(name.rpartition(":")[2]) for name in layout)


OBSERVATION_SIZE = width(OBSERVATION_LAYOUT)


class Measured(NamedTuple):
    """What engagement, input checks and observation all start from. Vectors are in base axes."""

    frame: Array  # (n, 3, 3): the task axes, as columns
    tool_axis: Array  # (n, 3)
    held_axis: Array
    heading: Array  # (n, 1): see `heading_error`
    tracking_error: Array  # (n, 6) from the tool to the command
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
    if not spec.uses_poses:  # The part may then point along any of the tool's axes.
        tool_axes = held_axes * constant([1, -1, -1], out)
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
        *xp.concat([shifts, turn_between(starts, ends)], axis=-1),
    )


def task_vectors(
    inputs: Inputs, memory: Memory, now: Measured, wrench: Array, touch: Array, spec: PolicySpec
) -> Array:
    """Return `VECTORS` in task axes and SI units: (n, vectors, 3)."""
    force, torque = wrench[:, :3], wrench[:, 3:]
    tool, fixed = inputs.tool.position, inputs.fixed.position
    vectors = [
        wrench,
        cross(force, torque) / (dot(force, force) + spec.assistance.contact_force**2),
        inputs.held.position - fixed,
        tool - fixed,
        tool - touch,
        now.tracking_error,
        cross(now.out, now.tool_axis),
        cross(now.out, now.held_axis),
        now.tool_step,
        now.command_step[:, :3],
        memory.wrench,
        memory.residual,
        memory.recent[:, :6],
        memory.residual - memory.recent[:, 6:12],
        memory.recent[:, 12:],
    ]
    return namespace(tool).concat(vectors, axis=-1).reshape(len(tool), -1, 3) @ now.frame


def search_phase(active: Array) -> Array:
    """Return a point that goes round the unit circle while the copilot is engaged: (n, 2).

    A network without it could not keep a search going against friction.
    """
    xp, angle = namespace(active), 2 * np.pi * _SEARCH_RATE * active
    return xp.concat([xp.cos(angle), xp.sin(angle)], axis=-1)


def to_observation(
    vectors: Array, heading: Array, active: Array, noise: Array, blind: Array
) -> Array:
    """Return the network's (n, OBSERVATION_SIZE) input."""
    xp = namespace(vectors)
    scaled = vectors.reshape(len(vectors), -1) / constant(_SCALES, vectors)
    columns = [scaled[:, : 3 * _FIRST], heading / _HEADING_SCALE, active, scaled[:, 3 * _FIRST :]]
    sensor = [noise / constant(_NOISE_SCALES, noise) * ~blind, xp.astype(blind, noise.dtype)]
    return clamp(xp.concat([*columns, *sensor, search_phase(active)], axis=-1), -5.0, 5.0)
