"""All the topics that give one robot's state, and what is wrong with them."""

import time

import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped, WrenchStamped
from sensor_msgs.msg import JointState

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.geometry import Pose
from copilot_core.inbox import as_row, flaw, sample_pose
from copilot_core.robot.hardware import Ros2
from copilot_nodes.robots import RobotState
from copilot_nodes.robots.controller_manager import states_now
from copilot_nodes.robots.ros2_state import Newest, has_joints, picked
from copilot_nodes.robots.ros2_status import status_of
from copilot_nodes.ros.interfaces import interface
from copilot_nodes.ros.messages import to_sample
from copilot_nodes.ros.node import RigNode

_ASK_AFTER = 2.0  # s of silence at start-up, after which the controller manager is asked why


class StateTopics:
    """`end`, `raw_wrench` and `time` are those of the last `poll` that found a new pose."""

    end: Pose
    raw_wrench: Array
    time: float

    def __init__(self, node: RigNode, names: Ros2) -> None:
        self._profile, self._names, hand = node.profile, names, node.profile.gripper
        reader = self._reader = rclpy.create_node(
            f"{node.get_name()}_reader",
            namespace=node.get_namespace(),
            use_global_arguments=False,
            start_parameter_services=False,
            enable_rosout=False,
        )
        self._pose = Newest(reader, PoseStamped, names.pose)
        self._wrench = Newest(reader, WrenchStamped, names.wrench)
        self._needed = [self._pose, self._wrench]
        self._joints = self._fingers = self._mode = None
        if names.joints:
            self._joints = Newest(reader, JointState, names.joints, has_joints(names.joint_names))
            self._needed.append(self._joints)
        self._status = status_of(names)
        if self._status:
            self._mode = Newest(reader, interface(self._status.kind), self._status.topic)
            self._needed.append(self._mode)
        if hand.state and hand.kind != "none":
            finger = has_joints([hand.joint] if hand.joint else [])
            self._fingers = Newest(reader, JointState, hand.state, finger)
        self._wrench_frame: str | None = None
        self.wrong_pose = ""
        self.flaw = "the robot reports no pose, as when it has been left in a reflex or a stop"

    @property
    def has_status(self) -> bool:
        """Whether the robot says when it is stopped. Any other falls silent."""
        return self._status is not None

    @property
    def stopped(self) -> str:
        """Why the robot, by its own word, drops its commands; or nothing."""
        message = self._mode and self._mode.message
        return self._status.stopped(message) if self._status and message else ""

    def poll(self) -> bool:
        """Take what has come, and return whether there is a new pose with all that goes with it."""
        moved, *_ = [topic.poll() for topic in self._needed]
        if moved := moved and all(topic.message for topic in self._needed):
            self._convert()
        return moved

    def all_since(self, moment: float) -> bool:
        """Return whether every topic has been heard since a moment."""
        return all(topic.time > moment for topic in self._needed)

    def joints(self) -> tuple[Array | None, Array | None]:
        """Return the (1, joints) angles and speeds, if the profile names their topic."""
        if not self._joints:
            return None, None
        message, names = self._joints.message, self._names.joint_names
        angles, speeds = (picked(message, v, names) for v in (message.position, message.velocity))
        return np.array([angles]), np.array([speeds])

    def opening(self, default: float) -> float:
        """Return the gripper's, from 0 to 1, or `default` if it has never reported."""
        hand, fingers = self._profile.gripper, self._fingers
        if not (fingers and (fingers.poll() or fingers.message)):
            return default
        message = fingers.message
        position = message.position[message.name.index(hand.joint) if hand.joint else 0]
        return (position - hand.closed) / (hand.open - hand.closed)

    def unknown(self) -> RobotState:
        """Return what stands for the state until there is one. It is too old to be published."""
        profile, count = self._profile, len(self._names.joint_names)
        home = Pose(np.array([profile.home_position]), np.array([profile.home_orientation], float))
        joints = np.zeros((1, count)) if self._joints else None
        never = time.monotonic() - 2 * profile.timeouts.robot
        wrench, opening = np.zeros((1, 6)), np.ones((1, 1))
        return RobotState(home, wrench, opening, never, joints, joints, fault=self.flaw)

    def await_first(self) -> bool:
        """Wait for a whole state. Return False if the bring-up runs, but a stop keeps it silent."""
        until = time.monotonic() + self._profile.timeouts.answer
        ask_at = min(time.monotonic() + _ASK_AFTER, until)
        while missing := [t for t in self._needed if not (t.poll() or t.message)]:
            if time.monotonic() > ask_at and not self._pose.heard:
                if self._deactivated():
                    return False
                ask_at = min(time.monotonic() + _ASK_AFTER, until)
            if time.monotonic() > until:
                raise UserError(self._explain(missing[0]))
            time.sleep(0.02)
        self._convert()
        if self.wrong_pose:
            raise UserError(
                f"{self._pose.topic} cannot be used, as {self.wrong_pose}: check `base_frame` and "
                "`ros2.pose` in the profile."
            )
        return True

    def close(self) -> None:
        """Stop listening."""
        self._reader.destroy_node()

    def _deactivated(self) -> bool:
        """Return whether the controller that publishes the pose is loaded, and inactive."""
        names = self._names
        if not names.manager:
            return False
        states = states_now(names.manager, self._reader.get_namespace(), _ASK_AFTER)
        return any(f"/{name}/" in self._pose.topic for name in states if states[name] == "inactive")

    def _explain(self, missing: Newest) -> str:
        if missing.heard:
            return (
                f"{missing.topic} lacks the joints {', '.join(self._names.joint_names)}: correct "
                "`ros2.joint_names` in the profile."
            )
        if kind := missing.other_kind():
            return f"{missing.topic} is a {kind}: name another topic in the profile's `ros2`."
        return (
            f"cannot reach the robot {self._profile.name}, as {missing.topic} is silent: start its "
            "bring-up in this ROS_DOMAIN_ID and read its log, and add --network if it runs on "
            "another computer."
        )

    def _convert(self) -> None:
        pose, wrench = to_sample(self._pose.message, 0), to_sample(self._wrench.message, 0)
        self.wrong_pose = flaw(pose, self._profile.base_frame)
        if self.wrong_pose:
            self.flaw = f"{self._pose.topic} is wrong, as {self.wrong_pose}"
            return
        self.end, self.raw_wrench, self.time = sample_pose(pose), as_row(wrench), self._pose.time
        oldest = self.time - self._profile.timeouts.robot
        self.flaw = next((f"{t.topic} is silent" for t in self._needed if t.time < oldest), "")
        if self._wrench_frame is None:
            self._wrench_frame = wrench.frame
        elif wrench.frame != self._wrench_frame:
            self.flaw = (
                f"{self._wrench.topic} has changed its frame from '{self._wrench_frame}' to "
                f"'{wrench.frame}'"
            )
