"""A tracked pose as a command: only its motion while engaged counts."""

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import Pose, displace, displacement

_ONE_TO_ONE = np.eye(6)


class Clutch:
    """Ties the device's pose to the robot's at each press of the deadman."""

    def __init__(self) -> None:
        self._last: tuple[Pose, Pose] | None = None

    @property
    def tied(self) -> bool:
        """Whether the device's next motion will move the command."""
        return self._last is not None

    def command(
        self, device: Pose, measured: Pose, engaged: bool, gain: Array = _ONE_TO_ONE
    ) -> Pose:
        """Return the command. The bridge starts each press with no correction, so none counts.

        `gain` is the (6, 6) matrix from the hand's motion to the arm's. It acts on each step, so
        that changing it moves nothing.
        """
        if not engaged:
            self._last = None
            return measured
        device_then, command = self._last or (device, measured)
        self._last = (device, displace(command, displacement(device_then, device) @ gain))
        return self._last[1]
