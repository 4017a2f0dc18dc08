"""Devices, behind one protocol.

`sim` and `topic` are modules here, and need no preset. Every other device is a preset of
`config/devices` over a module of `drivers`, and `controls` turns its reports into readings.
"""

from typing import NamedTuple, Protocol

from copilot_core.arrays import Array
from copilot_core.geometry import Pose


class Reading(NamedTuple):
    """What the operator asks for, as a batch of one."""

    pose: Pose  # while released, the measured pose: engaging then moves nothing
    gripper: Array | None  # (1, 1); None leaves the gripper as it is
    engaged: bool  # the deadman


class ArmView(NamedTuple):
    """What a device needs to know of the robot, as a batch of one."""

    tool: Pose
    gripper: float
    residual: Array  # (1, 6): the copilot's correction, as far as the bridge applies it
    following: bool  # whether commands move the arm, which they do not while it goes home
    homing: bool = False  # whether a press of the deadman leads it home


class Device(Protocol):
    """Something that an operator holds."""

    trouble: str  # what is wrong with it, in words; empty when it is well
    operator: str  # who holds it, if it knows
    fine: bool  # whether its motion is scaled down

    def poll(self) -> Reading | None:
        """Return the present reading without waiting, or None if there is none to trust."""
