"""From a robot's wrench to what touches the part.

A real wrench is not zero in free space, and its offset changes as the arm moves: by a few newtons
across the workspace on a Franka. So the offset is tracked, and contact is a change from it. The
controller's spring gives a second, rougher measure of the force. That tells a broken sensor from a
sound one, and stands in for it.
"""

from typing import NamedTuple

from copilot_core.arrays import Array, clamp, constant, dot, namespace, norm
from copilot_core.command import CLOSED_BELOW, POLICY_RATE, clip_offset
from copilot_core.policy.observation import Measured
from copilot_core.policy.state import Inputs, PolicySpec, Sensing

FAULTS = ("", "the wrench is frozen", "the wrench is reversed", "the wrench is far from zero")
_FROZEN, _REVERSED, _OFFSET = 1.0, 2.0, 3.0

_WANDER = (8.0, 3.0)  # N and N m by which an offset may change, over the root of a metre of travel
_DRIFT = (0.02, 0.002)  # and in one step at rest
_LEVER = 0.05  # m of travel that a radian counts for
_MOVING = 0.001  # m in a step
_SLACK = 1.0  # N in the spring, under which nothing can be pressing hard
_RECOVERY = (0.3, 0.03)  # N and N m by which the offset then follows the reading in a step
_NOISE_KEPT = 0.8  # at each step
_NOISE_MARGIN = 3.5  # times the usual change in free space that is a touch
_STUCK = 3  # steps of motion with the very same reading
_PRESSED = 4.0  # N in the spring that a sound sensor cannot miss
_DEAF = 0.2  # share of that force below which a step of pressing costs the sensor credit
_MOST_CREDIT = 15.0  # At worst, a step costs one.
_FAR_FROM_ZERO = 15.0  # N


class Contact(NamedTuple):
    """What a step makes of the wrench."""

    sensing: Sensing
    wrench: Array  # (n, 6) less its offset; zero where `blind`
    blind: Array  # (n, 1) mask of the robots whose wrench is not used
    touching: Array  # (n, 1) mask
    pushed_back: Array  # (n, 1) mask: the touch pushes the part outward, as pressing on it does


def offset_change(travel: Array) -> Array:
    """Return the (n, 2) N and N m by which an offset may change in a step of (n, 1) metres."""
    return constant(_DRIFT, travel) + constant(_WANDER, travel) * travel**0.5


def sense_contact(
    inputs: Inputs, last: Sensing, residual: Array, now: Measured, spec: PolicySpec
) -> Contact:
    """Follow the offset, look for faults, and say where the part touches something."""
    xp, bounds, reading = namespace(inputs.wrench), spec.assistance, inputs.wrench
    moved = norm(now.tool_step[:, :3])
    travel = moved + _LEVER * norm(now.tool_step[:, 3:])
    gains = spec.compliance
    pull = gains.stiffness * (now.tracking_error + inputs.gain * residual)[:, :3]
    spring = pull - gains.damping * POLICY_RATE * now.tool_step[:, :3]

    held = inputs.held.position - inputs.fixed.position
    height = dot(held, now.out)
    near = (norm(held - height * now.out) < 2 * bounds.radius) & (height < 2 * bounds.height)
    change = reading - last.offset
    sizes = norm(change.reshape(-1, 2, 3))[..., 0]
    dragged = (sizes[:, :1] > _PRESSED) & (dot(change[:, :3], spring) < -_PRESSED * sizes[:, :1])
    clear = ~near & (moved > _MOVING) & ~dragged
    felt = ~clear & (
        sizes[:, :1] > clamp(_NOISE_MARGIN * last.noise[:, :1], bounds.contact_force, _PRESSED)
    )

    # In contact the tool hardly moves, so even a slow touch outruns what the offset may follow.
    most = offset_change(travel)
    slack = (norm(pull) < _SLACK) & (moved < _MOVING)
    most = xp.where(felt, xp.where(slack, constant(_RECOVERY, most), 0 * most), most)
    offset = xp.where(clear, reading, last.offset + clip_offset(change, most[:, :1], most[:, 1:]))
    usual = clamp(sizes, 0.0, 4 * last.noise + constant(_DRIFT, sizes))
    calm = felt | (moved < _MOVING / 2) | (moved > 4 * _MOVING)
    noise = xp.where(calm, last.noise, usual + _NOISE_KEPT * (last.noise - usual))

    same = norm(reading - last.reading) == 0
    unchanged = xp.where(same, last.unchanged + (travel > _MOVING / 4), 0.0)
    stalled = dot(now.tool_step[:, :3], now.out) > -_MOVING / 2
    presses = near & (inputs.command.gripper < CLOSED_BELOW) & stalled
    presses = presses & (dot(spring, now.out) < -_PRESSED)
    share = clamp(dot(change[:, :3], now.out) / (1e-9 - dot(spring, now.out)), -1.0, 1.0)
    least = xp.where(share < -_DEAF, -_MOST_CREDIT, clamp(last.credit, -_MOST_CREDIT, -0.5))
    credit = xp.where(presses, clamp(last.credit + share - _DEAF, least, _MOST_CREDIT), last.credit)

    fault = xp.where(norm(offset[:, :3]) > _FAR_FROM_ZERO, _OFFSET, 0 * credit)
    fault = xp.where((unchanged >= _STUCK) | (credit < 0), _FROZEN, fault)
    fault = xp.where(credit < -0.5, _REVERSED, fault) * spec.uses_force
    blind = (fault > 0) | (not spec.uses_force)
    blocked = dot(spring, now.out) < -bounds.contact_force
    pushed_back = xp.where(blind, blocked & stalled, dot(change[:, :3], now.out) > 0)
    if not spec.uses_poses:  # Nothing else says that there is something to touch.
        behind = dot(2 * now.tool_step[:, :3] - now.command_step[:, :3], now.out) > 0
        pushed_back = pushed_back & blocked & behind
    return Contact(
        Sensing(offset, reading, noise, unchanged, credit, fault),
        xp.where(blind, 0.0, reading - offset),
        blind,
        xp.where(blind, blocked, felt),
        pushed_back,
    )
