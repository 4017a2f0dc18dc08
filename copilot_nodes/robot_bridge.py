"""The robot_bridge node: the only way to the arm."""

import sys
import time
from importlib import import_module
from pkgutil import iter_modules

from copilot_core.errors import UserError, suggest
from copilot_core.robot import require_person
from copilot_nodes import robots
from copilot_nodes.bridge import Bridge, Mode
from copilot_nodes.inbox import Sample
from copilot_nodes.messages import status_values
from copilot_nodes.node import ERROR, OK, WARN, Health, RigNode, run_node

_NEW = 3.0  # s after starting, which is time enough to discover another bridge


class RobotBridgeNode(RigNode):
    """Connects a `Bridge` to the graph."""

    _bridge: Bridge

    def __init__(self) -> None:
        super().__init__("robot_bridge")
        name, drivers = self.profile.driver, [m.name for m in iter_modules(robots.__path__)]
        if name not in drivers:
            raise UserError(f"there is no robot driver {name}. {suggest(name, drivers)}")
        require_person(self.profile, self.setting("device", ""))
        seed, shadow = self.setting("seed", 0), self.setting("shadow", False)
        driver = import_module(f"{robots.__name__}.{name}")
        robot = driver.connect(self, relocated=lambda: self._bridge.relocated())
        bridge = self._bridge = Bridge(robot, self.profile, time.monotonic, shadow, seed)
        self._told = (bridge.mode, "")

        self.offer("robot/pose", "robot/wrench", "robot/gripper", "robot/command", "robot/status")
        self.listen("operator/engaged", lambda message: bridge.on_heartbeat(message.data))
        self.listen_for_samples("operator/pose", self._on_command)
        self.listen_for_samples("operator/gripper", bridge.gripper.offer)
        self.listen_for_samples("target/pose", bridge.correction.note_target)
        if self.profile.real:
            self.listen(
                "operator/status", lambda m: bridge.on_device(status_values(m).get("device", ""))
            )
        self.serve("robot/stop", self._stop)
        self.serve("robot/arm", bridge.arm)
        self.serve("robot/recover", bridge.recover)
        self.serve("robot/home", bridge.home)
        self.serve("robot/reset", bridge.reset)
        self.every(1 / self.profile.state_rate, self._tick)
        self.every(0.1, self._tell)
        self._new_until = time.monotonic() + _NEW
        self.every(0.25, self._give_way)

    def health(self) -> Health:
        """Return the bridge's mode and its reason."""
        bridge = self._bridge
        inboxes = (bridge.commands, bridge.gripper, bridge.correction.targets)
        values = {
            "mode": str(bridge.mode),
            "copilot": "heard" if bridge.correction.targets.fresh else "silent",
            "rejected": str(sum(inbox.rejected for inbox in inboxes)),
            "armed": str(bridge.armed).lower(),
            "homing": bridge.homing,
            "arrivals": str(bridge.arrivals),
            "shadow": str(bridge.shadow).lower(),
        }
        level = {Mode.FAULT: ERROR, Mode.STOPPED: WARN}.get(bridge.mode, OK)
        if bridge.mode == Mode.HOLDING and bridge.pressed:
            level = WARN  # The operator expects the arm to move, and must hear why it does not.
        return level, f"{bridge.mode}: {bridge.reason}", values

    def close(self) -> None:
        """Leave the arm holding."""
        self._bridge.hold("the bridge is shutting down")
        self._tell()

    def _give_way(self) -> None:
        """Two sessions on the same topics would drive each other's arms, so the newer one ends."""
        if time.monotonic() < self._new_until and self.count_publishers("robot/status") > 1:
            raise UserError(
                f"another session is running in the namespace {self.get_namespace()}: stop it, or "
                "give this one its own namespace or ROS_DOMAIN_ID."
            )

    def _stop(self) -> tuple[bool, str]:
        self._bridge.stop()
        return True, self._bridge.reason

    def _on_command(self, sample: Sample) -> None:
        if self._bridge.on_command(sample):
            self.send("robot/command", self.now(), *self._bridge.target)

    def _tick(self) -> None:
        bridge, before = self._bridge, self._bridge.state
        bridge.tick()
        if (state := bridge.state) is not before:
            stamp = self.now() - round((time.monotonic() - state.time) * 1e9)
            self.send("robot/pose", stamp, *state.tool)
            self.send("robot/wrench", stamp, state.wrench)
            self.send("robot/gripper", stamp, state.gripper)
        if (bridge.mode, bridge.reason) != self._told:
            self._tell()

    def _tell(self) -> None:
        bridge = self._bridge
        self._told = (bridge.mode, bridge.reason)
        self.send_status("robot/status", self.health())
        if bridge.mode != Mode.FOLLOWING:
            self.send("robot/command", self.now(), *bridge.target)


def main() -> int:
    """Run the node."""
    return run_node(RobotBridgeNode)


if __name__ == "__main__":
    sys.exit(main())
