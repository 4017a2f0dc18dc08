"""Wrong units, orders and clocks, where the numbers themselves show them.

Each check returns a clause that says what it saw, or nothing. The caller adds the cure, which
differs between a bag and a CSV file.
"""

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import rotate, turn_between
from copilot_data.bags.reading.logs import Log
from copilot_data.bags.resample import resample
from copilot_data.bags.streams import Stream
from copilot_data.mapping.map_file import FARTHEST

FASTEST = 3.0  # m/s, kept up over more than `_WIDEST`
FASTEST_TURN = 4 * np.pi  # rad/s
JUMP = 0.5  # s
_WIDEST = 2.0  # m
_LONGEST_LEVER = 3.0  # m
SLIGHT_TORQUE = 5.0  # N m. A wrench that is estimated from joint torques may be off by a few.
_FOLLOWS = 0.08  # m within which even a soft arm comes to its command now and then
_LONGEST_STEP = 0.02  # m, of an increment
_UP = np.array([0.0, 0, 1])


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


def not_newton_metres(wrench: Stream, above: float = 100.0) -> str:
    """Say if torques are too large for their forces, and above that many N m."""
    force, torque = (np.linalg.norm(half, axis=1).max() for half in np.split(wrench.values, 2, 1))
    if torque > above and torque > _LONGEST_LEVER * force:
        return f"torques reach {torque:.4g} N m beside {force:.3g} N, so they look like N mm"
    return ""


def not_radians(joints: Stream) -> str:
    """Say if joints go farther or faster than any do in radians."""
    reach = np.abs(joints.values).max(axis=0)
    # A wrist that turns without end may pass a few turns.
    if reach.max() > 8 * np.pi or (reach > 2 * np.pi + 0.1).sum() > 1:
        return f"a joint reaches {reach.max():.0f} rad"
    sampled = resample(joints, np.arange(joints.stamps[0], joints.stamps[-1] + 1, 2 * 10**8))
    speeds = 5 * np.abs(np.diff(sampled, axis=0)).max(axis=1)
    if (speeds > FASTEST_TURN).sum() > 2 and (speeds > FASTEST_TURN).mean() > 0.25:
        return f"a joint turns at {speeds.max():.0f} rad/s"
    return ""


def increments(poses: Stream) -> str:
    """Say if positions keep coming back to the origin, and never get far from it."""
    sizes = np.linalg.norm(poses.values[:, :3], axis=1)
    if len(sizes) < 10 or not 0 < sizes.max() < _LONGEST_STEP:
        return ""
    # A path that begins at the origin leads away from it, bit by bit.
    moves = np.linalg.norm(np.diff(poses.values[:, :3], axis=0), axis=1)
    begins, ends = sizes[[0, -1]] / sizes.max()
    if begins < 0.2 and ends > 0.5 and moves.max() < 0.5 * sizes.max():
        return ""
    if sizes.max() < _LONGEST_STEP / 4 or max(begins, ends) < 0.2:
        return f"positions stay within {1000 * sizes.max():.2g} mm of the origin, as increments do"
    return ""


def apart(command: Stream, robot: Stream) -> str:
    """Say if the robot is hardly ever near its command."""
    chosen = slice(None, None, len(command.stamps) // 500 + 1)
    offsets = command.values[chosen, :3] - resample(robot, command.stamps[chosen])[:, :3]
    if np.quantile(distances := np.linalg.norm(offsets, axis=1), 0.1) > _FOLLOWS:
        return f"stay {np.median(distances):.2g} m apart"
    return ""


def near_origin(poses: Stream) -> bool:
    """Return whether every position could be an increment."""
    return bool(np.abs(poses.values[:, :3]).max() < 2.5 * _LONGEST_STEP)


def scalar_first_part(part: Stream, reordered: Stream, tool: Stream) -> str:
    """Say if a part stands upright only when w is first, and no approach is along its axis."""
    axes, turned, approach = (_z_axes(poses) for poses in (part, reordered, tool))
    plain, upright = (np.degrees(np.arccos(np.median(z[:, 2]).clip(-1, 1))) for z in (axes, turned))
    if plain > 20 and upright < 8 and (axes @ -approach.T).max() < np.cos(np.radians(15)):
        return f"part leans by {plain:.0f} degrees, but stands upright if read as w, x, y, z"
    return ""


def _z_axes(poses: Stream) -> Array:
    rotations = poses.values[:: len(poses.stamps) // 200 + 1, 3:]
    return rotate(rotations / np.linalg.norm(rotations, axis=1, keepdims=True), _UP)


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


def frozen_stamps(log: Log) -> str:
    """Say if the stamps stand still while the values go on."""
    log = _stamped(log)
    same = np.diff(log.stamps) == 0
    if len(log.stamps) < 6 or same.mean() <= 0.5 or np.ptp(log.received) <= JUMP * 1e9:
        return ""
    if 0 < np.ptp(log.stamps) < JUMP * 1e9 * len(np.unique(log.stamps)):
        return ""  # A coarse clock, but one that ticks often enough to be of use.
    moved = (np.diff(log.values, axis=0) != 0).any(axis=1) & same
    # A gripper's command changes only a few times.
    if moved.mean() > 0.25 or (log.kind == "number" and moved.any()):
        return "stamps stand still while the values change"
    return ""


def clock_fault(log: Log) -> str:
    """Say if the stamps stand still, or jump. Late, lost and shuffled messages are no fault."""
    if fault := frozen_stamps(log):
        return fault
    _, stamps, received, *_ = _stamped(log)
    if len(stamps) < 6 or (jump := _jump(stamps, received)) is None:
        return ""
    step, when = (stamps[jump + 1] - stamps[jump]) / 1e9, (received[jump] - received[0]) / 1e9
    return (
        f"stamps jump {'forward' if step > 0 else 'back'} by {abs(step):.3g} s after {when:.1f} s"
    )


def _stamped(log: Log) -> Log:
    if not (kept := log.stamps != 0).any():
        return log._replace(stamps=log.received)
    return Log(log.kind, log.stamps[kept], log.received[kept], log.values[kept], log.frames)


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
    jumps = np.flatnonzero((np.diff(freshest) > least) & (steps > least))
    return next((int(i) for i in jumps if i >= 3), None)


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
