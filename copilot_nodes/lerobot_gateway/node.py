"""The lerobot_gateway node. The plug-in in `plugins/lerobot` starts it, and holds its pipe."""

import sys
import time
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState

from copilot_core.cameras import parse_cameras
from copilot_core.diffusion.features import Senses
from copilot_core.errors import UserError
from copilot_core.external.worker import receive, send
from copilot_core.inbox import as_row
from copilot_nodes.devices import ArmView
from copilot_nodes.lerobot_gateway.follower import Follower
from copilot_nodes.ros.node import OK, WARN, Health, RigNode, run_node
from copilot_nodes.teleop_input.arm_view import view_arm
from copilot_nodes.teleop_input.policy_inputs import GraphInputs

_COMMAND = "lerobot/command"
_RATE = 100  # Hz
_STALE = 1.0  # s


class LerobotGatewayNode(RigNode):
    """Answers each request, and acts as the session's `lerobot` device in between."""

    def __init__(self) -> None:
        super().__init__("lerobot_gateway")
        self._pipe = Connection(self.setting("descriptor", 0))
        cameras = parse_cameras(self.setting("cameras", ""))
        size = (self.setting("width", 320), self.setting("height", 240))
        self._images = GraphInputs(self, Senses(parts=False, force=False, image_size=size), cameras)
        self._follower = Follower(time.monotonic)
        self._command = JointState(name=["x", "y", "z", "qx", "qy", "qz", "qw", "gripper"])
        self.watch("robot/pose", "robot/gripper", "robot/wrench", "robot/status", "robot/command")
        self.watch("copilot/residual", "operator/status", "operator/gripper")
        self.offer(_COMMAND, kind=JointState)
        self.every(1 / _RATE, self._tick)

    def health(self) -> Health:
        """Return whether the actions are being followed."""
        trouble = self._follower.trouble
        return WARN if trouble else OK, trouble or "connected", {}

    def _arm(self) -> ArmView | None:
        tool = self.sample("robot/pose")
        fresh = tool and abs(tool.age) < _STALE
        return (
            view_arm(self.sample, self.status_of("robot/status"), self.profile) if fresh else None
        )

    def _tick(self) -> None:
        arm = self._arm()
        try:
            if self._pipe.poll():
                send(self._pipe, self._answer(receive(self._pipe), arm))
        except (EOFError, OSError):
            self.finished = True
        if arm:
            pose, grip = self._follower.step(arm)
            self._command.position = [*np.hstack(pose)[0].tolist(), grip]
            self.send_message(_COMMAND, self._command)

    def _answer(self, request: dict[str, Any], arm: ArmView | None) -> dict[str, Any]:
        try:
            if arm is None or self.status_of("operator/status").get("device") in (None, "sim"):
                raise UserError("no session is heard: start `teleop-copilot run --device lerobot`.")
            if not self.wanted(_COMMAND):
                raise UserError("the session has another device: give it --device lerobot.")
            if "pose" in request:
                self._follower.take_pose(request["pose"])
            elif "sticks" in request:
                self._follower.take_sticks(request["sticks"])
            else:
                return self._observation(arm, bool(request["wrench"]))
        except UserError as error:
            return {"error": str(error)}
        sent, grip = self.sample("robot/command"), self.sample("operator/gripper")
        target = as_row(sent) if sent else np.hstack(arm.tool)
        return {"action": np.append(target, grip.values if grip else arm.gripper)}

    def _observation(self, arm: ArmView, with_wrench: bool) -> dict[str, Any]:
        seen = {"state": np.append(np.hstack(arm.tool), arm.gripper)}
        if with_wrench:
            if (wrench := self.sample("robot/wrench")) is None or abs(wrench.age) > _STALE:
                raise UserError(
                    "robot/wrench is silent: check the sensor, or leave the wrench out."
                )
            seen["wrench"] = as_row(wrench)[0]
        images = self._images.images()
        return seen if images is None else seen | {"images": images[0]}


def main() -> int:
    """Run the node."""
    return run_node(LerobotGatewayNode)


if __name__ == "__main__":
    sys.exit(main())
