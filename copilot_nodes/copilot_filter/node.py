"""The copilot_filter node: the lab's command in, and the same type of message out."""

import re
import sys
import time
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, TwistStamped, WrenchStamped
from sensor_msgs.msg import JointState

from copilot_core.bundle import ALWAYS_ON, Copilot
from copilot_core.corrector import Corrector
from copilot_core.errors import UserError
from copilot_core.inbox import Sample, flaw
from copilot_core.robot import with_gains
from copilot_core.task_file import load_task
from copilot_nodes.copilot_filter.filters import Filter, State
from copilot_nodes.ros.messages import fill, to_sample
from copilot_nodes.ros.node import OK, WARN, Health, RigNode, run_node
from copilot_nodes.session.filtering import FILTER, SETTINGS, STATE_TOPICS

_KINDS = {"pose": PoseStamped, "twist": TwistStamped}
_STATE = (PoseStamped, WrenchStamped, JointState, PoseStamped, PoseStamped)
_CHOICES = {"type": tuple(_KINDS), "wrench_axes": ("base", "tool"), "wrench_sign": (1, -1)}
_OURS = re.compile(r"(?:robot|scene)/(\w+)")  # how the assistant names a topic
_SILENT = 1.0  # s


class CopilotFilterNode(RigNode):
    """Connects a `Filter` to the graph. It publishes only in answer to a command."""

    def __init__(self) -> None:
        super().__init__(FILTER, task="")
        given = {
            name: self.get_parameter(name).value
            if self.has_parameter(name)
            else self.setting(name, default)
            for name, (default, _) in SETTINGS.items()
        }
        for name, choices in _CHOICES.items():
            if given[name] not in choices:
                raise UserError(f"{name} is {given[name]}: give {choices[0]} or {choices[1]}.")
        if not 0 <= given["gain"] <= 1:
            raise UserError(f"the gain is {given['gain']}: give a number from 0 to 1.")
        robot = with_gains(self.profile, given["stiffness"] or None, given["damping"] or None)
        copilot = Copilot(given["copilot"])
        if not copilot.uses_engagement_rules:
            raise UserError(f"{given['copilot']} {ALWAYS_ON} Give one made by `train`.")
        task = load_task(given["task"]) if given["task"] else copilot.manifest.task
        for warning in copilot.untrained_parts(task) + copilot.untrained_gains(robot.measured):
            self.get_logger().warning(warning)
        self._corrector = Corrector(copilot.working_on(task, robot), robot, given["gain"])
        corrects = Filter(self._corrector, robot, given["wrench_sign"], given["wrench_axes"])
        self._correct = corrects.pose if given["type"] == "pose" else corrects.twist

        if self.resolve_topic_name("command") == self.resolve_topic_name("corrected"):
            raise UserError("command and corrected are one topic: give the device another one.")
        self._heard: dict[str, tuple[Any, float]] = {}
        self._rejected, self._commanded_at = "", -_SILENT
        self.offer("corrected", kind=_KINDS[given["type"]])
        self.offer("~/status", kind=DiagnosticStatus)
        self.listen("command", self._on_command, kind=_KINDS[given["type"]])
        for topic, kind in zip(STATE_TOPICS, _STATE, strict=True):
            self.listen(topic, partial(self._hear, topic), kind=kind)
        self.every(0.2, lambda: self.send_status("~/status", self.health()))

    def health(self) -> Health:
        """Return what the last policy step said, with the topics under the lab's own names."""
        reason, healthy, values = self._corrector.report
        if self._rejected:
            return WARN, f"a command was dropped, since {self._rejected}", {}
        if time.monotonic() - self._commanded_at > _SILENT:
            return OK, f"waiting for a command on {self.resolve_topic_name('command')}", {}
        reason = _OURS.sub(lambda ours: self.resolve_topic_name(ours[1]), reason)
        return OK if healthy else WARN, reason, {k: v for k, v in values.items() if "gain" in k}

    def _hear(self, topic: str, message: Any) -> None:
        self._heard[topic] = (message, time.monotonic())

    def _latest(self, topic: str) -> Sample | None:
        if topic not in self._heard:
            return None
        message, heard_at = self._heard[topic]
        sample = to_sample(message, self.now())
        return sample if sample.stamp else sample._replace(age=time.monotonic() - heard_at)

    def _on_command(self, message: Any) -> None:
        command = to_sample(message, self.now())
        self._rejected, self._commanded_at = flaw(command, ""), time.monotonic()
        if not self._rejected:
            state = State(*map(self._latest, STATE_TOPICS))
            values = self._correct(command, state, self._commanded_at)
            fill(message, values, command.stamp, command.frame)
            self.send_message("corrected", message)


def main() -> int:
    """Run the node."""
    return run_node(CopilotFilterNode)


if __name__ == "__main__":
    sys.exit(main())
