"""The engagement rules: when the network may act. They keep the operator in charge of any network.

The copilot engages when the operator presses the held part against the fixed one, and disengages
when they pull away. While it is disengaged, its only help is to hold a descent back: one that would
grasp the part too low is cut short, and one onto the fixture is slowed.
"""

from typing import NamedTuple

from copilot_core.arrays import Array, clamp, dot, namespace, norm
from copilot_core.command import CLOSED_BELOW, POLICY_RATE
from copilot_core.policy.contact import Contact
from copilot_core.policy.observation import Measured
from copilot_core.policy.state import DISARMED, Inputs, Memory, PolicySpec
from copilot_core.task import Assistance

_PULL = 0.001  # m by which the command must lie outward to count as pulling away
_SWAY_KEPT = 0.5  # at each step
_STILL = 0.0008  # m of sway: more than a tremor, and less than a steady 6 mm/s
_RETREAT = 0.002  # m of sway, or of one step, outward that is no accident
_TAKE_UP = 0.008  # m by which the lift may grow in a step, to stop a part from going in further
_CLEAR = 0.007  # m above the mouth, or the first touch if that is higher, to which it may lift
_LEVER = 0.05  # m of sway that a radian counts for
_UNSURE = 0.004  # m by which the mouth may be higher or lower than it seems
_JITTER = 0.002  # m by which a part at rest may seem to move
_BRAKING = 8.0  # m/s that a descent may be faster, for each metre farther from the mouth
_SUNK = 0.0005  # m below the first touch, from which a part is going in
_INSIDE = 2.0  # times the approach speed at which a part may go on, once it is in
_SLOWING_SHARE = 0.5  # of the lift that slowing may use up. The rest is for easing a jam.
_LATEST = 0.15  # s over which a late pose is carried forward with the tool


class Engagement(NamedTuple):
    """The state of engagement after a step. The first four are fields of `Memory`."""

    active: Array
    quiet: Array
    touch: Array
    sway: Array
    touching: Array  # (n, 1) mask
    resting: Array  # (n, 1) mask: the operator holds still and the part touches nothing
    least_lift: Array  # (n, 1): what makes the part follow at once when the operator retreats
    most_lift: Array  # (n, 1): what takes it just clear of the fixture, and no higher


def update_engagement(
    inputs: Inputs, memory: Memory, now: Measured, contact: Contact, spec: PolicySpec
) -> Engagement:
    """Engage or disengage. A regrasp is only a pause."""
    xp, bounds = namespace(now.tracking_error), spec.assistance
    out, tracking_error = now.out, now.tracking_error[:, :3]
    tool, command = inputs.tool.position, inputs.command.pose.position
    closed, armed = inputs.command.gripper < CLOSED_BELOW, memory.quiet < bounds.linger
    touch = xp.where(armed & ((memory.active > 0) | ~closed), memory.touch, tool)

    held = inputs.held.position - inputs.fixed.position
    aimed, outward = held + tracking_error, dot(tracking_error, out)
    in_zone = (norm(aimed - dot(aimed, out) * out) < bounds.radius) & (
        dot(held, out) < bounds.height
    )
    touching = contact.touching
    presses = closed & touching & (armed | ((outward < 0) & contact.pushed_back))
    pulls = (outward >= _PULL) | (dot(command - touch, out) >= _PULL)
    leaves = ~in_zone | xp.where(closed, pulls, norm(command - touch) > bounds.radius)

    waited = xp.where(closed, memory.quiet + 1 / POLICY_RATE, memory.quiet)
    quiet = xp.where(leaves, DISARMED, xp.where(presses, 0.0, waited))
    if not spec.keeps_intent:
        quiet = xp.where(in_zone, xp.zeros_like(quiet), DISARMED)
    active = xp.where(closed & (quiet < bounds.linger), memory.active + 1 / POLICY_RATE, 0.0)
    sway = _SWAY_KEPT * memory.sway + now.command_step
    still = norm(sway[:, :3]) + _LEVER * norm(sway[:, 3:]) < _STILL
    lift = clamp(dot(memory.residual[:, :3], out), 0.0, bounds.lift)
    taken_up = clamp(-outward, lift, clamp(lift + _TAKE_UP, 0.0, bounds.lift))
    retreats = (dot(sway[:, :3], out) > _RETREAT) | (dot(now.command_step[:, :3], out) > _RETREAT)
    least_lift = xp.where(retreats & (bounds.follows_retreat and spec.keeps_intent), taken_up, 0.0)
    commanded = xp.minimum(dot(aimed, out), dot(command - touch, out))
    most_lift = clamp(_CLEAR * spec.uses_poses - commanded, 0.0, bounds.lift)
    resting = still & ~touching & spec.keeps_intent
    return Engagement(active, quiet, touch, sway, touching, resting, least_lift, most_lift)


def slow_descent(
    inputs: Inputs, memory: Memory, now: Measured, engagement: Engagement, bounds: Assistance
) -> Array:
    """Return the (n, 1) lift that makes the part meet the fixture at `approach_speed` at most.

    It grows only by what the command descends, and is given back no faster than that speed, so
    the part goes where the operator sent it, only later. Poses are known to a few millimetres, and
    the limit holds over that much to either side of the mouth. A part that touches is not slowed.
    """
    xp, out = namespace(now.tracking_error), now.out
    held = inputs.held.position - inputs.fixed.position
    late = clamp(xp.zeros_like(memory.active) + inputs.scene_age, 0.0, _LATEST) * POLICY_RATE
    height = dot(held + late * now.tool_step[:, :3], out)
    lift = clamp(dot(memory.residual[:, :3], out), 0.0, bounds.lift)
    # On a thread, a command that eases off takes its lift with it, and leaves the part down.
    eases = 0.0 if bounds.follows_retreat else -bounds.lift
    descent = clamp(-dot(now.command_step[:, :3], out), eases, bounds.lift)
    outward = dot(now.tracking_error[:, :3], out)
    # The target is ahead of the part, and the lift takes a step to act.
    above = height + clamp(outward + lift, -1.0, 0.0) - descent - _UNSURE
    speed = bounds.approach_speed + _BRAKING * clamp(above, 0.0, 1.0)
    past_touch = -dot(inputs.tool.position - engagement.touch, out)
    sunk = (engagement.active > 0) & (past_touch > _SUNK)
    speed = xp.where(sunk | (height < -_UNSURE), _INSIDE * bounds.approach_speed, speed)
    most = xp.minimum(clamp(lift, _SLOWING_SHARE * bounds.lift, bounds.lift), -outward)
    least = xp.minimum(lift + descent - speed / POLICY_RATE, most)
    least = xp.where(engagement.resting, xp.minimum(least, lift / 2), least)
    over = norm(held - dot(held, out) * out) < bounds.radius
    slows = over & (inputs.command.gripper < CLOSED_BELOW) & (bounds.approach_speed > 0)
    return xp.where(slows & ~engagement.touching, clamp(least, 0.0, bounds.lift), 0.0)


def guard_grasp(
    inputs: Inputs, memory: Memory, now: Measured, resting: Array, bounds: Assistance
) -> Array:
    """Return the (n, 1) lift along the held part that keeps the fingers above the lowest grasp.

    It grows only by what an open gripper's command descends, so it never starts a motion. While
    the operator rests, it stays as it is, however the part's pose jitters.
    """
    xp, up = namespace(now.tracking_error), now.held_axis
    offset = inputs.command.pose.position - inputs.held.position
    height = dot(offset, up)
    picking = (
        (norm(offset - height * up) < bounds.radius)
        & (norm(inputs.held.position - inputs.fixed.position) > 3 * bounds.radius)
        & (bounds.lowest_grasp > 0)
    )
    descent = clamp(-dot(now.command_step[:, :3], up), 0.0, bounds.lift)
    growth = xp.where(inputs.command.gripper < CLOSED_BELOW, 0.0, descent)
    most = clamp(dot(memory.residual[:, :3], up) + growth, 0.0, bounds.lift)
    wanted = clamp(bounds.lowest_grasp - height, 0.0, most)
    kept = xp.where(resting & (wanted > most - _JITTER), most - growth, 0.0)
    return xp.where(picking, xp.maximum(wanted, kept), 0.0)
