"""What a policy step is told, what it remembers, and what fixes its behaviour."""

from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array, namespace
from copilot_core.command import Command
from copilot_core.config import Config
from copilot_core.geometry import Pose
from copilot_core.robot import Compliance
from copilot_core.task import Assistance

DISARMED = 1000.0  # as `Memory.quiet`


class PolicySpec(Config):
    """Everything but the network that determines a copilot's output."""

    assistance: Assistance
    compliance: Compliance  # the controller that it was trained for
    uses_force: bool
    symmetry: int = 0  # the headings in which the part fits; 0 if any will do
    familiar: dict[str, float] = {}  # SI sizes beyond which a state is far from its training
    keeps_intent: bool = True  # False, for the ablation, lets it act and push in near the fixture


class Inputs(NamedTuple):
    """What a real cell can tell a copilot."""

    command: Command  # the operator's
    tool: Pose
    wrench: Array  # (n, 6); ignored by a copilot that uses no force
    fixed: Pose  # as perceived
    held: Pose
    scene_age: Array = 0.0  # s, one for all or (n, 1), since the older of those two was measured
    opening: Array | None = None  # (n, 1), as measured; only baselines read it


class Memory(NamedTuple):
    """What one policy step hands to the next."""

    residual: Array  # (n, 6) in base axes, before the gain
    active: Array  # (n, 1): seconds for which the gate has been open; 0 while shut
    quiet: Array  # (n, 1): seconds of gripping since the last contact
    touch: Array  # (n, 3): the tool's position when the gate opened
    tool: Pose
    command: Pose
    wrench: Array  # (n, 6)
    sway: Array  # (n, 6): how the command has moved of late
    fixed: Pose
    held: Pose
    doubt: Array  # (n, 1): why it stands back, as a number of `doubt.REASONS`; 0 if it does not
    wary: Array  # (n, 1): seconds for which it will go on doing so


def fresh_memory(inputs: Inputs) -> Memory:
    """Return the memory of a copilot that has just been switched on."""
    none, tool = namespace(inputs.wrench).zeros_like(inputs.wrench), inputs.tool
    zero = none[:, :1]
    gate = (zero, zero + DISARMED, tool.position)
    parts = (inputs.fixed, inputs.held)
    return Memory(none, *gate, tool, inputs.command.pose, none, none, *parts, zero, zero)


def pack_memory(memory: Memory) -> list[float]:
    """Return one robot's memory as plain numbers, to be recorded."""
    arrays = [np.hstack(field) if isinstance(field, Pose) else field for field in memory]
    return np.hstack(arrays)[0].tolist()


def unpack_memory(values: list[float]) -> Memory:
    """Undo `pack_memory`."""
    sizes = [6, 1, 1, 3, 7, 7, 6, 6, 7, 7, 1]
    fields = np.split(np.array([values]), np.cumsum(sizes), axis=1)
    return Memory._make(Pose(f[:, :3], f[:, 3:]) if f.shape[1] == 7 else f for f in fields)
