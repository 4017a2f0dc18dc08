"""The rules of a copilot that is given no part poses.

The tool stands for the held part, and the place where the operator pressed stands for the fixture.
A table feels like a fixture, so the copilot moves the part sideways only while the operator pushes,
and by very little until the press is a long one, a second try, or has sunk in.
"""

import numpy as np

from copilot_core.arrays import Array, clamp, constant, dot, namespace, norm, select
from copilot_core.command import CLOSED_BELOW, POLICY_RATE
from copilot_core.geometry import Pose, multiply, to_matrix
from copilot_core.policy.engagement import Engagement
from copilot_core.policy.observation import Measured
from copilot_core.policy.state import Inputs, Memory, Search
from copilot_core.task import Assistance

_S = 0.5**0.5
# A part goes in along one of the tool's axes: z, or x or y either way. Each has the turn of the
# tool's frame that makes z point back out.
_WAYS = np.array([[0, 0, 1], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]])
_TURNS = np.array([[1, 0, 0, 0], [0, -_S, 0, _S], [0, _S, 0, _S], [_S, 0, 0, _S], [-_S, 0, 0, _S]])
_PREFERENCE = np.array([2, 1, 1, 1, 1])  # since most parts point away from the wrist

_RADIUS = 0.008  # m from the place, beyond which the operator is sliding or has gone elsewhere
_FORGOTTEN = 0.04  # m above it
_NOWHERE = 1.0  # m ahead at which the fixture is put while the operator is not pushing
_CARRIED, _MOVING = 0.01, 0.001  # m that closed fingers must travel, in steps of at least this
_IN_TRANSIT = 0.0035  # m in a step
_PUSHING = 0.0006  # m of inward sway, which a steady 5 mm/s gives
_LONG_PRESS = (0.6, 0.016)  # s of pushing, and m of it past the touch
_SUNK = 0.0015  # m below the touch, which no table allows
_HEADWAY, _PATIENCE = 0.0015, 3.0  # m deeper that a search must get, within so many seconds
_GENTLE, _FULL = 0.0012, 1.0  # m of reach


def bounds_without_poses(bounds: Assistance) -> Assistance:
    """Return a task's bounds as they apply without part poses."""
    return bounds.model_copy(update={"radius": min(bounds.radius, _RADIUS), "lowest_grasp": 0.0})


def assume_poses(inputs: Inputs, memory: Memory, bounds: Assistance) -> tuple[Inputs, Search]:
    """Return the inputs with part poses that follow from the robot's own state."""
    xp, tool, search = namespace(inputs.wrench), inputs.tool, memory.search
    closed, moved = (
        inputs.command.gripper < CLOSED_BELOW,
        norm(tool.position - memory.tool.position),
    )
    carried = clamp(search.carried + moved * (moved > _MOVING), 0.0, 1.0) * closed

    was_out, offset = (
        to_matrix(memory.fixed.orientation)[..., 2],
        tool.position - memory.fixed.position,
    )
    height = dot(offset, was_out)
    there = (norm(offset - height * was_out) < bounds.radius) & (height < _FORGOTTEN)
    known = closed & (search.presses > 0) & (there | (memory.active > 0))

    urged = memory.sway[:, :3] + inputs.command.pose.position - tool.position
    motion = xp.where(known, -was_out, urged)
    along = (motion[:, None] @ to_matrix(tool.orientation))[:, 0] @ constant(_WAYS.T, motion)
    scores, turns = along * constant(_PREFERENCE, motion), constant(_TURNS, motion)
    best, turn = scores[:, :1], turns[:1]
    for way in range(1, len(_WAYS)):
        score = scores[:, way : way + 1]
        best, turn = xp.maximum(best, score), xp.where(score > best, turns[way : way + 1], turn)
    held = Pose(tool.position, multiply(tool.orientation, turn))
    out = to_matrix(held.orientation)[..., 2]
    tries = _pushes(memory.sway, out) & (carried > _CARRIED) & (moved < _IN_TRANSIT)
    ahead = Pose(tool.position - _NOWHERE * out * ~tries, held.orientation)
    fixed = select(known[:, 0], memory.fixed, ahead)
    search = search._replace(carried=carried, presses=search.presses * known)
    return inputs._replace(fixed=fixed, held=held, scene_age=0.0), search


def follow_search(
    inputs: Inputs, memory: Memory, now: Measured, engagement: Engagement
) -> tuple[Pose, Search, Array]:
    """Return the place to remember, the state of the search, and its (n, 1) reach in metres."""
    xp, search, out = namespace(inputs.wrench), memory.search, now.out
    engaged = engagement.active > 0
    begins = engaged & (memory.active == 0)
    # Of several touches, the highest is the nearest to the mouth.
    depth = dot(inputs.fixed.position - inputs.tool.position, out)
    touched = Pose(inputs.tool.position + clamp(depth, 0.0, 1.0) * out, inputs.held.orientation)
    place = select(begins[:, 0], touched, inputs.fixed)

    pushes = _pushes(engagement.sway, out, 0.5)
    pushed = (search.pushed + xp.where(pushes, 1 / POLICY_RATE, 0 * depth)) * engaged
    let_up = (search.presses == 0) | (dot(inputs.command.pose.position - place.position, out) > 0)
    deeper = let_up | (depth > search.deepest + _HEADWAY)
    deepest = xp.where(deeper, depth, search.deepest)
    stuck = xp.where(deeper, 0 * depth, search.stuck + 1 / POLICY_RATE)
    presses = search.presses + xp.astype(begins, depth.dtype)

    past_touch = dot(engagement.touch - inputs.command.pose.position, out)
    insists = (presses > 1) | ((pushed > _LONG_PRESS[0]) & (past_touch > _LONG_PRESS[1]))
    reach = xp.where(insists, _FULL, _GENTLE + 0 * depth) * pushes
    reach = xp.where(depth > _SUNK, _FULL, reach) * (stuck < _PATIENCE)
    return place, Search(search.carried, presses, pushed, deepest, stuck), reach


def _pushes(sway: Array, out: Array, steepness: float = 1.0) -> Array:
    """Return the (n, 1) mask of the commands that move inward, and not mainly sideways."""
    inward = -dot(sway[:, :3], out)
    return (inward > _PUSHING) & (inward > steepness * norm(sway[:, :3] + inward * out))
