"""A device that is another program, publishing `input/pose`, `input/gripper`, `input/engaged`."""

import time

import numpy as np

from copilot_core.command import CLOSED_BELOW, OPEN_ABOVE
from copilot_core.inbox import Inbox, Sample, sample_pose
from copilot_nodes.devices import Reading
from copilot_nodes.devices.seat import to_base
from copilot_nodes.devices.source import Host
from copilot_nodes.jumps import JumpDetector
from copilot_nodes.ros.node import RigNode
from copilot_nodes.teleop_input.clutch import Clutch
from copilot_nodes.teleop_input.controls import CONSOLE, PRESS_AGAIN
from copilot_nodes.teleop_input.panel import Panel

_FINE = 0.2


class TopicDevice:
    """Poses along the operator's axes, by default the base's, from any origin, at 20 Hz or more."""

    operator, fine = "", False

    def __init__(self, node: RigNode, host: Host, seat: float) -> None:
        self._node, self._host, self._clutch = node, host, Clutch()
        self._pose, self._gripper, self._engaged = (
            Inbox(f"input/{name}", node.profile.timeouts.operator, time.monotonic)
            for name in ("pose", "gripper", "engaged")
        )
        self._lost, self.trouble = False, self._pose.trouble
        self._keys, self._turn = Panel(CONSOLE.connect(host), CONSOLE.buttons), to_base(seat)
        self._sent: float | None = None  # the program's last word on the gripper
        self._grip: float | None = None
        self._rival = ""
        self._jumps, self._jumped = JumpDetector(node.profile), ""
        node.watch_for_rivals(self._take_rival, "input/pose", "input/engaged")
        node.listen_for_samples("input/pose", self._take_pose)
        node.listen_for_samples(
            "input/gripper", lambda s: self._gripper.offer(_unstamped_as_new(s))
        )
        node.listen("input/engaged", lambda message: self._engaged.offer(Sample([message.data])))

    def poll(self) -> Reading | None:
        """Return the clutched pose."""
        self._read_keys()
        measured = self._node.sample("robot/pose")
        quiet = [inbox.trouble for inbox in (self._pose, self._engaged) if not inbox.fresh]
        engaged = self._engaged.fresh and bool(self._engaged.latest.values[0])
        self._jumped = self._jumped if engaged else ""
        if (trouble := self._rival or next(iter(quiet), self._jumped)) or measured is None:
            self.trouble = trouble or "robot/pose is silent"
            # One release stops the arm now, where silence would wait for the bridge's watchdog.
            first, self._lost, self._clutch = not self._lost, True, Clutch()
            return Reading(sample_pose(measured), None, False) if first and measured else None
        if self._lost and engaged:
            self.trouble = f"the input was lost: {PRESS_AGAIN}"
            return None
        self._lost, self.trouble = False, ""
        gain = self._turn * (_FINE if self.fine else 1.0)
        pose = self._clutch.command(
            sample_pose(self._pose.latest), sample_pose(measured), engaged, gain
        )
        return Reading(pose, None if self._grip is None else np.array([[self._grip]]), engaged)

    def _take_rival(self, rival: str) -> None:
        self._rival = rival and f"{rival}: stop that"

    def _take_pose(self, sample: Sample) -> None:
        if self._pose.offer(sample := _unstamped_as_new(sample)):
            jump = self._jumps.check(
                sample_pose(sample), time.monotonic() - sample.age, sample.frame
            )
            if jump and self._clutch.tied:
                self._jumped = self._jumped or f"input/pose {jump}: {PRESS_AGAIN}"
            self._host.wake()

    def _read_keys(self) -> None:
        """The console's key works the gripper until the program asks for something new."""
        self._keys.update()
        self.fine = "fine" in self._keys.held
        if (values := self._gripper.latest.values) and values[0] != self._sent:
            self._grip = self._sent = float(values[0])
        if "gripper" in self._keys.pressed and (fingers := self._node.sample("robot/gripper")):
            grip = float(fingers.values[0] > OPEN_ABOVE) if self._grip is None else self._grip
            self._grip = float(grip < CLOSED_BELOW)


def _unstamped_as_new(sample: Sample) -> Sample:
    """Tools such as `ros2 topic pub` leave the stamp at zero."""
    return sample if sample.stamp else sample._replace(age=0.0)
