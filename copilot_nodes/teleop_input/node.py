"""The teleop_input node: any device, as the operator's pose, gripper and deadman."""

import faulthandler
import sys
import time
from contextlib import ExitStack

import numpy as np
from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import Joy
from std_msgs.msg import Bool, String
from std_srvs.srv import Trigger

from copilot_core.cameras import parse_cameras
from copilot_core.inbox import as_row, flaw
from copilot_core.policies import cameras_among, open_policy
from copilot_nodes.devices import ArmView, Device
from copilot_nodes.devices.host import RosHost
from copilot_nodes.devices.preset import Feedback, load_device
from copilot_nodes.devices.seat import parse_seat
from copilot_nodes.ros.messages import fill
from copilot_nodes.ros.node import OK, WARN, Health, RigNode, run_node
from copilot_nodes.session import Session
from copilot_nodes.teleop_input.arm_view import view_arm
from copilot_nodes.teleop_input.autopilot import Autopilot, Look
from copilot_nodes.teleop_input.controls import Controls
from copilot_nodes.teleop_input.feedback import felt, rumble
from copilot_nodes.teleop_input.pacing import Pace
from copilot_nodes.teleop_input.topic_device import TopicDevice

RATE = 100
"""Commands per second at the least. A device that reports faster is passed on faster."""


class TeleopInputNode(RigNode):
    """Passes on each report as it comes, and keeps up a steady rate in between."""

    def __init__(self) -> None:
        super().__init__("teleop_input")
        self._name = Session(device=self.setting("device", Session.device)).device
        self._seat = parse_seat(self.setting("seat", Session.seat))
        self.watch("robot/pose", "robot/status")
        self._pace, self._engaged, self._shaking = Pace(time.monotonic), False, False
        self._status: tuple[bytes | None, dict[str, str]] = (None, {})
        self._told: tuple[bool, ...] = ()
        self._joy, self._wrench = Joy(), WrenchStamped()
        self._host = RosHost(self, self.profile.timeouts.operator, self._wake)
        self._controls: Controls | None = None
        self._feedback, self._stopping = Feedback(), False
        if self._name != "sim":
            self.watch("robot/gripper", "robot/wrench", "copilot/residual")
            self.offer("operator/feedback")
        self._resources = ExitStack()
        self._autopilot = self._with_policy(name) if (name := self.setting("policy", "")) else None
        self._device: Device = self._autopilot or self._connect(self.look)
        self.offer("operator/pose", "operator/gripper", "operator/engaged", "operator/status")
        self.every(1 / RATE, self._beat)
        self.every(0.2, self._tell)

    def health(self) -> Health:
        """Return whether the device is well, and who holds it."""
        device = self._device
        text = device.trouble or ("engaged" if self._engaged else "released")
        values = {
            "operator": device.operator,
            "device": self._name,
            "fine": str(device.fine).lower(),
            "seat": f"{self._seat:g}",
        }
        if self._autopilot:
            values["driver"] = "policy" if self._autopilot.driving else "operator"
            text = "the policy drives" if self._autopilot.driving and not device.trouble else text
        return WARN if device.trouble else OK, text, values

    def close(self) -> None:
        """Let go of the deadman, and leave no force or rumble behind."""
        self.send_message("operator/engaged", Bool(data=False))
        self._engaged = False
        self._push_back()
        if self._controls:
            self._shake()
            self._controls.close()
        self._resources.close()

    def look(self) -> ArmView | None:
        """Return the robot as a device needs to know it, once it has been heard."""
        if (raw := self.newest_raw("robot/status")) is not self._status[0]:
            self._status = (raw, self.status_of("robot/status"))
        return view_arm(self.sample, self._status[1], self.profile)

    def _connect(self, look: Look) -> Device:
        if self._name == "sim":
            from copilot_nodes.teleop_input.sim_device import SimulatedDevice  # Slow to import.

            return SimulatedDevice(self)
        if self._name == "topic":
            return TopicDevice(self, self._host, self._seat)
        preset = load_device(self._name)
        self._feedback, self._stop = preset.feedback, self.create_client(Trigger, "robot/stop")
        self.offer("operator/joy")
        self.offer("operator/action", depth=10)
        self._controls = Controls(preset, self._host, self.profile, self._seat, look, self._act)
        self.every(0.1, self._shake)
        self.every(0.1, self._ask_to_stop)
        return self._controls

    def _with_policy(self, name: str) -> Autopilot:
        from copilot_nodes.teleop_input.policy_inputs import GraphInputs  # Slow to import.

        Session(device=self._name, policy=name)  # which refuses a simulated operator
        faulthandler.cancel_dump_traceback_later()  # A large policy may take minutes to load.
        opened = open_policy(name, self.setting("policy_python", ""), self.task)
        policy = self._resources.enter_context(opened)
        cameras = cameras_among(policy.senses, parse_cameras(self.setting("cameras", "")))
        senses, seed = GraphInputs(self, policy.senses, cameras), self.setting("seed", 0)
        return Autopilot(policy, self._connect, self.look, senses, time.monotonic, seed)

    def _state(self) -> tuple[bool, ...]:
        """Return what `operator/status` must tell as soon as it changes."""
        return self._engaged, self._device.fine, bool(self._autopilot and self._autopilot.driving)

    def _wake(self) -> None:
        if (executor := self.executor) and self._pace.news():
            executor.create_task(self._tick_for_news)  # Unlike a guard, it suits every executor.

    def _tick_for_news(self) -> None:
        self._pace.answered()
        self._tick()

    def _beat(self) -> None:
        if self._pace.beat():
            self._tick()

    def _tick(self) -> None:
        reading = self._device.poll()
        self._engaged = reading is not None and reading.engaged
        # With no reading, silence: the operator must let go and press again themselves.
        if reading is not None:
            stamp = self.now()
            # A release goes first, or the command's return to the fingertips would be a jump.
            if not reading.engaged:
                self.send_message("operator/engaged", Bool(data=False))
            self.send("operator/pose", stamp, *reading.pose)
            if reading.engaged:
                self.send_message("operator/engaged", Bool(data=True))
            if reading.gripper is not None:
                self.send("operator/gripper", stamp, reading.gripper)
            self._send_joy(stamp)
        self._push_back()
        if self._state() != self._told:
            self._tell()

    def _tell(self) -> None:
        self._told = self._state()
        self.send_status("operator/status", self.health())

    def _send_joy(self, stamp: int) -> None:
        if (
            self._controls
            and (report := self._controls.main.report)
            and self.wanted("operator/joy")
        ):
            joy = self._joy
            joy.header.stamp.sec, joy.header.stamp.nanosec = divmod(stamp, 10**9)
            joy.axes, joy.buttons = list(map(float, report.axes)), list(report.buttons)
            self.send_message("operator/joy", joy)

    def _act(self, word: str) -> None:
        if word == "stop":  # It must work without a console.
            self._stopping = True
            self._ask_to_stop()
        self.send_message("operator/action", String(data=word))

    def _ask_to_stop(self) -> None:
        """A request to a service that has not been discovered yet would be lost."""
        if self._stopping and self._stop.service_is_ready():
            self._stop.call_async(Trigger.Request())
            self._stopping = False

    def _force(self) -> np.ndarray:
        """Return the wrench on the tool; none unless a hand is known to be on the device."""
        wrench = self.sample("robot/wrench") if self._engaged else None
        if wrench is None or wrench.age > self.profile.timeouts.robot or flaw(wrench, ""):
            return np.zeros((1, 6))
        return as_row(wrench)

    def _push_back(self) -> None:
        if self._name != "sim" and self.wanted("operator/feedback"):
            values = felt(self._force(), self._feedback, self._seat)[0].tolist()
            fill(self._wrench, values, self.now(), "operator")
            self.send_message("operator/feedback", self._wrench)

    def _shake(self) -> None:
        strength = rumble(self._force(), self._feedback)
        if self._controls and (strength or self._shaking):
            self._controls.main.source.rumble(strength)
        self._shaking = bool(strength)


def main() -> int:
    """Run the node."""
    return run_node(TeleopInputNode)


if __name__ == "__main__":
    sys.exit(main())
