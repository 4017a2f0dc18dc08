"""The gripper's lag and speed, from how its fingers followed each command to close or open."""

from typing import Any

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import CLOSED_BELOW
from copilot_core.robot.dynamics import LONGEST_LAG
from copilot_data.episodes.motion import RATE, Motion
from sim_training.world.scene import STROKE

_LONGEST = 4 * RATE  # steps after a command that are looked at
_LEAST_TRAVEL = 0.1  # of the whole stroke
_PARTWAY, _STEADY = (0.15, 0.85), RATE  # a command, and the steps for which it must stay


def fit_gripper(motions: list[Motion]) -> tuple[dict[str, Any], list[str]]:
    """Return the gripper's keys of `Dynamics`, or none and a sentence that says why."""
    pairs = [
        (m.gripper, m.opening) for m in motions if not (m.gripper is None or m.opening is None)
    ]
    lines = [line for command, opening in pairs for line in _strokes(command, opening)]
    if not lines:
        return {}, [
            "the gripper is the profile's, not measured: that takes operator/gripper and "
            "robot/gripper through a whole closing or opening"
        ]
    lag, speed = np.median(lines, axis=0).tolist()
    return {
        "gripper_lag": min(max(lag, 0.0), LONGEST_LAG),
        "gripper_speed": min(max(speed * STROKE, 0.005), 0.5),
        "binary_gripper": not any(_stops_partway(*pair) for pair in pairs),
    }, []


def _strokes(command: Array, opening: Array) -> list[tuple[float, float]]:
    """Return when each stroke began after its command, and its speed in strokes per second.

    Both come from a line through the middle of the stroke, so a part between the fingers, which
    only ends it early, changes neither.
    """
    changes = np.flatnonzero(np.diff(command < CLOSED_BELOW)) + 1
    lines = []
    for first, following in zip(changes, [*changes[1:], len(command)], strict=False):
        towards = -1 if command[first] < CLOSED_BELOW else 1
        travel = towards * (opening[first : min(following, first + _LONGEST)] - opening[first])
        if travel.max() < _LEAST_TRAVEL:
            continue
        begins, ends = (int(np.argmax(travel >= share * travel.max())) for share in (0.15, 0.85))
        steps = np.arange(max(min(begins, ends - 1), 0), ends + 1)
        speed, offset = np.polyfit(steps / RATE, travel[steps], 1)
        if speed > 0:
            lines.append((-offset / speed, speed))
    return lines


def _stops_partway(command: Array, opening: Array) -> bool:
    """Return whether the fingers ever rested where a command between open and shut put them."""
    there = (command > _PARTWAY[0]) & (command < _PARTWAY[1]) & (abs(opening - command) < 0.05)
    return bool(np.convolve(there, np.ones(_STEADY)).max() >= _STEADY)
