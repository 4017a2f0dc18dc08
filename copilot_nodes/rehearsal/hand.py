"""The rehearsal arm's gripper. As on a Franka Hand, a new goal does not end the one before."""

import time
from collections import deque
from functools import partial
from typing import Any

from rclpy.action import ActionServer
from rclpy.callback_groups import ReentrantCallbackGroup
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from copilot_nodes.ros.interfaces import interface
from copilot_nodes.ros.node import OK, RigNode

_RATE = 15  # Hz of its joint states
_GOAL_SECONDS = 0.6  # for which a goal runs


class Hand:
    """`opening` is what the simulated fingers are told. `sim/gripper` counts the goals."""

    def __init__(self, node: RigNode, reports_at_rest: bool) -> None:
        self._node, self._settings = node, node.profile.gripper
        self._reports_at_rest = reports_at_rest  # An xArm's does only until its first goal.
        self.opening, self._measured, self._goals, self._overlaps = 1.0, 1.0, 0, 0
        self._running: deque[tuple[float, Any]] = deque()
        hand, kinds = self._settings, {}
        if hand.kind == "topic":
            node.create_subscription(
                Float64MultiArray, hand.command, lambda message: self._go(message.data[0]), 10
            )
        elif hand.kind == "action":
            kinds = {hand.command: "control_msgs/action/GripperCommand"}
        elif hand.kind == "franka":
            kinds = {
                f"{hand.command}/{k.lower()}": f"franka_msgs/action/{k}" for k in ("Move", "Grasp")
            }
        for name, kind in kinds.items():
            ActionServer(
                node,
                interface(kind),
                name,
                partial(self._finish, interface(kind)),
                handle_accepted_callback=self._begin,
                callback_group=ReentrantCallbackGroup(),
            )
        node.offer("sim/gripper", kind=interface("diagnostic_msgs/msg/DiagnosticStatus"))
        if hand.state:
            node.offer(hand.state, kind=JointState)
        node.every(1 / _RATE, self._tell)

    def observe(self, opening: float, now: float) -> None:
        """Take the fingers' measured opening, and end the goals whose time is up."""
        self._measured = opening
        while self._running and now > self._running[0][0]:
            self._running.popleft()[1].execute()

    def _position(self) -> float:
        hand = self._settings
        return hand.closed + self._measured * (hand.open - hand.closed)

    def _go(self, position: float) -> None:
        hand, self._goals = self._settings, self._goals + 1
        self.opening = min(max((position - hand.closed) / (hand.open - hand.closed), 0.0), 1.0)

    def _begin(self, goal: Any) -> None:
        request = goal.request
        self._overlaps += bool(self._running)
        self._go(request.width / 2 if hasattr(request, "width") else request.command.position)
        self._running.append((time.monotonic() + _GOAL_SECONDS, goal))

    def _finish(self, action: Any, goal: Any) -> Any:
        request, width = goal.request, 2 * self._position()
        missed = hasattr(request, "epsilon") and not (
            -request.epsilon.inner < width - request.width < request.epsilon.outer
        )
        if self._running or missed:  # Another goal has come, and spoilt this one.
            goal.abort()
        else:
            goal.succeed()
        return action.Result()

    def _tell(self) -> None:
        node, hand = self._node, self._settings
        counts = {"goals": str(self._goals), "overlaps": str(self._overlaps)}
        node.send_status("sim/gripper", (OK, f"{self._goals} goals", counts))
        if hand.state and (self._reports_at_rest or self._running or not self._goals):
            message = JointState(name=[hand.joint or "finger"], position=[self._position()])
            message.header.stamp = node.get_clock().now().to_msg()
            node.send_message(hand.state, message)
