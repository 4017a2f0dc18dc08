"""The rehearsal arm's state topics, each at its maker's rate and in its sensor's own terms."""

from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState

from copilot_core.geometry import cross, inverse, multiply, rotate
from copilot_core.robot.hardware import Ros2, Wrench
from copilot_nodes.rehearsal.manager import Manager
from copilot_nodes.rehearsal.vendors.driver import Driver
from copilot_nodes.robots import RobotState
from copilot_nodes.ros.messages import fill
from copilot_nodes.ros.node import RigNode


class Broadcaster:
    """A topic that is faster than the physics repeats its values, under new stamps."""

    def __init__(
        self, node: RigNode, names: Ros2, habits: Wrench, manager: Manager, driver: Driver
    ) -> None:
        self._node, self._names, self._habits = node, names, habits
        self._manager, self._driver = manager, driver
        self._tips = np.array([[0.0, 0.0, node.profile.frames.fingertips[2]]])
        self._blind = self._observed = False
        qos = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        kinds = {names.pose: PoseStamped, names.wrench: WrenchStamped, names.joints: JointState}
        self._messages: dict[str, Any] = {topic: kind() for topic, kind in kinds.items() if topic}
        self._publishers = {t: node.create_publisher(kinds[t], t, qos) for t in self._messages}
        by_rate = defaultdict(list)
        for topic in self._messages:
            by_rate[driver.rate(topic)].append(topic)
        self._with_physics = by_rate.pop(None, [])
        for rate, topics in by_rate.items():
            assert rate
            node.every(1 / rate, partial(self._publish, topics))
        node.serve("sim/blind", self._toggle_blind)

    def observe(self, state: RobotState) -> None:
        """Take a new state of the physics."""
        names, habits, turned = self._names, self._habits, state.tool.orientation
        end = state.tool.position - rotate(turned, self._tips)
        if not (self._observed and self._driver.freezes and self._driver.stopped):
            pose = np.hstack([end, turned])[0].tolist()
            fill(self._messages[names.pose], pose, 0, self._node.profile.base_frame)

        force, torque = state.wrench[:, :3], state.wrench[:, 3:]
        sensor = end + rotate(turned, np.array([habits.position]))
        pair = np.vstack([force, torque + cross(state.tool.position - sensor, force)])
        if habits.axes == "tool":
            pair = rotate(inverse(multiply(turned, np.array([habits.orientation], float))), pair)
        raw = (habits.sign * pair.ravel() + habits.bias) * (not self._blind)
        fill(self._messages[names.wrench], raw.tolist(), 0, "sensor")

        if names.joints and state.angles is not None and state.speeds is not None:
            message = self._messages[names.joints]
            message.name = list(names.joint_names)
            message.position, message.velocity = state.angles[0].tolist(), state.speeds[0].tolist()
        self._observed = True
        self._publish(self._with_physics)

    def _publish(self, topics: list[str]) -> None:
        seconds, nanoseconds = divmod(self._node.now(), 10**9)
        for topic in topics:
            if self._observed and self._manager.publishes(topic):
                stamp = self._messages[topic].header.stamp
                stamp.sec, stamp.nanosec = seconds, nanoseconds
                self._publishers[topic].publish(self._messages[topic])

    def _toggle_blind(self) -> tuple[bool, str]:
        self._blind = not self._blind
        return True, "the wrench reads zero" if self._blind else "the wrench is back"
