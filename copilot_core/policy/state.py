"""What a policy step is told, what it remembers, and what fixes its behaviour."""

from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array, constant, dot, namespace, norm
from copilot_core.command import Command
from copilot_core.files.config import Config
from copilot_core.geometry import Pose
from copilot_core.robot import Compliance
from copilot_core.task import Assistance

DISARMED = 1000.0  # as `Memory.quiet`
_PRESSING = 0.002  # m of tracking error against the force, from which a first reading is no offset
_FIRST_CREDIT = 3.0
_FIRST_NOISE = (0.3, 0.03)  # N and N m, until it has been measured


class PolicySpec(Config):
    """Everything but the network that determines a copilot's output."""

    assistance: Assistance
    compliance: Compliance  # the controller that it was trained for
    uses_force: bool
    uses_poses: bool = True  # of the parts; see `policy/pose_free.py`
    copes_blind: bool = False  # whether it also trained without the wrench, and so can do without
    action_bounds: Assistance | None = None  # of its training, if `assistance` is another task's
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
    gain: Array = 1.0  # with which the last residual was applied


class Sensing(NamedTuple):
    """What has been learned about the force sensor: see `policy/contact.py`."""

    offset: Array  # (n, 6): what it reads when nothing touches
    reading: Array  # (n, 6): its last
    noise: Array  # (n, 2): N and N m by which it usually changes in a step, in free space
    unchanged: Array  # (n, 1): steps in which the tool has moved since the reading last changed
    credit: Array  # (n, 1): earned by showing the force that the spring presses with
    fault: Array  # (n, 1): a number of `contact.FAULTS`


class Search(NamedTuple):
    """What a copilot without part poses knows of the operator's tries. Each field is (n, 1)."""

    carried: Array  # m travelled since the fingers closed
    presses: Array  # at the place that `Memory.fixed` holds; 0 if there is none
    pushed: Array  # s for which the operator has pushed, in this press
    deepest: Array  # m below that place, when the part last made headway
    stuck: Array  # s since then


class Memory(NamedTuple):
    """What one policy step hands to the next."""

    residual: Array  # (n, 6) in base axes, before the gain
    active: Array  # (n, 1): seconds for which the copilot has been engaged; 0 while it is not
    quiet: Array  # (n, 1): seconds of gripping since the last contact
    touch: Array  # (n, 3): the tool's position when it engaged
    tool: Pose
    command: Pose
    wrench: Array  # (n, 6), less its offset
    sway: Array  # (n, 6): how the command has moved of late
    fixed: Pose
    held: Pose
    failed_check: Array  # (n, 1): an index of `input_checks.REASONS`; 0 if every check passes
    hold_off: Array  # (n, 1): seconds for which a failed check still keeps it disengaged
    sensing: Sensing
    recent: Array  # (n, 15): running means of the wrench, the residual and the tool's step
    scene_age: Array  # (n, 1)
    search: Search


def fresh_memory(inputs: Inputs) -> Memory:
    """Return the memory of a copilot that has just been switched on."""
    none, tool = namespace(inputs.wrench).zeros_like(inputs.wrench), inputs.tool
    zero = none[:, :1]
    engagement = (zero, zero + DISARMED, tool.position)
    parts = (inputs.fixed, inputs.held)
    noise = none[:, :2] + constant(_FIRST_NOISE, none)
    tracking_error, force = inputs.command.pose.position - tool.position, inputs.wrench[:, :3]
    pressing = dot(tracking_error, force) < -_PRESSING * norm(force)
    sensing = Sensing(
        inputs.wrench * ~pressing, inputs.wrench, noise, zero, zero + _FIRST_CREDIT, zero
    )
    recent = namespace(none).concat([none, none, none[:, :3]], axis=1)
    return Memory(
        none,
        *engagement,
        tool,
        inputs.command.pose,
        none,
        none,
        *parts,
        zero,
        zero,
        sensing,
        recent,
        zero,
        Search(zero + 1, zero, zero, zero, zero),  # Fingers that start closed are carrying.
    )


def pack_memory(memory: Memory) -> list[float]:
    """Return one robot's memory as plain numbers, to be recorded."""
    arrays = [np.hstack(field) if isinstance(field, tuple) else field for field in memory]
    return np.hstack(arrays)[0].tolist()


def unpack_memory(values: list[float], inputs: Inputs) -> Memory:
    """Undo `pack_memory`. What an older recording lacks starts afresh, from that step's inputs."""
    fresh = fresh_memory(inputs)
    numbers = iter([*values, *pack_memory(fresh)[len(values) :]])

    def fill(like: Array) -> Array:
        if isinstance(like, (Memory, Pose, Sensing, Search)):
            return type(like)(*map(fill, like))
        return np.fromiter(numbers, float, like.size)[None]

    return fill(fresh)
