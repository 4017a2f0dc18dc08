"""The replay node: a recording as the operator's command, under a device's deadman."""

import sys
import time
from pathlib import Path

from std_msgs.msg import Bool

from copilot_core.errors import UserError
from copilot_core.inbox import as_row, flaw, sample_pose
from copilot_core.robot import require_person
from copilot_nodes.replay.player import Player, Trajectory
from copilot_nodes.replay.session import DEADMAN
from copilot_nodes.ros.node import OK, Health, RigNode, run_node

_RATE = 100  # Hz, when nobody attends
_PRESS_EVERY = 0.5  # s


class ReplayNode(RigNode):
    """Sends one command for each beat of the deadman, so a silent device silences it too."""

    def __init__(self) -> None:
        super().__init__("replay")
        device = self.setting("device", "sim")
        require_person(self.profile, device)
        take = Trajectory.load(Path(self.setting("take", "")))
        self._player = Player(take, self.profile, time.monotonic, self.setting("speed", 1.0))
        self._doing = ""
        self.watch("robot/pose", "robot/gripper", "robot/status", "sim/status")
        self.offer("operator/pose", "operator/gripper", "operator/engaged")
        if device == "sim":
            self.offer("operator/status")
            self.every(0.2, lambda: self.send_status("operator/status", self.health()))
            self.every(1 / _RATE, self._press)
        else:
            self.listen(DEADMAN, lambda message: self._tick(message.data), kind=Bool)
        self._device = device

    def health(self) -> Health:
        """Return what it is doing, and how far it has come."""
        values = {"device": self._device, "seconds": f"{self._player.seconds:.1f}"}
        return OK, self._doing, values

    def close(self) -> None:
        """Let go of the deadman."""
        self.send_message("operator/engaged", Bool(data=False))

    def _press(self) -> None:
        following = self.status_of("robot/status").get("mode") == "following"
        self._tick(following or time.monotonic() % _PRESS_EVERY > _PRESS_EVERY / 5)

    def _tick(self, pressed: bool) -> None:
        tool, fingers = self.sample("robot/pose"), self.sample("robot/gripper")
        if not (tool and fingers) or tool.age > self.profile.timeouts.robot or flaw(tool, ""):
            return
        player, bridge = self._player, self.status_of("robot/status")
        following = pressed and bridge.get("mode") == "following" and not bridge.get("homing")
        pose, gripper = player.command(sample_pose(tool), fingers.values[0], following)
        stamp = self.now()
        self.send("operator/pose", stamp, *pose)
        self.send_message("operator/engaged", Bool(data=pressed and not player.finished))
        if gripper is not None:
            self.send("operator/gripper", stamp, as_row(fingers._replace(values=[gripper])))
        if player.failure:
            raise UserError(player.failure)
        self._tell(bridge)

    def _tell(self, bridge: dict[str, str]) -> None:
        player, doing = self._player, self._player.doing
        if player.finished:
            verdict = self.status_of("sim/status").get("outcome", "running")
            doing = (
                f"done, {1000 * player.error:.1f} mm from the recorded motion (root mean square)"
            )
            doing += f"; the simulator's verdict: {verdict}" * (verdict != "running")
            self.finished = True
        elif doing == "waiting" and bridge.get("armed") == "false":
            doing = "waiting for the robot to be armed: use the console, or call robot/arm"
        elif doing == "waiting" and self._device != "sim":
            doing = f"waiting at {player.seconds:.1f} s: hold the deadman to play"
        if doing != self._doing and self._doing[:4] != "done":
            self._doing = doing
            self.get_logger().info(doing)


def main() -> int:
    """Run the node."""
    return run_node(ReplayNode)


if __name__ == "__main__":
    sys.exit(main())
