"""The arm, its state broadcaster and its pose controller, with their makers' habits."""

import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState

from copilot_core.arm import load_arm
from copilot_core.geometry import Pose, cross, inverse, multiply, rotate
from copilot_core.robot import RobotProfile, load_robot
from copilot_nodes.inbox import as_pose, as_row
from copilot_nodes.messages import fill, to_sample
from copilot_nodes.node import ERROR, OK, Health, RigNode
from copilot_nodes.rehearsal.checks import require_rehearsable
from copilot_nodes.rehearsal.hand import Hand
from copilot_nodes.rehearsal.manager import Manager
from copilot_nodes.robots import RobotState
from copilot_nodes.robots.drivers.sim import SimulatedRobot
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
        self._habits = (self._truth if self._truth.real else self.profile).wrench
        self._world = self._build(self._truth)
        self._manager, self._hand = Manager(self, names), Hand(self)
        self._state = self._world.read()
        self._target, self._push = self._state.tool, np.zeros((1, 6))
        self._pending: Pose | None = None
        self._blind, self._pressed_for = False, 0
        self._tips = np.array([[0.0, 0.0, self.profile.frames.fingertips[2]]])

        qos = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        kinds = {names.pose: PoseStamped, names.wrench: WrenchStamped, names.joints: JointState}
        self._out = {
            topic: (self.create_publisher(kind, topic, qos), kind())
            for topic, kind in kinds.items()
            if topic
        }
        self.create_subscription(PoseStamped, names.target, self._on_target, 1)  # reliable
        self.create_subscription(WrenchStamped, "sim/push", self._on_push, 1)
        self.offer("sim/tool_pose", kind=PoseStamped)
        self.serve("sim/reflex", self._manager.reflex)
        self.serve("sim/blind", self._toggle_blind)
        self.every(1 / _RATE, self._tick)

    def health(self) -> Health:
        """Return whether a reflex has stopped it, and what it has been told."""
        manager = self._manager
        values = {"threshold": f"{manager.threshold:g}", "payload": f"{manager.payload:g}"}
        if manager.broadcasting:
            return OK, f"rehearsing {self.profile.name}; no hardware is connected", values
        return ERROR, "a reflex has stopped the rehearsal arm", values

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
        self._state, self._pending = self._world.read(), None
        self._target = self._state.tool
        self._hand.opening = 1.0

    def _on_target(self, message: PoseStamped) -> None:
        sample = to_sample(message, 0)
        if self.profile.controller == "admittance":  # FZI's
            if sample.frame != self.profile.base_frame or not self._manager.controlling:
                return
        elif self.count_publishers(self._names.target) > 1:  # CRISP, which checks nothing else
            return
        end = as_pose(sample)
        self._pending = end._replace(position=end.position + rotate(end.orientation, self._tips))

    def _on_push(self, message: WrenchStamped) -> None:
        self._push = as_row(to_sample(message, 0))
        self._world.push(self._push)

    def _toggle_blind(self) -> tuple[bool, str]:
        self._blind = not self._blind
        return True, "the wrench reads zero" if self._blind else "the wrench is back"

    def _tick(self) -> None:
        manager, before = self._manager, self._state
        switched = manager.take_switch()
        if switched and not self._names.manager:
            self._pending = None  # Nobody could have known to send a new one first.
        if switched or (not manager.controlling and self._push.any()):
            self._target = before.tool  # It stops, starts or is guided from where it is.
        if manager.controlling and self._pending:
            self._target, self._pending = self._pending, None
        self._world.send(self._target, self._hand.opening)
        self._state = state = self._world.read()
        self._hand.observe(float(state.gripper[0, 0]), time.monotonic())
        if state is before:
            return
        pressing = manager.controlling and np.abs(state.wrench[0, :3]).max() > manager.threshold
        self._pressed_for = self._pressed_for + 1 if pressing else 0
        if self._pressed_for >= _REFLEX_AFTER:
            manager.reflex()
        if self.wanted("sim/tool_pose"):
            self.send("sim/tool_pose", self.now(), *state.tool)
        if manager.broadcasting:
            self._broadcast(state)

    def _broadcast(self, state: RobotState) -> None:
        names, habits, stamp = self._names, self._habits, self.now()
        turned = state.tool.orientation
        end = state.tool.position - rotate(turned, self._tips)
        self._publish(names.pose, np.hstack([end, turned]), stamp, self.profile.base_frame)

        force, torque = state.wrench[:, :3], state.wrench[:, 3:]
        sensor = end + rotate(turned, np.array([habits.position]))
        pair = np.vstack([force, torque + cross(state.tool.position - sensor, force)])
        if habits.axes == "tool":
            pair = rotate(inverse(multiply(turned, np.array([habits.orientation], float))), pair)
        raw = habits.sign * pair.reshape(1, 6) + habits.bias
        self._publish(names.wrench, raw * (not self._blind), stamp, "sensor")

        if names.joints and state.angles is not None and state.speeds is not None:
            publisher, message = self._out[names.joints]
            message.header.stamp.sec, message.header.stamp.nanosec = divmod(stamp, 10**9)
            message.name = list(names.joint_names)
            message.position, message.velocity = state.angles[0].tolist(), state.speeds[0].tolist()
            publisher.publish(message)

    def _publish(self, topic: str, values: Any, stamp: int, frame: str) -> None:
        publisher, message = self._out[topic]
        fill(message, values[0].tolist(), stamp, frame)
        publisher.publish(message)
