"""Wrong units, orders and clocks, where the numbers themselves show them.

Each check returns a clause that says what it saw, or nothing. The caller adds the cure, which
differs between a bag and a CSV file.
"""

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import turn_between
from copilot_data.reading.logs import Log
from copilot_data.resample import resample
from copilot_data.streams import Stream

FARTHEST = 20.0  # m from the base
FASTEST = 3.0  # m/s, kept up over more than `_WIDEST`
FASTEST_TURN = 4 * np.pi  # rad/s
JUMP = 0.5  # s
_WIDEST = 2.0  # m
_LONGEST_LEVER = 10.0  # m


def not_metres(poses: Stream) -> str:
    """Say if positions lie too far off, or move too far too fast, for an arm."""
    positions = poses.values[:, :3]
    if (farthest := np.abs(positions).max()) > FARTHEST:
        return f"positions reach {farthest:.4g} m, so they look like millimetres or centimetres"
    if np.ptp(positions, axis=0).max() > _WIDEST:
        speeds = np.linalg.norm(np.diff(positions, axis=0), axis=1) / np.diff(poses.stamps) * 1e9
        if (speed := np.median(speeds[speeds > 0])) > FASTEST and (speeds > 0).sum() > 5:
            return f"positions move at {speed:.3g} m/s, so they look like millimetres"
    return ""


def not_newton_metres(wrench: Stream) -> str:
    """Say if torques are too large for their forces."""
    force, torque = (np.linalg.norm(half, axis=1).max() for half in np.split(wrench.values, 2, 1))
    if torque > 100 and torque > _LONGEST_LEVER * force:
        return f"torques reach {torque:.4g} N m beside {force:.3g} N, so they look like N mm"
    return ""


def not_quaternions(poses: Stream) -> str:
    """Say if the rotations are not of unit length."""
    lengths = np.linalg.norm(poses.values[:, 3:], axis=1)
    if np.median(np.abs(lengths - 1)) > 0.1:
        return f"quaternions have the length {np.median(lengths):.3g}, not 1, as angles would"
    return ""


def scalar_first(poses: Stream) -> str:
    """Say if the first of the four numbers behaves as w does.

    Many programs keep w positive, so their quaternions change sign just as w passes zero.
    """
    rotations = poses.values[:, 3:]
    flips = np.flatnonzero((rotations[1:] * rotations[:-1]).sum(axis=1) < -0.99)
    sides = np.abs(rotations[[*flips, *(flips + 1)]])
    kept_positive = rotations[:, 0].min() >= 0 and rotations[:, 0].max() > 0
    if len(flips) and kept_positive and sides[:, 0].max() < min(0.05, sides[:, 3].min()):
        return "quaternions change sign to keep their first number positive, as is done with w"
    return ""


def scalar_first_beside(poses: Stream, other: Stream) -> str:
    """Say if the rotations agree with those that they should follow only when w is first."""
    chosen = slice(None, None, len(poses.stamps) // 200 + 1)
    own, theirs = poses.values[chosen, 3:], resample(other, poses.stamps[chosen])[:, 3:]
    if any((np.abs(side) == [0, 0, 0, 1]).all() for side in (own, theirs)):
        return ""  # A device that has no orientation.
    plain, turned = (
        np.degrees(np.median(np.linalg.norm(turn_between(rotations, theirs), axis=1)))
        for rotations in (own, np.roll(own, -1, axis=1))
    )
    if plain > 30 and turned < min(15, plain / 4):
        return f"rotations are {plain:.0f} degrees off, but {turned:.0f} if read as w, x, y, z"
    return ""


def clock_fault(log: Log) -> str:
    """Say if the stamps stand still, or jump. Late, lost and shuffled messages are no fault."""
    stamped = log.stamps != 0
    stamps = log.stamps[stamped] if stamped.any() else log.received
    received = log.received[stamped] if stamped.any() else log.received
    if len(stamps) < 6:
        return ""
    steps = np.diff(stamps)
    if (steps == 0).mean() > 0.5 and np.ptp(received) > JUMP * 1e9:
        values = log.values[stamped] if stamped.any() else log.values
        moved = (np.diff(values, axis=0) != 0).any(axis=1)
        if np.ptp(stamps) < JUMP * 1e9 * len(np.unique(stamps)) and np.ptp(stamps):
            return ""  # A coarse clock, but one that ticks often enough to be of use.
        if (moved & (steps == 0)).mean() > 0.25:
            return "stamps stand still while the values change"
    if (jump := _jump(stamps, received)) is None:
        return ""
    way = "forward" if steps[jump] > 0 else "back"
    when = (received[jump] - received[0]) / 1e9
    return f"stamps jump {way} by {abs(steps[jump]) / 1e9:.3g} s after {when:.1f} s"


def _jump(stamps: Array, received: Array) -> int | None:
    """Return the message after which the clock jumps."""
    steps, least = np.diff(stamps), JUMP * 1e9
    if (steps < 0).mean() < 0.25:
        for i in np.flatnonzero(steps < -least):
            before, after = stamps[max(i - 2, 0) : i + 1], stamps[i + 1 : i + 4]
            if len(after) == 3 and after.max() < before.min():
                return int(i)
    # A stalled recorder gets old messages and then fresh ones, but none fresher than ever before.
    freshest = np.maximum.accumulate(stamps - received)
    leaps = np.flatnonzero((np.diff(freshest) > least) & (steps > least))
    return next((int(i) for i in leaps if i >= 3), None)


def unlike_speeds(twist: Stream, robot: Stream) -> str:
    """Say if the twists, at their fastest, ask for many times what the robot ever did."""
    times = np.arange(twist.stamps[0], twist.stamps[-1], 10**8)
    if len(times) < 10:
        return ""
    poses, asked = resample(robot, times), resample(twist, times)
    done = (np.diff(poses[:, :3], axis=0), turn_between(poses[:-1, 3:], poses[1:, 3:]))
    for what, unit, least, ask, moves in zip(
        ("speeds", "turns"),
        ("m/s", "rad/s"),
        (0.002, 0.01),
        np.split(asked, 2, 1),
        done,
        strict=True,
    ):
        wanted, got = np.linalg.norm(ask, axis=1).max(), 10 * np.linalg.norm(moves, axis=1).max()
        if got > least and wanted > 4 * got:
            return f"{what} reach {wanted:.3g} {unit}, but the robot's only {got:.3g}"
    return ""
