"""Any arm with a compliant pose controller on ROS 2 topics: franka_ros2, a UR, an xArm."""

import time
from collections.abc import Callable

import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped, WrenchStamped
from sensor_msgs.msg import JointState

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.geometry import Pose
from copilot_core.hardware import Ros2
from copilot_nodes.inbox import as_pose, as_row, flaw
from copilot_nodes.messages import fill, to_sample
from copilot_nodes.node import RigNode
from copilot_nodes.robots import RobotState, Steps, wait
from copilot_nodes.robots.gripping import GripperGoals
from copilot_nodes.robots.ros2_control import Ros2Control
from copilot_nodes.robots.ros2_gripper import gripper_mover
from copilot_nodes.robots.ros2_state import Newest, has_joints, picked
from copilot_nodes.robots.tool import Tool

_DELIVERY = 0.2  # s for which a target is repeated before its controller is activated


class TopicRobot:
    """A `Hardware` on the other side of DDS."""

    _state: RobotState

    def __init__(self, node: RigNode, names: Ros2) -> None:
        self._node, self._names, self._profile = node, names, node.profile
        self._tool, self._control = Tool(node.profile, time.monotonic), Ros2Control(node, names)
        self._goals, self._started, self._unheard = GripperGoals(gripper_mover(node)), False, ""
        node.offer(names.target, kind=PoseStamped)
        if names.wrench_feed:
            node.offer(names.wrench_feed, kind=WrenchStamped)
        reader = self._reader = rclpy.create_node(
            f"{node.get_name()}_reader",
            namespace=node.get_namespace(),
            use_global_arguments=False,
            start_parameter_services=False,
            enable_rosout=False,
        )
        self._pose = Newest(reader, PoseStamped, names.pose)
        self._wrench = Newest(reader, WrenchStamped, names.wrench)
        self._needed, hand = [self._pose, self._wrench], node.profile.gripper
        self._joints = self._fingers = None
        if names.joints:
            self._joints = Newest(reader, JointState, names.joints, has_joints(names.joint_names))
            self._needed.append(self._joints)
        if hand.state and hand.kind != "none":
            finger = has_joints([hand.joint] if hand.joint else [])
            self._fingers = Newest(reader, JointState, hand.state, finger)
        self._await_state()
        node.every(0.25, self._count_speakers)

    def read(self) -> RobotState:
        """Return the newest state."""
        self._goals.poll()
        moved, *_ = [topic.poll() for topic in self._needed]
        if moved:
            self._measure()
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
        """Clear the error that has silenced the robot, and take control where it now is."""
        began = time.monotonic()
        if began - self.read().time > self._profile.timeouts.robot:
            yield from self._control.clear_error()
        yield from self._await_well(began)
        if self._started:  # Its bring-up may have been restarted, and have forgotten everything.
            yield from self._prepare()
            yield from self._take_control()

    def close(self) -> None:
        """Take back the wrench, to which an admittance controller would yield for ever."""
        self._feed(np.zeros((1, 6)))
        self._reader.destroy_node()

    def _prepare(self) -> Steps:
        yield from self._control.require_gains()
        yield from self._control.set_up()
        yield from self._await_well(time.monotonic())
        self._tool.require_frames(self._state)

    def _take_control(self) -> Steps:
        # CRISP keeps a target that comes while it is inactive, and pulls to it when activated.
        deaf = f"nothing listens to {self._names.target}: load the profile's controller"
        seconds, doing = self._profile.timeouts.answer, "starting from where the arm is"
        yield from wait(lambda: self._node.wanted(self._names.target), seconds, doing, deaf)
        until, here = time.monotonic() + _DELIVERY, self._state.tool
        while time.monotonic() < until:
            self.send(here, None)
            yield doing
        yield from self._control.activate()

    def _await_well(self, since: float) -> Steps:
        yield from wait(
            lambda: all(topic.time > since for topic in self._needed) and self._state.time > since,
            self._profile.timeouts.answer,
            "waiting for the robot's state",
            f"{self._pose.topic} stays silent: clear the error on the robot's own panel, or "
            "restart its bring-up",
        )

    def _await_state(self) -> None:
        until = time.monotonic() + self._profile.timeouts.answer
        while missing := [t for t in self._needed if not (t.poll() or t.message)]:
            if time.monotonic() < until:
                time.sleep(0.02)
            elif missing[0].heard:
                raise UserError(
                    f"{missing[0].topic} lacks the joints {', '.join(self._names.joint_names)}: "
                    "correct `ros2.joint_names` in the profile."
                )
            else:
                raise UserError(
                    f"cannot reach the robot {self._profile.name}, as {missing[0].topic} is "
                    "silent: start its bring-up in this ROS_DOMAIN_ID and read its log, and add "
                    "--network if it runs on another computer."
                )
        if problem := flaw(to_sample(self._pose.message, 0), self._profile.base_frame):
            raise UserError(
                f"{self._pose.topic} cannot be used, as {problem}: check `base_frame` and "
                "`ros2.pose` in the profile."
            )
        self._measure()

    def _measure(self) -> None:
        pose, names = to_sample(self._pose.message, 0), self._names
        if problem := flaw(pose, self._profile.base_frame):
            self._state = self._state._replace(fault=f"{self._pose.topic} is wrong, as {problem}")
            return
        raw = as_row(to_sample(self._wrench.message, 0))
        state = self._tool.state(as_pose(pose), raw, self._opening(), self._pose.time)
        if self._joints:
            message = self._joints.message
            angles = np.array([picked(message, message.position, names.joint_names)])
            speeds = np.array([picked(message, message.velocity, names.joint_names)])
            state = state._replace(angles=angles, speeds=speeds)
        oldest = state.time - self._profile.timeouts.robot
        silent = [f"{topic.topic} is silent" for topic in self._needed if topic.time < oldest]
        fault = silent[0] if silent else self._unheard
        self._state = state._replace(fault=fault, warning=self._goals.trouble)
        usable = not fault and np.isfinite(state.wrench).all()
        self._feed(self._tool.felt(state.wrench) if usable else np.zeros((1, 6)))

    def _opening(self) -> float:
        hand, fingers = self._profile.gripper, self._fingers
        if not (fingers and (fingers.poll() or fingers.message)):
            return float(self._goals.opened is not False)  # An xArm's reports only while it moves.
        message = fingers.message
        position = message.position[message.name.index(hand.joint) if hand.joint else 0]
        return (position - hand.closed) / (hand.open - hand.closed)

    def _feed(self, wrench: Array) -> None:
        if self._started and self._names.wrench_feed:
            message = WrenchStamped()
            fill(message, wrench[0].tolist(), self._node.now(), "")
            self._node.send_message(self._names.wrench_feed, message)

    def _count_speakers(self) -> None:
        target, self._unheard = self._names.target, ""
        if self._node.count_publishers(target) > 1:  # CRISP then ignores both.
            self._unheard = f"another program publishes {target} too, and must be stopped"
        elif self._started and not self._node.wanted(target):
            self._unheard = f"the controller no longer listens to {target}"


def connect(node: RigNode, relocated: Callable[[], None]) -> TopicRobot:
    """Return the robot, once its state has come."""
    assert node.profile.ros2
    return TopicRobot(node, node.profile.ros2)
