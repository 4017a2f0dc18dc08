"""The input checks: a copilot disengages when its inputs are stale, jump or are unfamiliar."""

from math import inf

from copilot_core.arrays import Array, dot, namespace, norm
from copilot_core.command import POLICY_RATE
from copilot_core.geometry import to_matrix
from copilot_core.policy.contact import FAULTS
from copilot_core.policy.observation import VECTORS, Measured
from copilot_core.policy.state import Inputs, Memory, PolicySpec

STALE_AFTER = 0.5  # s; pose estimators are slower than robots
_JUMP = 0.008  # m from one step to the next, which is more than an estimator's jitter
_TIP = 0.2  # rad, likewise
_GAP = 0.25  # s without a pose, after which the held part may well be somewhere else
_HOLD_OFF = 1.0  # s that must pass without a cause before it trusts its inputs again

WATCHED = {  # vectors of the observation whose size is held against training's
    "force": "the force",
    "tool_from_fixed": "the fingertips' distance from the fixture",
    "command_from_tool": "the tracking error",
    "command_turn_from_tool": "the command's turn from the tool",
    "tool_axis": "the tool's tilt",
    "held_axis": "the part's tilt",
}
# Training meets such tilts only in trials that are already lost, which teach nothing.
_MOST = {"tool_axis": 0.5, "held_axis": 0.5}  # the sine of 30 degrees
REASONS = (
    "",
    "the part poses are stale",
    "the fixture's pose jumped",
    "the held part's pose jumped",
    *FAULTS[1:],
    *(f"{words} is far beyond its training" for words in WATCHED.values()),
)
STALE, _FIXED_JUMPED, _HELD_JUMPED = 1, 2, 3
_UNFAMILIAR = _HELD_JUMPED + len(FAULTS)
_INDEX = {name: list(VECTORS).index(name) for name in WATCHED}


def watched_sizes(vectors: Array) -> Array:
    """Return the lengths of the `WATCHED` among `task_vectors`: (n, watched)."""
    return norm(namespace(vectors).stack([vectors[:, i] for i in _INDEX.values()], axis=1))[..., 0]


def check_inputs(
    inputs: Inputs, memory: Memory, now: Measured, vectors: Array, active: Array, spec: PolicySpec
) -> tuple[Array, Array]:
    """Return the new `failed_check` and `hold_off`. States are judged only while engaged."""
    xp = namespace(vectors)
    cause = xp.zeros_like(memory.failed_check)
    for number, name in enumerate(WATCHED, _UNFAMILIAR):
        if name in spec.familiar:
            beyond = norm(vectors[:, _INDEX[name]]) > min(spec.familiar[name], _MOST.get(name, inf))
            cause = xp.where(beyond & (active > 0), float(number), cause)

    if spec.uses_poses:
        jump = _jumps(inputs, memory, now, active)
        cause = xp.where(jump > 0, jump, cause)
    if not spec.copes_blind:
        cause = xp.where(memory.sensing.fault > 0, _HELD_JUMPED + memory.sensing.fault, cause)
    cause = xp.where(xp.zeros_like(cause) + inputs.scene_age > STALE_AFTER, STALE, cause)

    hold_off = xp.where(
        cause > 0, _HOLD_OFF, xp.where(memory.hold_off > 0, memory.hold_off - 1 / POLICY_RATE, 0.0)
    )
    return xp.where(cause > 0, cause, xp.where(hold_off > 1e-6, memory.failed_check, 0.0)), hold_off


def _jumps(inputs: Inputs, memory: Memory, now: Measured, active: Array) -> Array:
    """Return the (n, 1) index of the reason where a part's pose has jumped, and else 0."""
    xp = namespace(active)
    before = to_matrix(xp.stack([memory.fixed.orientation, memory.held.orientation]))
    fixed_was, held_was = before[..., 2]
    # A part may lie still, or move with the tool.
    moved = inputs.held.position - memory.held.position
    jumped = (norm(moved) > _JUMP) & (norm(moved - now.tool_step[:, :3]) > _JUMP)
    tipped = norm(now.held_axis - held_was) > _TIP + norm(now.tool_step[:, 3:])
    watched = (active > 0) & (memory.scene_age < _GAP)
    cause = xp.where((jumped | tipped) & watched, float(_HELD_JUMPED), xp.zeros_like(active))
    shifted = norm(inputs.fixed.position - memory.fixed.position) > _JUMP
    return xp.where(shifted | (dot(now.out, fixed_was) < 1 - _TIP**2 / 2), _FIXED_JUMPED, cause)
