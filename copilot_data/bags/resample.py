"""Streams of any rate, read at given times."""

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import turn, turn_between
from copilot_data.bags.streams import Stream

PAUSE = 0.25
"""Seconds between two messages beyond which the first is held, since nothing moved in between."""


def longest_step(stamps: Array) -> float:
    """Return the ns between two of a stream's messages beyond which it has paused."""
    return max(PAUSE * 1e9, 3 * np.median(np.diff(stamps)) if len(stamps) > 2 else 0)


def resample(stream: Stream, times: Array) -> Array:
    """Return the stream's values at `times` (ns).

    Poses, wrenches and joints are interpolated, rotations along the shortest arc. Twists and
    numbers, such as a gripper's command, are held. So is everything across a pause, and beyond the
    stream's ends.
    """
    last = len(stream.stamps) - 1
    before = np.clip(np.searchsorted(stream.stamps, times, side="right") - 1, 0, last)
    after = np.minimum(before + 1, last)
    start, end = stream.values[before], stream.values[after]
    if stream.kind in ("number", "twist"):
        return start
    gap = stream.stamps[after] - stream.stamps[before]
    share = np.clip((times - stream.stamps[before]) / np.maximum(gap, 1), 0, 1)
    share = np.where(gap > longest_step(stream.stamps), 0.0, share)[:, None]
    values = start + share * (end - start)
    if stream.kind == "pose":
        values[:, 3:] = turn(start[:, 3:], share * turn_between(start[:, 3:], end[:, 3:]))
    return values
