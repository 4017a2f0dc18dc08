"""Where the episodes of a long bag lie. All times are those of receipt, in ns."""

from itertools import pairwise

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import POLICY_RATE
from copilot_core.errors import UserError
from copilot_core.geometry import as_pose, displacement
from copilot_data.bags.resample import resample
from copilot_data.bags.streams import Contents, Stream
from copilot_data.curation.figures import runs, sizes
from copilot_data.mapping.map_file import MapFile, TopicMap, in_full
from copilot_data.mapping.topic_map import assign_roles

Piece = tuple[int, int]
_WINDOW = 8  # control steps over which a rest is judged, so that a tracker's noise is no motion
_LEVER = 0.1  # m at which a turn counts as a speed


def find_pieces(
    contents: Contents, topic_map: TopicMap, by: str | None, pause: float, still: float
) -> tuple[list[Piece], str]:
    """Return the pieces, and what parted them.

    Args:
        contents: The long bag's.
        topic_map: Its map.
        by: deadman, rest or gap. None takes the deadman if the bag has one, and else rests.
        pause: The seconds of that which part two episodes.
        still: The m/s under which the command is at rest.
    """
    full = in_full(topic_map)
    by_receipt = MapFile(full.sources, full.settings.model_copy(update={"stamps": "received"}))
    roles, _ = assign_roles(contents, by_receipt)
    command, engaged = roles["operator/pose"], roles.get("operator/engaged")
    by = by or ("deadman" if engaged else "rest")
    edges = [0, *(np.flatnonzero(np.diff(command.stamps) >= pause * 1e9) + 1), len(command.stamps)]
    pieces = [(command.stamps[a], command.stamps[b - 1]) for a, b in pairwise(edges)]
    if by == "rest":
        grip = roles.get("operator/gripper") or roles.get("robot/gripper")
        pieces = [p for piece in pieces for p in _moving(command, grip, piece, still)]
    elif by == "deadman":
        if engaged is None:
            raise UserError(
                f"{contents.bag.path} has no deadman: name a Bool topic as operator/engaged in "
                "--map, or give --by rest."
            )
        pieces = [p for piece in pieces for p in _pressed(engaged, piece)]
    merged: list[Piece] = []
    for first, last in pieces:
        joins = merged and first - merged[-1][1] < pause * 1e9
        merged.append((merged.pop()[0] if joins else int(first), int(last)))
    return merged, by


def pieces_at(contents: Contents, intervals: list[tuple[float, float | None]]) -> list[Piece]:
    """Return the pieces at those seconds from the bag's first message."""
    bag, pieces = contents.bag, list[Piece]()
    end = max((int(timing.received.max()) for timing in contents.timing.values()), default=0)
    for first, last in sorted(intervals, key=lambda interval: interval[0]):
        start = bag.start + round(first * 1e9)
        if start >= end:
            raise UserError(
                f"{bag.path} ends after {max(end - bag.start, 0) / 1e9:.1f} s, so nothing lies at "
                f"{first:g} s: give --at in seconds from its first message."
            )
        if pieces and start < pieces[-1][1]:
            raise UserError(f"two intervals of --at overlap at {first:g} s: change one.")
        pieces.append((start, end if last is None else min(bag.start + round(last * 1e9), end)))
    return pieces


def _stretches(times: Array, active: Array) -> list[Piece]:
    """Return the runs of `active`, whose each entry stands for the time up to the next."""
    return [(times[first], times[min(last, len(times) - 1)]) for first, last in runs(active)]


def _pressed(engaged: Stream, piece: Piece) -> list[Piece]:
    times = np.unique(np.clip([*piece, *engaged.stamps], *piece))
    return _stretches(times, resample(engaged, times)[:, 0] != 0)


def _moving(command: Stream, grip: Stream | None, piece: Piece, still: float) -> list[Piece]:
    times = np.append(np.arange(*piece, 10**9 // POLICY_RATE), piece[1])
    if len(times) <= _WINDOW:
        return [piece]
    poses = resample(command, times)
    moves = sizes(displacement(as_pose(poses[:-_WINDOW]), as_pose(poses[_WINDOW:])))
    moving = (moves * (1, _LEVER)).max(axis=1) > still * _WINDOW / POLICY_RATE
    if grip:
        opening = resample(grip, times)[:, 0]
        moving |= np.abs(opening[_WINDOW:] - opening[:-_WINDOW]) > 0.1 * np.abs(grip.values).max()
    return _stretches(times, np.convolve(moving, np.ones(_WINDOW)) > 0)
