"""The policy step: observe, infer, bound. Training and the live node both run this code.

The network decides how to correct, never whether: `policy/engagement.py` and
`policy/input_checks.py` do that.
"""

from typing import NamedTuple, Protocol

from copilot_core.arrays import Array, clamp, clip_norm, dot, namespace
from copilot_core.command import POLICY_RATE
from copilot_core.policy.contact import sense_contact
from copilot_core.policy.engagement import guard_grasp, slow_descent, update_engagement
from copilot_core.policy.input_checks import check_inputs
from copilot_core.policy.observation import (
    OBSERVATION_LAYOUT,
    OBSERVATION_SIZE,
    measure,
    task_vectors,
    to_observation,
)
from copilot_core.policy.pose_free import assume_poses, bounds_without_poses, follow_search
from copilot_core.policy.state import (
    Inputs,
    Memory,
    PolicySpec,
    fresh_memory,
    pack_memory,
    unpack_memory,
)
from copilot_core.robot import RobotProfile
from copilot_core.task import Task

__all__ = [
    "ACTION_SIZE",
    "OBSERVATION_LAYOUT",
    "OBSERVATION_SIZE",
    "Assistant",
    "Inputs",
    "Memory",
    "Observed",
    "PolicySpec",
    "apply_action",
    "approach_gain",
    "fresh_memory",
    "observe",
    "pack_memory",
    "release",
    "spec_for",
    "unpack_memory",
]

ACTION_SIZE = 6
_LEVER = 0.1  # m of reach that a radian counts for
_RELEASE = 0.4  # share of the residual left after each step while disengaged
_AT_REST = 0.5  # least share of it that goes at each step while the operator rests
_REMEMBERED = 0.7  # share of the running means that is left after each step
_GAIN_SECONDS = 0.5  # that the gain takes from 0 to 1, or back


class Assistant(Protocol):
    """Anything that takes a policy step, such as a `Copilot`."""

    def step(self, inputs: Inputs, memory: Memory) -> Memory:
        """Return the memory after the step, with the new residual in it."""


class Observed(NamedTuple):
    """A policy step up to the network."""

    observation: Array  # (n, OBSERVATION_SIZE)
    vectors: Array  # what it is made of, unscaled: see `task_vectors`
    frame: Array  # (n, 3, 3): the task axes, as columns
    memory: Memory  # up to date but for the residual
    heeded: Array  # (n, 1) mask of the robots on which the network's action counts
    least_lift: Array  # (n, 1) m, whatever the network says
    most_lift: Array
    idle: Array  # (n, 6): the residual where the copilot is disengaged
    reach: Array | None  # (n, 1) m sideways that it may go for now, if that is less than its bounds


def spec_for(
    task: Task, robot: RobotProfile, uses_poses: bool = True, uses_force: bool = True
) -> PolicySpec:
    """Return the spec of a new copilot."""
    return PolicySpec(
        assistance=task.assistance if uses_poses else bounds_without_poses(task.assistance),
        compliance=robot.effective,
        uses_force=uses_force,
        uses_poses=uses_poses,
        copes_blind=True,
        symmetry=task.parts.symmetry * uses_poses,
    )


def observe(inputs: Inputs, memory: Memory, spec: PolicySpec) -> Observed:
    """Apply the engagement rules and the input checks, and build the observation."""
    if not spec.uses_poses:
        inputs, search = assume_poses(inputs, memory, spec.assistance)
        memory = memory._replace(search=search)
    xp, now = namespace(inputs.wrench), measure(inputs, memory, spec)
    contact = sense_contact(inputs, memory.sensing, memory.residual, now, spec)
    memory = memory._replace(sensing=contact.sensing)
    engagement = update_engagement(inputs, memory, now, contact, spec)
    vectors = task_vectors(inputs, memory, now, contact.wrench, engagement.touch, spec)
    failed, hold_off = check_inputs(inputs, memory, now, vectors, engagement.active, spec)
    active = xp.where(failed > 0, 0.0, engagement.active)

    slowed = slow_descent(inputs, memory, now, engagement, spec.assistance) * (failed == 0)
    fixed, search, reach = inputs.fixed, memory.search, None
    if not spec.uses_poses:
        slowed = slowed * (search.presses > 0)  # Only a touch tells where the mouth is.
        fixed, search, reach = follow_search(inputs, memory, now, engagement)
    lift = guard_grasp(inputs, memory, now, engagement.resting, spec.assistance)
    guard = xp.concat([lift * now.held_axis, xp.zeros_like(now.held_axis)], axis=-1)
    released = _lifted(release(memory.residual), now.out, slowed, spec.assistance.lift)
    idle = xp.where((lift > 0) & (failed == 0), guard, released)
    latest = xp.concat([contact.wrench, memory.residual, now.tool_step[:, :3]], axis=-1)
    updated = Memory(
        residual=memory.residual,
        active=active,
        quiet=engagement.quiet,
        touch=engagement.touch,
        tool=inputs.tool,
        command=inputs.command.pose,
        wrench=contact.wrench,
        sway=engagement.sway,
        fixed=fixed,
        held=inputs.held,
        failed_check=failed,
        hold_off=hold_off,
        sensing=contact.sensing,
        recent=latest + _REMEMBERED * (memory.recent - latest),
        scene_age=xp.zeros_like(active) + inputs.scene_age,
        search=search,
    )
    noise = contact.sensing.noise
    observation = to_observation(vectors, now.heading, active, noise, contact.blind)
    heeded = (active > 0) & ~engagement.resting
    most_lift = engagement.most_lift
    least_lift = xp.minimum(xp.maximum(engagement.least_lift, slowed), most_lift)
    limits = (least_lift, most_lift, idle, reach)
    return Observed(observation, vectors, now.frame, updated, heeded, *limits)


def apply_action(observed: Observed, action: Array, spec: PolicySpec) -> Memory:
    """Turn the network's (n, 6) output, whatever it is, into a residual within the bounds.

    While the operator holds still and the part touches nothing, the residual can only shrink.
    While they retreat, the part follows at once, however far their command had run ahead of it.
    """
    xp, bounds, memory = namespace(action), spec.assistance, observed.memory
    action = clamp(xp.where(xp.isfinite(action) & observed.heeded, action, 0.0), -1.0, 1.0)
    scale = spec.action_bounds or bounds
    inward = 0.0 if spec.keeps_intent else -bounds.lift
    parts = [
        clip_norm(clip_norm(action[:, :2], 1.0) * scale.lateral, bounds.lateral),
        clamp(action[:, 2:3] * scale.lift, inward, bounds.lift),
        clip_norm(clip_norm(action[:, 3:5], 1.0) * scale.tilt, bounds.tilt),
        clamp(action[:, 5:] * scale.twist, -bounds.twist, bounds.twist),
    ]
    if (reach := observed.reach) is not None:
        across, lift, *turns = parts
        parts = [clip_norm(across, reach), lift, *(clip_norm(t, reach / _LEVER) for t in turns)]
    local = xp.concat(parts, axis=-1).reshape(-1, 2, 3)
    goal = (local @ xp.matrix_transpose(observed.frame)).reshape(-1, 6)
    change, briskly = goal - memory.residual, max(bounds.smoothing, _AT_REST)
    smoothed = memory.residual + xp.where(
        observed.heeded, bounds.smoothing * change, briskly * change
    )
    if spec.keeps_intent:
        smoothed = _lifted(
            smoothed, observed.frame[..., 2], observed.least_lift, observed.most_lift
        )
    return memory._replace(residual=xp.where(memory.active > 0, smoothed, observed.idle))


def _lifted(residual: Array, out: Array, least: Array, most: Array) -> Array:
    """Return residuals whose lift is within (n, 1) bounds. A `least` of zero asks for nothing."""
    xp, lift = namespace(out), dot(residual[:, :3], out)
    change = clamp(least - lift, 0.0, least) - clamp(lift - most, 0.0, 1.0)
    return residual + xp.concat([change * out, xp.zeros_like(out)], axis=-1)


def release(residual: Array) -> Array:
    """Return what is left of a residual one step after the copilot let go."""
    return namespace(residual).where(abs(residual) > 1e-6, residual * _RELEASE, 0.0)


def approach_gain(gain: float, wanted: float) -> float:
    """Return the gain one policy step later. Switching a copilot on or off goes this way too."""
    most = 1 / (_GAIN_SECONDS * POLICY_RATE)
    return min(max(wanted, gain - most), gain + most)
