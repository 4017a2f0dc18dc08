"""The copilot node: the operator's command in, the corrected target out."""

import sys
import time
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.parameter import Parameter
from std_srvs.srv import SetBool

from copilot_core.assistant import Assistant
from copilot_core.bundle import ALWAYS_ON, Copilot
from copilot_core.command import POLICY_RATE
from copilot_core.errors import UserError
from copilot_core.geometry import from_rotvec
from copilot_core.inbox import Inbox, Sample, sample_pose
from copilot_core.one_robot import displace
from copilot_core.topics import OPENING, POLICY_INPUTS
from copilot_nodes.copilot.fading import Fader
from copilot_nodes.ros.messages import status_values
from copilot_nodes.ros.node import OK, WARN, Health, RigNode, run_node

_GAINS = "a number from 0 to 1"


def _is_gain(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value <= 1  # NaN fails too.


def _identity(copilot: Copilot) -> dict[str, str]:
    about = {"policy": copilot.manifest.policy_sha256, "name": copilot.folder.resolve().name}
    return about | {"part_poses": "used" if copilot.spec.uses_poses else "unused"}


class CopilotNode(RigNode):
    """Connects an `Assistant` to the graph."""

    def __init__(self) -> None:
        super().__init__("copilot")
        copilot = self._offered = self._load(self.setting("copilot", self.task.name, fixed=False))
        # Typed dynamically, since `ros2 param set` sends 0 and 1 as integers.
        about = ParameterDescriptor(description=_GAINS, dynamic_typing=True)
        gain = self.declare_parameter("gain", 1.0, about).value
        if not _is_gain(gain):
            raise UserError(f"the gain is {gain}: give {_GAINS}.")
        self._fader = Fader() if self.setting("fade", False) else None
        self.add_on_set_parameters_callback(self._check_parameters)
        self.add_post_set_parameters_callback(self._take_parameters)

        profile = self.profile
        self._assistant = Assistant(copilot, profile, time.monotonic, float(gain))
        self._commands = Inbox(
            "operator/pose", profile.timeouts.operator, time.monotonic, profile.base_frame
        )
        self._identity = _identity(copilot)
        self._health: Health = (OK, "starting", {})

        self.offer("target/pose", "target/gripper", "copilot/residual", "copilot/status")
        self.watch("robot/status", *(topic for topic in POLICY_INPUTS if topic != "operator/pose"))
        self.watch(OPENING)
        self.listen_for_samples("operator/pose", self._servo)
        self.create_service(SetBool, "copilot/enable", self._enable)
        self.serve("copilot/fade", self._resume_fading)
        if fader := self._fader:
            self.listen("recorder/status", lambda message: fader.hear(status_values(message)))
        self.every(1 / POLICY_RATE, self._step_if_idle)

    def health(self) -> Health:
        """Return what the last policy step said."""
        level, reason, values = self._health
        return level, reason, {k: v for k, v in values.items() if k.endswith("gain")}

    def _load(self, name: str) -> Copilot:
        copilot = Copilot(name).working_on(self.task, self.profile)
        for warning in copilot.untrained_gains(self.profile.measured):
            self.get_logger().warning(warning)
        for warning in copilot.untrained_parts(self.task):
            self.get_logger().warning(warning)
        if not copilot.uses_engagement_rules:
            self.get_logger().warning(f"{name} {ALWAYS_ON}")
        return copilot

    def _following(self) -> bool:
        return self.status_of("robot/status").get("mode") == "following"

    def _servo(self, sample: Sample) -> None:
        if not self._commands.offer(sample):
            return
        residual, command = self._assistant.residual(), sample_pose(sample)
        # A target keeps its command's stamp: that is how the bridge pairs them.
        self.send("target/pose", sample.stamp, *displace(command, residual))
        self.send("copilot/residual", sample.stamp, residual[:, :3], from_rotvec(residual[:, 3:]))
        if gripper := self.newest_raw("operator/gripper"):
            self.send_message("target/gripper", gripper)
        # Just after a command is when a policy step delays nothing.
        if self._assistant.overdue() >= 0:
            self._step()

    def _step_if_idle(self) -> None:
        if self._assistant.overdue() > 0.5 / POLICY_RATE:
            self._step()

    def _read(self, topic: str) -> Sample | None:
        if topic != "operator/pose":
            return self.sample(topic)
        command = self._commands.latest
        return command._replace(age=(self.now() - command.stamp) / 1e9) if command.values else None

    def _step(self) -> None:
        following = self._following()
        if self._fader:
            self._assistant.gain = self._fader.step(self._assistant.gain)
        reason, healthy, values = self._assistant.step(self._read, following)
        if self._fader:
            values |= self._fader.values()
        level = OK if healthy or not following else WARN
        self._health = (level, reason, values | self._identity)
        self.send_status("copilot/status", self._health)

    def _enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._assistant.enabled = request.data
        response.success, response.message = True, "on" if request.data else "off"
        return response

    def _resume_fading(self) -> tuple[bool, str]:
        if not self._fader:
            return False, "this session has no gain schedule: start it with --fade"
        self._fader.by_hand = False
        return True, "the schedule sets the gain again"

    def _check_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            for parameter in parameters:
                if parameter.name == "gain" and not _is_gain(parameter.value):
                    raise UserError(f"give {_GAINS}")
                if parameter.name == "copilot":
                    if self._following():
                        raise UserError("another copilot can be loaded only while the arm holds")
                    self._offered = self._load(str(parameter.value))
        except UserError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _take_parameters(self, parameters: list[Parameter]) -> None:
        if any(parameter.name == "copilot" for parameter in parameters):
            self._assistant.take(self._offered)
            self._identity = _identity(self._offered)
        if any(parameter.name == "gain" for parameter in parameters):
            self._assistant.gain = float(self.get_parameter("gain").value)
            if self._fader:
                self._fader.by_hand = True


def main() -> int:
    """Run the node."""
    return run_node(CopilotNode)


if __name__ == "__main__":
    sys.exit(main())
