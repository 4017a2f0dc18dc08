"""The rehearsal arm and its pose controller, with the habits of CRISP's or of FZI's."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from geometry_msgs.msg import PoseStamped, WrenchStamped

from copilot_core.geometry import Pose, rotate
from copilot_core.inbox import as_row, sample_pose
from copilot_core.robot import RobotProfile, load_robot
from copilot_core.robot.arm import load_arm
from copilot_nodes.rehearsal.broadcaster import Broadcaster
from copilot_nodes.rehearsal.checks import require_rehearsable
from copilot_nodes.rehearsal.hand import Hand
from copilot_nodes.rehearsal.manager import Manager
from copilot_nodes.rehearsal.vendors import make_driver
from copilot_nodes.robots.drivers.sim import SimulatedRobot
from copilot_nodes.ros.messages import to_sample
from copilot_nodes.ros.node import ERROR, OK, Health, RigNode, run_node
from sim_training.world.mounts import TOOL_LENGTH

_RATE = 75  # Hz
_REFLEX_AFTER = 4  # states in a row above the threshold, since a Franka's estimate is filtered


class RehearsalNode(RigNode):
    """Speaks the interfaces that the `robot` profile names, and behaves as `hidden` says."""

    def __init__(self) -> None:
        super().__init__("rehearsal")
        require_rehearsable(self.profile)
        assert self.profile.ros2
        self._names = names = self.profile.ros2
        hidden, _ = self.setting("hidden", ""), self.setting("seed", 0)
        self._truth = load_robot(hidden) if hidden else self.profile
        habits = (self._truth if self._truth.real else self.profile).wrench
        self._world = self._build(self._truth)
        self._manager = Manager(self, names)
        self._driver = make_driver(self, names, self._manager)
        self._broadcaster = Broadcaster(self, names, habits, self._manager, self._driver)
        self._hand = Hand(self, self._driver.reports_fingers_at_rest)
        self._state = self._world.read()
        self._target = self._state.tool  # the controller's
        self._rest: Pose | None = None  # where the arm stands while it obeys no controller
        self._push, self._fed = np.zeros((1, 6)), np.zeros((1, 3))
        self._pressed_for = 0
        self._tips = np.array([[0.0, 0.0, self.profile.frames.fingertips[2]]])

        self.create_subscription(PoseStamped, names.target, self._on_target, 1)  # reliable
        if names.wrench_feed:
            self.create_subscription(WrenchStamped, names.wrench_feed, self._on_feed, 1)
        self.create_subscription(WrenchStamped, "sim/push", self._on_push, 1)
        self.offer("sim/tool_pose", kind=PoseStamped)
        self.serve("sim/reflex", self._stop)
        self.every(1 / _RATE, self._tick)

    def health(self) -> Health:
        """Return whether it has been stopped, and what it has been told."""
        driver = self._driver
        values = {"threshold": f"{driver.threshold:g}", "payload": f"{driver.payload:g}"}
        if driver.stopped:
            return ERROR, "a reflex has stopped the rehearsal arm", values
        return OK, f"rehearsing {self.profile.name}; no hardware is connected", values

    def _build(self, truth: RobotProfile) -> SimulatedRobot:
        """Return the simulation, with its fingertips as far from the flange as the profile's."""
        arm = load_arm(truth.arm or str(self.profile.arm))
        flange = arm.flange + self.profile.tool_length - TOOL_LENGTH
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "arm.yaml"
            path.write_text(arm.model_copy(update={"flange": flange}).model_dump_json())
            return SimulatedRobot(
                self, self._relocated, truth.model_copy(update={"arm": str(path)})
            )

    def _relocated(self) -> None:
        self._state = self._world.read()
        self._target, self._rest = self._state.tool, None
        self._hand.opening = 1.0

    def _stop(self) -> tuple[bool, str]:
        self._driver.stop()
        return True, "a reflex has stopped the arm"

    def _on_target(self, message: PoseStamped) -> None:
        sample = to_sample(message, 0)
        if self.profile.controller == "admittance":  # FZI's
            if sample.frame != self.profile.base_frame:
                return
        elif self.count_publishers(self._names.target) > 1:  # CRISP, which checks nothing else
            return
        end = sample_pose(sample)  # Either forgets it when it is next activated.
        self._target = end._replace(position=end.position + rotate(end.orientation, self._tips))

    def _on_feed(self, message: WrenchStamped) -> None:
        if self._manager.controlling:  # Inactive, FZI's keeps the one that it had.
            self._fed = as_row(to_sample(message, 0))[:, :3]

    def _on_push(self, message: WrenchStamped) -> None:
        self._push = as_row(to_sample(message, 0))
        self._world.push(self._push)

    def _tick(self) -> None:
        manager, before = self._manager, self._state
        if manager.take_switch():
            self._target = before.tool
        if obeys := manager.controlling and not self._driver.stopped:
            self._rest = None
        elif self._rest is None or self._push.any():
            self._rest = before.tool  # It stops, or is guided, from where it is.
        self._world.send(self._rest or self._pulled_to(), self._hand.opening)
        self._state = state = self._world.read()
        self._hand.observe(float(state.gripper[0, 0]), time.monotonic())
        if state is before:
            return
        pressing = obeys and np.abs(state.wrench[0, :3]).max() > self._driver.threshold
        self._pressed_for = self._pressed_for + 1 if pressing else 0
        if self._pressed_for >= _REFLEX_AFTER:
            self._driver.stop()
        if self.wanted("sim/tool_pose"):
            self.send("sim/tool_pose", self.now(), *state.tool)
        self._broadcaster.observe(state)

    def _pulled_to(self) -> Pose:
        """Return the simulation's target. A fed controller yields only to the force that it is fed.

        The simulated one yields to its own sensor, so the target is shifted by the difference.
        """
        if not self._names.wrench_feed:
            return self._target
        state, stiffness = self._state, self._truth.measured.stiffness
        unfelt = rotate(state.tool.orientation, self._fed) - state.wrench[:, :3]
        return self._target._replace(position=self._target.position + unfelt / stiffness)


if __name__ == "__main__":
    sys.exit(run_node(RehearsalNode))
