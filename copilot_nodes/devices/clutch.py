"""A tracked pose as a command: only its motion while engaged counts."""

from copilot_core.geometry import Pose, displace, displacement


class Clutch:
    """Ties the device's pose to the robot's at each press of the deadman."""

    def __init__(self) -> None:
        self._tied: tuple[Pose, Pose] | None = None

    def command(self, device: Pose, measured: Pose, engaged: bool) -> Pose:
        """Return the command. The bridge starts each press with no correction, so none counts."""
        if not engaged:
            self._tied = None
            return measured
        self._tied = self._tied or (device, measured)
        device_then, robot_then = self._tied
        return displace(robot_then, displacement(device_then, device))
