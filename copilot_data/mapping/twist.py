"""Velocities and increments, added up into the poses that they ask for."""

import math
from dataclasses import replace

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import from_rotvec, to_rotvec
from copilot_data.bags.resample import longest_step, resample
from copilot_data.bags.streams import Stream

MAX_TRACKING_ERROR = (0.05, 0.5)
"""Metres and radians by which the command may run ahead of the robot, as a live device's may."""


def integrate(twist: Stream, robot: Stream | None, own_axes: bool) -> Stream:
    """Return the commanded poses, from the robot's own at the first twist, or from the origin.

    A twist holds until the next, but lapses after one usual period where the stream pauses.
    It is along the base's axes, or with `own_axes` along those of the pose that it has made.
    """
    stamps, received, velocities = _with_stops(twist)
    moves = velocities[:-1] * (np.diff(stamps) / 1e9)[:, None]
    return _chained(replace(twist, stamps=stamps, received=received), moves, robot, own_axes)


def accumulate(steps: Stream, robot: Stream | None, own_axes: bool) -> Stream:
    """Return the same for poses that are each a step from the one before."""
    turns = steps.values[:, 3:] / np.linalg.norm(steps.values[:, 3:], axis=1, keepdims=True)
    moves = np.hstack([steps.values[:, :3], to_rotvec(turns)])
    # The first step needs a pose to start from.
    received = None if steps.received is None else np.append(steps.received[0], steps.received)
    begun = replace(steps, stamps=np.append(steps.stamps[0], steps.stamps), received=received)
    poses = _chained(begun, moves, robot, own_axes)
    return replace(steps, values=poses.values[1:], frame=poses.frame)


def _chained(twist: Stream, moves: Array, robot: Stream | None, own_axes: bool) -> Stream:
    stamps, received = twist.stamps, twist.received
    measured = None if robot is None else resample(robot, stamps)
    rows = [[0, 0, 0, 0, 0, 0, 1.0] if measured is None else measured[0].tolist()]
    anchors = [None] * len(moves) if measured is None else measured[1:].tolist()
    # Each step starts from the last, so this is a loop, in plain floats for speed.
    steps = zip(moves[:, :3].tolist(), from_rotvec(moves[:, 3:]).tolist(), anchors, strict=True)
    for shift, turn, anchor in steps:
        position, facing = rows[-1][:3], rows[-1][3:]
        if own_axes:
            shift = _product(_product(facing, [*shift, 0]), [*(-v for v in facing[:3]), facing[3]])
        position = [a + b for a, b in zip(position, shift, strict=False)]
        facing = _product(facing, turn) if own_axes else _product(turn, facing)
        rows.append(position + facing if anchor is None else _near(position, facing, anchor))
    frame = robot.frame if robot else twist.frame
    return Stream("pose", stamps, np.array(rows), twist.invalid, received, frame)


def _with_stops(twist: Stream) -> tuple[Array, Array, Array]:
    gaps = np.diff(twist.stamps)
    usual = int(np.median(gaps)) if len(gaps) else 0
    before = np.flatnonzero(gaps > longest_step(twist.stamps))
    stamps, received = (
        np.insert(times, before + 1, times[before] + usual)
        for times in (twist.stamps, twist.stamps if twist.received is None else twist.received)
    )
    return stamps, received, np.insert(twist.values, before + 1, 0, axis=0)


def _product(a: list[float], b: list[float]) -> list[float]:
    (ax, ay, az, aw), (bx, by, bz, bw) = a, b
    return [
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    ]


def _near(position: list[float], facing: list[float], robot: list[float]) -> list[float]:
    """Return the pose, drawn back to within the largest tracking error of the robot's."""
    if (distance := math.dist(position, robot[:3])) > MAX_TRACKING_ERROR[0]:
        share = MAX_TRACKING_ERROR[0] / distance
        position = [r + share * (p - r) for p, r in zip(position, robot, strict=False)]
    cosine = sum(a * b for a, b in zip(facing, robot[3:], strict=True))
    if (half := math.acos(min(abs(cosine), 1))) > (most := MAX_TRACKING_ERROR[1] / 2):
        own = math.sin(most) / math.sin(half)
        other = math.copysign(math.sin(half - most) / math.sin(half), cosine)
        facing = [own * a + other * b for a, b in zip(facing, robot[3:], strict=True)]
    return position + facing
