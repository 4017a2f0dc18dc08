"""The policy step: observe, infer, bound. Training and the live node both run this code.

The network decides how to correct, never whether. A gate outside it opens when the operator
presses the held part against the fixed one, and shuts when they pull away. With the gate shut,
the only help is at the pick: a descent that would grasp the part too low is cut short.
"""

from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array, clamp, clip_norm, constant, dot, namespace, norm
from copilot_core.command import CLOSED_BELOW, POLICY_RATE, Command
from copilot_core.config import Config
from copilot_core.geometry import Pose, cross, to_matrix, turn_between
from copilot_core.robot import Compliance
from copilot_core.task import Assistance

ACTION_SIZE = 6

_VECTORS = {  # name: the size of a typical value, by which it is divided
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
_SCALES = np.array(list(_VECTORS.values()))[:, None]
OBSERVATION_LAYOUT = (*(f"{name}:3" for name in _VECTORS), "seconds_active:1")
OBSERVATION_SIZE = 3 * len(_VECTORS) + 1

_PULL = 0.001  # m by which the command must lie outward to count as pulling away
_DISARMED = 1000.0  # as `Memory.quiet`
_RELEASE = 0.4  # share of the residual left after each step with the gate shut


class PolicySpec(Config):
    """Everything but the network that determines a copilot's output."""

    assistance: Assistance
    compliance: Compliance  # the controller that it was trained for
    uses_force: bool


class Inputs(NamedTuple):
    """What a real cell can tell a copilot."""

    command: Command  # the operator's
    tool: Pose
    wrench: Array  # (n, 6); ignored by a copilot that uses no force
    fixed: Pose  # as perceived
    held: Pose


class Memory(NamedTuple):
    """What one policy step hands to the next."""

    residual: Array  # (n, 6) in base axes, before the gain
    active: Array  # (n, 1): seconds for which the gate has been open; 0 while shut
    quiet: Array  # (n, 1): seconds of gripping since the last contact
    touch: Array  # (n, 3): the tool's position when the gate opened
    tool: Pose
    command: Array  # (n, 3)
    wrench: Array  # (n, 6)


class Observed(NamedTuple):
    """A policy step up to the network."""

    observation: Array  # (n, OBSERVATION_SIZE)
    frame: Array  # (n, 3, 3): the task axes, as columns
    memory: Memory  # up to date but for the residual
    idle: Array  # (n, 6): the residual where the gate is shut


def fresh_memory(inputs: Inputs) -> Memory:
    """Return the memory of a copilot that has just been switched on."""
    none = namespace(inputs.wrench).zeros_like(inputs.wrench)
    tool, command = inputs.tool, inputs.command.pose.position
    return Memory(none, none[:, :1], none[:, :1] + _DISARMED, tool.position, tool, command, none)


def observe(inputs: Inputs, memory: Memory, spec: PolicySpec) -> Observed:
    """Update the gate and build the observation.

    Every vector is in task axes: z out of the fixed part, x as near the tool's x as can be. So
    neither the fixture's place nor its heading reaches the network.
    """
    xp, tool, command = namespace(inputs.wrench), inputs.tool, inputs.command.pose
    held_axis = to_matrix(inputs.held.orientation)[..., 2]
    tool_axes, out = to_matrix(tool.orientation), to_matrix(inputs.fixed.orientation)[..., 2]
    side = cross(out, tool_axes[..., 0])
    side = side / (norm(side) + 1e-12)
    frame = xp.stack([cross(side, out), side, out], axis=-1)

    lead, step = command.position - tool.position, tool.position - memory.tool.position
    wrench = inputs.wrench if spec.uses_force else xp.zeros_like(inputs.wrench)
    force, torque = wrench[:, :3], wrench[:, 3:]
    if spec.uses_force:
        felt = norm(force)
    else:  # What the spring pushes with and the damper does not account for is contact.
        spring = spec.compliance.stiffness * (lead + memory.residual[:, :3])
        felt = -dot(spring - spec.compliance.damping * POLICY_RATE * step, out)
    active, quiet, touch = _gate(inputs, memory, felt, out, spec.assistance)

    vectors = [
        force,
        torque,
        cross(force, torque) / (dot(force, force) + spec.assistance.contact_force**2),
        inputs.held.position - inputs.fixed.position,
        tool.position - inputs.fixed.position,
        tool.position - touch,
        lead,
        turn_between(tool.orientation, command.orientation),
        cross(out, tool_axes[..., 2]),
        cross(out, held_axis),
        step,
        turn_between(memory.tool.orientation, tool.orientation),
        command.position - memory.command,
        memory.wrench[:, :3],
        memory.wrench[:, 3:],
        memory.residual[:, :3],
        memory.residual[:, 3:],
    ]
    scaled = (xp.stack(vectors, axis=1) @ frame) / constant(_SCALES, frame)
    observation = clamp(xp.concat([scaled.reshape(len(frame), -1), active], axis=-1), -5.0, 5.0)
    updated = Memory(memory.residual, active, quiet, touch, tool, command.position, wrench)
    return Observed(observation, frame, updated, _idle(inputs, memory, held_axis, spec.assistance))


def _gate(
    inputs: Inputs, memory: Memory, felt: Array, out: Array, bounds: Assistance
) -> tuple[Array, Array, Array]:
    """Return the new `active`, `quiet` and `touch`. A regrasp only pauses the gate."""
    xp, tool, command = namespace(out), inputs.tool.position, inputs.command.pose.position
    closed, armed = inputs.command.gripper < CLOSED_BELOW, memory.quiet < bounds.linger
    touch = xp.where(armed & ((memory.active > 0) | ~closed), memory.touch, tool)

    held = inputs.held.position - inputs.fixed.position
    aimed, outward = held + command - tool, dot(command - tool, out)
    in_zone = (norm(aimed - dot(aimed, out) * out) < bounds.radius) & (
        dot(held, out) < bounds.height
    )
    presses = closed & (felt > bounds.contact_force) & (armed | (outward < 0))
    pulls = (outward >= _PULL) | (dot(command - touch, out) >= _PULL)
    leaves = ~in_zone | xp.where(closed, pulls, norm(command - touch) > bounds.radius)

    waited = xp.where(closed, memory.quiet + 1 / POLICY_RATE, memory.quiet)
    quiet = xp.where(leaves, _DISARMED, xp.where(presses, 0.0, waited))
    active = xp.where(closed & (quiet < bounds.linger), memory.active + 1 / POLICY_RATE, 0.0)
    return active, quiet, touch


def _idle(inputs: Inputs, memory: Memory, up: Array, bounds: Assistance) -> Array:
    """Return a fading residual, or at the pick, one that keeps the fingers above the lowest grasp.

    It grows only by what an open gripper's command descends, so it never starts a motion.
    """
    xp, command = namespace(up), inputs.command.pose.position
    offset = command - inputs.held.position
    height = dot(offset, up)
    picking = (
        (norm(offset - height * up) < bounds.radius)
        & (norm(inputs.held.position - inputs.fixed.position) > 3 * bounds.radius)
        & (bounds.lowest_grasp > 0)
    )
    descent = clamp(dot(memory.command - command, up), 0.0, bounds.lift)
    growth = xp.where(inputs.command.gripper < CLOSED_BELOW, 0.0, descent)
    most = clamp(dot(memory.residual[:, :3], up) + growth, 0.0, bounds.lift)
    lift = clamp(bounds.lowest_grasp - height, 0.0, most) * up
    guard = xp.concat([lift, xp.zeros_like(lift)], axis=-1)
    return xp.where(picking & (norm(lift) > 0), guard, release(memory.residual))


def apply_action(observed: Observed, action: Array, spec: PolicySpec) -> Memory:
    """Turn the network's (n, 6) output, whatever it is, into a residual within the bounds."""
    xp, bounds, memory = namespace(action), spec.assistance, observed.memory
    action = clamp(xp.where(xp.isfinite(action), action, 0.0), -1.0, 1.0)
    parts = [
        clip_norm(action[:, :2], 1.0) * bounds.lateral,
        clamp(action[:, 2:3], 0.0, 1.0) * bounds.lift,
        clip_norm(action[:, 3:5], 1.0) * bounds.tilt,
        action[:, 5:] * bounds.twist,
    ]
    local = xp.concat(parts, axis=-1).reshape(-1, 2, 3)
    goal = (local @ xp.matrix_transpose(observed.frame)).reshape(-1, 6)
    smoothed = memory.residual + bounds.smoothing * (goal - memory.residual)
    return memory._replace(residual=xp.where(memory.active > 0, smoothed, observed.idle))


def release(residual: Array) -> Array:
    """Return what is left of a residual one step after the copilot let go."""
    return namespace(residual).where(abs(residual) > 1e-6, residual * _RELEASE, 0.0)


def pack_memory(memory: Memory) -> list[float]:
    """Return one robot's memory as plain numbers, to be recorded."""
    fields = [*memory[:4], *memory.tool, memory.command, memory.wrench]
    return [value for field in fields for value in field[0].tolist()]


def unpack_memory(values: list[float]) -> Memory:
    """Undo `pack_memory`."""
    fields = np.split(np.array([values]), np.cumsum([6, 1, 1, 3, 3, 4, 3]), axis=1)
    residual, active, quiet, touch, position, orientation, command, wrench = fields
    return Memory(residual, active, quiet, touch, Pose(position, orientation), command, wrench)
