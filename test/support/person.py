"""A simulated operator outside the session, on the `topic` device, as a person would be."""

import time

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool

from copilot_core.command import POLICY_RATE, Command
from copilot_core.geometry import Pose, displace, displacement
from copilot_core.inbox import as_row, sample_pose
from copilot_core.pilot import View
from copilot_nodes.ros.messages import fill, message_class, to_sample

from support.graph import Probe, until

_SEEN = ("robot/pose", "robot/gripper", "robot/wrench", "sim/fixed_pose", "sim/held_pose")


class Person(Probe):
    """Arms the robot, and performs episodes on the rehearsal arm."""

    def __init__(self):
        here = Pose(np.zeros((1, 3)), np.array([[1.0, 0, 0, 0]]))
        self._newest, self._move = {}, (here, here, 0.0)
        super().__init__()
        self.position = np.zeros(3)  # which only tells a Probe that there is a device
        for topic in _SEEN:
            self.node.create_subscription(
                message_class(topic),
                topic,
                lambda data, topic=topic: self._newest.update({topic: data}),
                qos_profile_sensor_data,
                raw=True,
            )

    def arm(self):
        self.until_says("robot_bridge", "not armed")
        until(lambda: self.call("robot/arm").success, "it can be armed")
        until(lambda: self.status("robot_bridge")["armed"] == "true", "it is armed")

    def new_scene(self):
        self.engaged, self.gripper = False, 1.0
        until(lambda: self.status("robot_bridge")["mode"] != "following", "the arm holds")
        assert self.call("sim/reset").success
        if self.status("robot_bridge")["mode"] == "fault":
            self.call("robot/recover")
        until(lambda: self.status("sim").get("outcome") == "running", "the scene is new")
        until(lambda: len(self._newest) == len(_SEEN), "the scene is in sight")
        time.sleep(0.5)

    def perform(self, pilot, max_error):
        """Record one episode in a new scene, and return whether it succeeded."""
        self.new_scene()
        until(lambda: self.call("recorder/start").success, "the recorder starts")
        succeeded = self.attempt(pilot, max_error)
        time.sleep(0.3)
        assert self.call("recorder/success" if succeeded else "recorder/failure").success
        self.engaged = False
        return succeeded

    def attempt(self, pilot, max_error):
        """Drive until the simulator has judged, or the arm holds. Return whether it succeeded."""
        view = self._view(max_error)
        pilot.reset(np.ones(1, bool), view)
        goal = Command(view.tool, np.ones((1, 1)))
        self._move = (goal.pose, goal.pose, 0.0)
        self.press()
        acted = float(self.status("sim")["seconds"])
        while (sim := self.status("sim"))["outcome"] == "running":
            if self.status("robot_bridge")["mode"] != "following":
                break
            # On a busy computer the arm runs slow, and the pilot must not outrun it.
            if not 0 < float(sim["seconds"]) < acted - 0.15:
                before, goal = goal, pilot.act(self._view(max_error))
                self._move = (before.pose, goal.pose, time.monotonic())
                self.gripper, acted = float(goal.gripper[0, 0]), acted + 1 / POLICY_RATE
            time.sleep(1 / POLICY_RATE)
        return self.status("sim")["outcome"] == "success"

    def _view(self, max_error):
        tool, gripper, wrench, fixed, held = (
            to_sample(deserialize_message(self._newest[topic], message_class(topic)), 0)
            for topic in _SEEN
        )
        seen = (
            sample_pose(tool),
            as_row(gripper),
            as_row(wrench),
            sample_pose(fixed),
            sample_pose(held),
        )
        return View(*seen, np.zeros((1, 6)), max_error)

    def _publish(self):
        start, end, began = self._move
        share = min((time.monotonic() - began) * POLICY_RATE, 1)
        message, pose = PoseStamped(), displace(start, share * displacement(start, end))
        fill(message, np.hstack(pose)[0].tolist(), 0, "")
        self._pose.publish(message)
        self._deadman.publish(Bool(data=self.engaged))
        if self.gripper is not None:
            self._gripper.publish(JointState(position=[self.gripper]))
