"""A device that is another program, publishing `input/pose`, `input/gripper`, `input/engaged`."""

import time

from copilot_nodes.devices import Reading
from copilot_nodes.devices.clutch import Clutch
from copilot_nodes.inbox import Inbox, Sample, as_pose, as_row
from copilot_nodes.node import RigNode


class TopicDevice:
    """Poses along the base's axes, from any origin, at 20 Hz or more."""

    operator, fine = "", False

    def __init__(self, node: RigNode) -> None:
        self._node, self._clutch = node, Clutch()
        self._pose, self._gripper, self._engaged = (
            Inbox(f"input/{name}", node.profile.timeouts.operator, time.monotonic)
            for name in ("pose", "gripper", "engaged")
        )
        self._lost, self.trouble = False, self._pose.trouble
        node.listen_for_samples("input/pose", lambda s: self._pose.offer(_unstamped_as_new(s)))
        node.listen_for_samples(
            "input/gripper", lambda s: self._gripper.offer(_unstamped_as_new(s))
        )
        node.listen("input/engaged", lambda message: self._engaged.offer(Sample([message.data])))

    def poll(self) -> Reading | None:
        """Return the clutched pose."""
        measured = self._node.sample("robot/pose")
        quiet = [inbox.trouble for inbox in (self._pose, self._engaged) if not inbox.fresh]
        if quiet or measured is None:
            self.trouble = quiet[0] if quiet else "robot/pose is silent"
            # One release stops the arm now, where silence would wait for the bridge's watchdog.
            first, self._lost = not self._lost, True
            return Reading(as_pose(measured), None, False) if first and measured else None
        engaged = bool(self._engaged.latest.values[0])
        if self._lost and engaged:
            self.trouble = "the input was lost: release the deadman and press it again"
            return None
        self._lost, self.trouble = False, ""
        pose = self._clutch.command(as_pose(self._pose.latest), as_pose(measured), engaged)
        gripper = as_row(self._gripper.latest) if self._gripper.latest.values else None
        return Reading(pose, gripper, engaged)


def _unstamped_as_new(sample: Sample) -> Sample:
    """Tools such as `ros2 topic pub` leave the stamp at zero."""
    return sample if sample.stamp else sample._replace(age=0.0)


def connect(node: RigNode) -> TopicDevice:
    """Return the device."""
    return TopicDevice(node)
