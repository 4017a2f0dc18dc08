"""Any arm with a compliant pose controller on ROS 2 topics: franka_ros2, a UR, an xArm."""

import time
from collections.abc import Callable

import numpy as np
from geometry_msgs.msg import PoseStamped, WrenchStamped

from copilot_core.arrays import Array
from copilot_core.geometry import Pose
from copilot_core.robot.hardware import Ros2
from copilot_nodes.robots import RobotState, Steps, wait
from copilot_nodes.robots.gripping import GripperGoals
from copilot_nodes.robots.publishers import commanders
from copilot_nodes.robots.ros2_control import Ros2Control
from copilot_nodes.robots.ros2_gripper import gripper_mover
from copilot_nodes.robots.ros2_topics import StateTopics
from copilot_nodes.robots.tool import Tool
from copilot_nodes.robots.watchdog import Watchdog
from copilot_nodes.ros.messages import fill
from copilot_nodes.ros.node import RigNode

_DELIVERY = 0.2  # s for which a target is repeated before its controller is activated
_NO_WRENCH = np.zeros((1, 6))


class TopicRobot:
    """A `Hardware` on the other side of DDS."""

    def __init__(self, node: RigNode, names: Ros2) -> None:
        self._node, self._names, self._profile = node, names, node.profile
        self._tool, self._control = Tool(node.profile, time.monotonic), Ros2Control(node, names)
        self._goals, self._started, self._unheard = GripperGoals(gripper_mover(node)), False, ""
        node.offer(names.target, kind=PoseStamped)
        if names.wrench_feed:
            node.offer(names.wrench_feed, kind=WrenchStamped)
        self._watchdog: Watchdog | None = None
        self._topics = StateTopics(node, names)
        self._state = self._topics.unknown()
        if self._topics.await_first():
            self._measure()
        node.every(0.25, self._count_speakers)

    def read(self) -> RobotState:
        """Return the newest state."""
        self._goals.poll()
        if moved := self._topics.poll():
            self._measure()
        fault = self._topics.stopped or self._uncontrolled() or self._topics.flaw or self._unheard
        if fault != self._state.fault:
            self._state = self._state._replace(fault=fault)
        if moved and self._started:
            usable = not fault and np.isfinite(self._state.wrench).all()
            self._feed(self._tool.felt(self._state.wrench) if usable else _NO_WRENCH)
        return self._state

    def send(self, target: Pose, gripper: float | None) -> None:
        """Set the target, and tell the gripper if its command has changed."""
        self._node.send(self._names.target, self._node.now(), *self._tool.target(target))
        self._goals.ask(gripper)

    def start(self) -> Steps:
        """Check the controller and the frames, set the robot up, and take control where it is."""
        yield from self._prepare()
        yield from self._tool.tare(self.read)
        yield from self._take_control()
        self._started = True

    def recover(self) -> Steps:
        """Clear the error that has stopped the robot, and take control where it now is."""
        began, topics = time.monotonic(), self._topics
        silent = began - self.read().time > self._profile.timeouts.robot
        halted = silent or (self._started and self._control.inactive())
        if topics.stopped if topics.has_status else halted:
            yield from self._control.clear_error()
            yield from wait(
                lambda: not topics.stopped,
                self._profile.timeouts.answer,
                "waiting for the robot",
                f"{topics.stopped}, and stays so: see the robot's own panel",
            )
        if self._names.pose_needs_controller:
            yield from self._activate()
        yield from self._await_well()
        if self._started:  # Its bring-up may have been restarted, and have forgotten everything.
            yield from self._prepare()
            if self._names.wrench_feed:  # Its controller would move 1 mm for each newton of drift.
                yield from self._tool.tare(self.read, required=False)
            yield from self._take_control()

    def close(self) -> None:
        """Take back the wrench, to which an admittance controller would go on yielding."""
        if self._started:
            self._feed(_NO_WRENCH)
        if self._watchdog:
            self._watchdog.close()
        self._topics.close()

    def _prepare(self) -> Steps:
        yield from self._control.require_gains()
        yield from self._control.set_up()
        yield from self._await_well()
        self._tool.require_frames(self._state)

    def _take_control(self) -> Steps:
        deaf = f"nothing listens to {self._names.target}: load the profile's controller"
        seconds, doing = self._profile.timeouts.answer, "starting from where the arm is"
        yield from wait(lambda: self._node.wanted(self._names.target), seconds, doing, deaf)
        if self._names.wrench_feed:
            yield from self._start_watchdog()
        # A controller may keep a target from while it was inactive, and pull to it when activated.
        until, here = time.monotonic() + _DELIVERY, self._state.tool
        while time.monotonic() < until:
            self.send(here, None)
            yield doing
        yield from self._activate()

    def _activate(self) -> Steps:
        for doing in self._control.activate():
            self._feed(_NO_WRENCH)  # FZI's wakes with the wrench that it had when it was stopped.
            yield doing

    def _start_watchdog(self) -> Steps:
        names, timeouts = self._names, self._profile.timeouts
        if not (self._watchdog and self._watchdog.alive):
            self._watchdog = Watchdog(names, self._node.get_namespace(), timeouts.robot)
        watchdog = self._watchdog
        late = f"the watchdog does not reach {names.wrench_feed}: check `ros2.wrench_feed`"
        yield from wait(lambda: watchdog.ready, timeouts.answer, "starting the watchdog", late)

    def _await_well(self) -> Steps:
        since = time.monotonic()
        yield from wait(
            lambda: self._topics.all_since(since) and self._state.time > since,
            self._profile.timeouts.answer,
            "waiting for the robot's state",
            f"{self._names.pose} or another of the robot's topics stays silent: clear the error on "
            "the robot's own panel, or restart its bring-up",
        )

    def _uncontrolled(self) -> str:
        if not self._started:
            return ""
        if self._watchdog and not self._watchdog.alive:
            return "the watchdog, which stills the arm if the bridge dies, has ended"
        return self._control.inactive()

    def _measure(self) -> None:
        topics = self._topics
        if topics.wrong_pose:
            return
        # Without a report of its own, as an xArm's gripper at rest, it is where it was sent.
        opening = topics.opening(float(self._goals.opened is not False))
        state = self._tool.state(topics.end, topics.raw_wrench, opening, topics.time)
        angles, speeds = topics.joints()
        self._state = state._replace(angles=angles, speeds=speeds, warning=self._goals.trouble)

    def _feed(self, wrench: Array) -> None:
        if self._names.wrench_feed:
            message = WrenchStamped()
            fill(message, wrench[0].tolist(), self._node.now(), "")
            self._node.send_message(self._names.wrench_feed, message)
        if self._watchdog:
            self._watchdog.beat()

    def _count_speakers(self) -> None:
        target, self._unheard = self._names.target, ""
        if commanders(self._node, target) > 1:  # CRISP then ignores both.
            self._unheard = f"another program publishes {target} too, and must be stopped"
        elif self._started and not self._node.wanted(target):
            self._unheard = f"the controller no longer listens to {target}"


def connect(node: RigNode, relocated: Callable[[], None]) -> TopicRobot:
    """Return the robot, once its state has come or it is known to be stopped."""
    assert node.profile.ros2
    return TopicRobot(node, node.profile.ros2)
