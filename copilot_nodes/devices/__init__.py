"""Devices, behind one protocol. Each is a module here that has `connect(node)`."""

from typing import NamedTuple, Protocol

from copilot_core.arrays import Array
from copilot_core.geometry import Pose


class Reading(NamedTuple):
    """What the operator asks for, as a batch of one."""

    pose: Pose  # while released, the measured pose: engaging then moves nothing
    gripper: Array | None  # (1, 1); None leaves the gripper as it is
    engaged: bool  # the deadman


class Device(Protocol):
    """Something that an operator holds."""

    trouble: str  # why it gives no reading, in words; empty when it is well
    operator: str  # who holds it, if it knows

    def poll(self) -> Reading | None:
        """Return the present reading without waiting, or None if there is none to trust."""
