"""Grippers from 0, shut, to 1, open, whatever they read themselves."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_data.bags.resample import resample
from copilot_data.bags.streams import Stream

_WIDEST = 0.15  # m. A joint that reads more is no finger's travel in metres.
_HALF_TURN = 3.2  # rad
_COUNTS = (200, 255)  # where a Robotiq's register stands when it is shut
_MOVED = 0.05  # of the range
_ANSWER = 1.5  # s in which the fingers answer a command
_STEADY = 0.25  # s between the messages of a stream that is not only sent on change
_LATE = (0.5, 2.0)  # s after the start at which one that is, and a steady one, have come late


class Travel(NamedTuple):
    """What a gripper reads in one bag."""

    first: float
    least: float
    most: float

    @classmethod
    def of(cls, values: Array, on_change: bool = False) -> "Travel":
        """Before a command that is sent on change, it stood at the other end."""
        first, least, most = float(values[0, 0]), float(values.min()), float(values.max())
        if on_change and most == 0:
            most = 1.0
        return cls(least + most - first if on_change else first, least, most)


def is_share(travels: list[Travel], certainly: bool = False) -> bool:
    """Return whether a gripper on our own topic runs from 0 to 1, as it should, and not in metres.

    Fingers that hold a part throughout read little on any scale, so that is no certain sign.
    """
    least, most = min(t.least for t in travels), max(t.most for t in travels)
    if least < -_MOVED or most > 1 + _MOVED:
        return False
    return most > _WIDEST or (not certainly and least >= most / 2)


def guess_open(travels: list[Travel], joint: bool) -> tuple[float, str]:
    """Return what a gripper reads when open if it reads 0 when shut, and any reason to doubt that.

    Args:
        travels: Its travel in each bag.
        joint: Whether it comes as a joint's position.
    """
    least, most = min(t.least for t in travels), max(t.most for t in travels)
    span = f"runs from {least:.3g} to {most:.3g}"
    if least < -_MOVED * abs(most):
        return most, f"{span}, so 0 is not where it is shut"
    whole = abs(most - 1) <= _MOVED
    if most - least <= 2 * _MOVED * most and not whole:
        return most, f"stays at {most:.3g} throughout, which shows neither of its ends"
    # Episodes start open, or on a part. Fingers that start at zero read zero when open.
    moved = [t for t in travels if t.most - t.least > _MOVED * most]
    if 2 * sum(t.first < 0.03 * most for t in moved) > len(moved):
        return most, f"{span} and starts at the low end, as one does that reads 0 when open"
    if joint and _WIDEST < most < _HALF_TURN and not whole:
        return most, f"{span}, as an angle does, which may grow either way"
    if _COUNTS[0] <= most <= _COUNTS[1]:
        return most, f"{span}, as a count does that grows as it shuts"
    return 1.0 if 0.5 <= most <= 1 + _MOVED else most, ""


def scaled(stream: Stream, closed: float, opened: float) -> Stream:
    """Return the stream from 0 to 1."""
    return replace(stream, values=np.clip((stream.values - closed) / (opened - closed), 0, 1) + 0.0)


def opposed(command: Stream, measured: Stream) -> bool:
    """Return whether the fingers open when they are told to shut."""
    after = measured.stamps >= command.stamps[0]
    asked, done = resample(command, measured.stamps[after])[:, 0], measured.values[after, 0]
    # Once the fingers have had time to answer, that is.
    changes = command.stamps[1:][np.abs(np.diff(command.values[:, 0])) > 0.25]
    latest = np.searchsorted(changes, measured.stamps[after], "right")
    settled = measured.stamps[after] - np.append(0, changes)[latest] > 0.7e9
    if settled.sum() < 3 or min(np.ptp(asked[settled]), np.ptp(done[settled])) < 0.25:
        return False
    return bool(np.corrcoef(asked[settled], done[settled])[0, 1] < -0.7)


def sent_on_change(stream: Stream) -> bool:
    """Return whether a stream only ever goes from one of two values to the other."""
    values = stream.values[:, 0]
    return len(np.unique(values)) <= 2 and bool(np.diff(values).all())


def comes_late(stream: Stream, start: int) -> bool:
    """Return whether the first message cannot speak for the time since `start`."""
    steady = len(stream.stamps) > 2 and np.median(np.diff(stream.stamps)) < _STEADY * 1e9
    return bool(stream.stamps[0] - start > _LATE[bool(steady)] * 1e9)


def before_first(command: Stream, measured: Stream | None) -> float | None:
    """Return the command that stood before the first one recorded, if the bag shows it."""
    first, at = float(command.values[0, 0]), command.stamps[0]
    if measured is not None and measured.stamps[0] < at:
        others = command.stamps[np.abs(command.values[:, 0] - first) > _MOVED]
        until = min([at + round(_ANSWER * 1e9), *others[:1]])
        was, then = resample(measured, np.array([(measured.stamps[0] + at) // 2, until]))[:, 0]
        if abs(then - was) > _MOVED:
            two_valued = len(np.unique(command.values)) <= 2
            return float(then < was) if two_valued else float(was)
        if measured.stamps[-1] >= until:
            return first
    # An "open" may be sent to make sure. A "close" that is never repeated is a change.
    if sent_on_change(command) and first < 0.5 and first == command.values.min():
        return float(command.values[1, 0]) if len(command.stamps) > 1 else 1.0
    return None


def begun_with(stream: Stream, start: int, value: float) -> Stream:
    """Return a stream of numbers with one more message, at `start`."""
    stamps, values = np.append(start, stream.stamps), np.vstack([[value], stream.values])
    return replace(stream, stamps=stamps, values=values, received=None)
