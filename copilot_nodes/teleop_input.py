"""The teleop_input node: any device, as the operator's pose, gripper and deadman."""

import sys
from importlib import import_module

from std_msgs.msg import Bool

from copilot_nodes.devices import Device
from copilot_nodes.node import OK, WARN, Health, RigNode, run_node
from copilot_nodes.session import Session

RATE = 100


class TeleopInputNode(RigNode):
    """Polls a device at a steady rate."""

    def __init__(self) -> None:
        super().__init__("teleop_input")
        name = Session(device=self.setting("device", Session.device)).device
        self.watch("robot/pose", "robot/status")
        self._device: Device = import_module(f"copilot_nodes.devices.{name}").connect(self)
        self._engaged = False
        self.offer("operator/pose", "operator/gripper", "operator/engaged", "operator/status")
        self.every(1 / RATE, self._tick)
        self.every(0.2, lambda: self.send_status("operator/status", self.health()))

    def health(self) -> Health:
        """Return whether the device is well, and who holds it."""
        device = self._device
        text = device.trouble or ("engaged" if self._engaged else "released")
        return WARN if device.trouble else OK, text, {"operator": device.operator}

    def close(self) -> None:
        """Let go of the deadman."""
        self.send_message("operator/engaged", Bool(data=False))

    def _tick(self) -> None:
        reading = self._device.poll()
        self._engaged = reading is not None and reading.engaged
        if reading is None:
            return  # Silence, not a release: the operator must let go and press again themselves.
        stamp = self.now()
        if reading.gripper is not None:
            self.send("operator/gripper", stamp, reading.gripper)
        self.send("operator/pose", stamp, *reading.pose)
        self.send_message("operator/engaged", Bool(data=reading.engaged))


def main() -> int:
    """Run the node."""
    return run_node(TeleopInputNode)


if __name__ == "__main__":
    sys.exit(main())
