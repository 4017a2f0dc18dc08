"""The robot_bridge node: the only way to the arm."""

import sys
import time
from importlib import import_module
from typing import cast

from copilot_core.bundle import needs_part_poses
from copilot_core.errors import UserError
from copilot_core.inbox import Sample
from copilot_core.robot import require_person
from copilot_nodes.robot_bridge.bridge import Bridge, Mode
from copilot_nodes.robot_bridge.stop_service import StopService
from copilot_nodes.robots import Hardware, RobotState, drivers
from copilot_nodes.robots.needs import require_driver
from copilot_nodes.ros.messages import message_class, status_values
from copilot_nodes.ros.node import ERROR, OK, WARN, Health, RigNode, run_node

_NEW = 3.0  # s after starting, which is time enough to discover another bridge
_COMMAND = ("pose", "engaged", "gripper")
_PARTS = ("scene/fixed_pose", "scene/held_pose")
_NO_PARTS = (
    "the copilot cannot help, since this session has no source of part poses: make a parts file "
    "with `teleop-copilot teach`, and give it as --parts, or use --copilot any"
)


class RobotBridgeNode(RigNode):
    """Connects a `Bridge` to the graph."""

    bridge: Bridge

    def __init__(self) -> None:
        super().__init__("robot_bridge")
        require_person(self.profile, self.setting("device", ""))
        require_driver(self.profile)
        seed, shadow = self.setting("seed", 0), self.setting("shadow", False)
        driver = import_module(f"{drivers.__name__}.{self.profile.driver}")
        robot = self._robot = driver.connect(self, relocated=lambda: self.bridge.relocated())
        bridge = self.bridge = Bridge(robot, self.profile, time.monotonic, shadow, seed)
        self._told: tuple[object, ...] = ()

        self.offer("robot/pose", "robot/wrench", "robot/gripper", "robot/command", "robot/status")
        if bridge.state.angles is not None:
            count = bridge.state.angles.shape[1]
            self.offer("robot/joint_states")
            self._joints = message_class("robot/joint_states")()
            self._joints.name = [f"joint{number + 1}" for number in range(count)]
        self.listen("operator/engaged", lambda message: self._on_heartbeat(message.data))
        self.listen_for_samples("operator/pose", self._on_command)
        self.listen_for_samples("operator/gripper", bridge.gripper.offer)
        self.listen_for_samples("target/pose", bridge.correction.note_target)
        self.watch_for_rivals(bridge.on_rival, *(f"operator/{name}" for name in _COMMAND))
        self.watch_for_rivals(bridge.correction.note_rival, "target/pose")
        if self.profile.real:
            self.listen(
                "operator/status", lambda m: bridge.on_device(status_values(m).get("device", ""))
            )
        self._stops = StopService(self, self._stop)
        self.serve("robot/arm", bridge.arm)
        self.serve("robot/recover", bridge.recover)
        self.serve("robot/home", bridge.home)
        self.serve("robot/reset", bridge.reset)
        self.every(1 / self.profile.state_rate, self._tick)
        self.every(0.1, self._tell)
        self._new_until = time.monotonic() + _NEW
        self.every(0.25, self._give_way)
        # The simulator and `part_poses` are sources. A rehearsal or another program may be one.
        self._no_parts = ""
        copilot = self.setting("copilot", "") if self.profile.real else ""
        if copilot and not self.setting("parts", "") and needs_part_poses(copilot):
            self.every(0.25, self._look_for_parts)

    def health(self) -> Health:
        """Return the bridge's mode and its reason."""
        bridge = self.bridge
        warning = "; ".join(filter(None, [bridge.warning, self._no_parts]))
        inboxes = (bridge.commands, bridge.gripper, bridge.correction.targets)
        values = {
            "mode": str(bridge.mode),
            "copilot": "heard" if bridge.correction.targets.fresh else "silent",
            "rejected": str(sum(inbox.rejected for inbox in inboxes)),
            "armed": str(bridge.armed).lower(),
            "ready": str(bridge.ready).lower(),
            "homing": bridge.homing,
            "arrivals": str(bridge.arrivals),
            "shadow": str(bridge.shadow).lower(),
            "wrench": "none" if bridge.state.blind else "measured",
            "warning": warning,
        }
        level = {Mode.FAULT: ERROR, Mode.STOPPED: WARN}.get(bridge.mode, OK)
        if bridge.mode == Mode.HOLDING and bridge.pressed:
            level = WARN  # The operator expects the arm to move, and must hear why it does not.
        text = f"{bridge.mode}: {bridge.reason}"
        if warning or bridge.reason.startswith("could not"):
            level = max(level, WARN)
        return level, f"{text} ({warning})" if warning else text, values

    def close(self) -> None:
        """Leave the arm holding."""
        self.bridge.hold("the bridge is shutting down")
        self._tell()
        if self.profile.real:
            cast(Hardware, self._robot).close()
        self._stops.close()

    def _give_way(self) -> None:
        """Two sessions on the same topics would drive each other's arms, so the newer one ends."""
        if time.monotonic() < self._new_until and self.count_publishers("robot/status") > 1:
            raise UserError(
                f"another session is running in the namespace {self.get_namespace()}: stop it, or "
                "give this one its own namespace or ROS_DOMAIN_ID."
            )

    def _look_for_parts(self) -> None:
        found = all(self.count_publishers(self.resolve_topic_name(topic)) for topic in _PARTS)
        self._no_parts = "" if found else _NO_PARTS

    def _stop(self) -> tuple[bool, str]:
        self.bridge.stop()
        self._tell()
        return True, self.bridge.reason

    def _on_heartbeat(self, pressed: bool) -> None:
        self.bridge.on_heartbeat(pressed)
        self._tell_news()

    def _on_command(self, sample: Sample) -> None:
        self._stops.poll()  # No target follows a request to stop.
        if self.bridge.on_command(sample):
            self.send("robot/command", self.now(), *self.bridge.target)
        self._tell_news()

    def _tick(self) -> None:
        self._stops.poll()
        bridge, before = self.bridge, self.bridge.state
        bridge.tick()
        if (state := bridge.state) is not before:
            self._publish(state)
        self._tell_news()

    def _publish(self, state: RobotState) -> None:
        stamp = self.now() - round((time.monotonic() - state.time) * 1e9)
        self.send("robot/pose", stamp, *state.tool)
        if not state.blind:  # To a copilot or a bag, zeros would say that nothing is touched.
            self.send("robot/wrench", stamp, state.wrench)
        self.send("robot/gripper", stamp, state.gripper)
        if state.angles is not None and state.speeds is not None:
            message = self._joints
            message.header.stamp.sec, message.header.stamp.nanosec = divmod(stamp, 10**9)
            message.position, message.velocity = state.angles[0].tolist(), state.speeds[0].tolist()
            self.send_message("robot/joint_states", message)

    def _news(self) -> tuple[object, ...]:
        """Return what `robot/status` must tell as soon as it changes."""
        return self.bridge.mode, self.bridge.reason, self.bridge.warning, self.bridge.ready

    def _tell_news(self) -> None:
        if self._news() != self._told:
            self._tell()

    def _tell(self) -> None:
        bridge, self._told = self.bridge, self._news()
        self.send_status("robot/status", self.health())
        if bridge.mode != Mode.FOLLOWING:
            self.send("robot/command", self.now(), *bridge.target)


def main() -> int:
    """Run the node."""
    return run_node(RobotBridgeNode)


if __name__ == "__main__":
    sys.exit(main())
