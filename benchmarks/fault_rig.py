"""A live session whose nodes can be ended and restarted, with a scripted hand on its device."""

import os
import random
import subprocess
import time
from collections.abc import Callable, Iterable
from typing import IO, NamedTuple

import numpy as np
from fault_wires import Tapped, Wires
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.geometry import Pose, displace, displacement
from copilot_core.inbox import sample_pose
from copilot_nodes.ros.messages import message_class, status_values
from copilot_nodes.ros.node import OK, Health, RigNode, make_executor
from copilot_nodes.session import PARENT_VARIABLE, NodeSpec, Session
from copilot_nodes.session.supervisor import node_command, stop_processes

_BRISK = 0.2  # m/s
_RATE = 100  # Hz of the hand
_PATIENCE = 90.0  # s
_DOWN = np.array([[1.0, 0, 0, 0]])


class Change(NamedTuple):
    """A message of `robot/status`."""

    time: float
    mode: str
    ready: bool
    armed: bool
    text: str


class Result(NamedTuple):
    """One injection."""

    name: str
    correcting: bool  # when it came
    seconds: float | None  # to the hold, or until the correction had gone
    problems: list[str]


class FaultRig(RigNode):
    """`surprises` lists each hold that no fault caused, and each press that was not obeyed."""

    def __init__(self, session: Session, log: IO[str], seed: int, services: Iterable[str]) -> None:
        super().__init__("faults")
        self.session, self._log, self.rng = session, log, random.Random(seed)
        self.specs: list[NodeSpec] = session.nodes()
        self.environment = os.environ | {PARENT_VARIABLE: str(os.getpid())}
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.wires = Wires(self, self.rng)
        self.changes = [Change(0.0, "", False, False, "")]
        self.surprises: list[str] = []
        self.began = 0.0  # when the present fault came
        self.hand, self.pressed, self.grip = Pose(np.zeros((1, 3)), _DOWN), False, 1.0
        self._goal, self._speed, self._moved_at = self.hand, 0.0, time.monotonic()
        self.offer("input/pose", "input/engaged", "input/gripper")
        self.watch("robot/pose")
        # Only a message that is taken by hand, on a node that nothing spins, says when it was sent.
        self._ear = Node("faults_status")
        qos = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
        status = message_class("robot/status")
        self._statuses = self._ear.create_subscription(status, "robot/status", lambda _: None, qos)
        names = ("robot/recover", "robot/stop", *services)
        self._callers = {name: self.create_client(Trigger, name) for name in names}
        self.every(1 / _RATE, self._take_statuses)
        self.every(1 / _RATE, self._move_hand)
        self._spinner = make_executor()
        self._spinner.add_node(self)

    def health(self) -> Health:
        """Return nothing of interest."""
        return OK, "", {}

    def close(self) -> None:
        """Stop the nodes."""
        stop_processes(self.processes.values())
        self._spinner.shutdown()
        self._ear.destroy_node()
        self.destroy_node()

    def start_all(self) -> None:
        """Start every node."""
        for spec in self.specs:
            self.start(spec.name)

    def start(self, name: str, **parameters: str) -> None:
        """Start one node."""
        (spec,) = (spec for spec in self.specs if spec.name == name)
        command = node_command(Tapped(name, spec.parameters | parameters), "/")
        self.processes[name] = subprocess.Popen(
            command, env=self.environment, stdout=self._log, stderr=self._log
        )

    def restart(self, name: str) -> None:
        """Start a node that is ending, and wait until the new one does its work."""
        self.require(lambda: self.processes[name].poll() is not None, f"{name} has ended")
        began = time.time()
        self.start(name)
        if name == "robot_bridge":
            self.require(lambda: self.status.time > began, "the new bridge is heard")
        elif name != "recorder":
            topic = "target/pose" if name == "copilot" else "operator/status"
            heard: list[object] = []
            listener = self.listen(topic, heard.append)
            self.require(lambda: heard, f"the new {name} sends {topic}")
            self.destroy_subscription(listener)
        # Until DDS has forgotten a killed node, that counts as a second publisher.
        topics = ("operator/pose", "target/pose", "robot/status")
        self.require(lambda: max(map(self.count_publishers, topics)) == 1, "the dead are forgotten")

    @property
    def status(self) -> Change:
        """What the bridge last said."""
        return self.changes[-1]

    @property
    def following(self) -> bool:
        """Whether the bridge last said so."""
        return self.status.mode == "following"

    def wait(self, seconds: float, done: Callable[[], object] = bool) -> bool:
        """Let the graph run for that long, or until `done`; return whether it is."""
        deadline = time.monotonic() + seconds
        while not done():
            if time.monotonic() > deadline:
                return False
            self._spinner.spin_once(timeout_sec=0.01)
        return True

    def require(self, done: Callable[[], object], what: str) -> None:
        """Wait for something without which the run cannot go on."""
        if not self.wait(_PATIENCE, done):
            said = self.status.text
            raise UserError(f"gave up waiting until {what} ({said}): see {self._log.name}.")

    def call(self, service: str) -> str:
        """Call a service until it agrees, and return its sentence."""
        client, deadline, said = self._callers[service], time.monotonic() + _PATIENCE, "no answer"
        while time.monotonic() < deadline:
            self.require(client.service_is_ready, f"{service} is there")
            future = client.call_async(Trigger.Request())
            if self.wait(5, future.done):
                said = future.result().message
                if future.result().success:
                    return said
            self.wait(0.1)
        raise UserError(f"{service} never agreed ({said}): see {self._log.name}.")

    def recover(self) -> None:
        """Leave a stop or a fault."""
        self.see_through("robot/recover", "recovering")

    def see_through(self, service: str, doing: str) -> None:
        """Call one of the bridge's services, and wait while it says that it is `doing` that."""
        self.call(service)
        asked = time.time()
        self.require(lambda: self.status.time > asked, "the bridge is heard")
        self.require(lambda: f"{doing}:" not in self.status.text, f"{doing} has ended")

    def engage(self) -> None:
        """Let go until the bridge is ready, and press once."""
        self.pressed, released = False, time.time()

        def ready() -> bool:
            if self.status.mode in ("stopped", "fault"):
                self.recover()
            return self.status.ready and self.status.time > released and self.fresh("robot/pose")

        self.require(ready, "the bridge is ready")
        self.hand = self._goal = self.pose_of("robot/pose")
        self.wait(2 / _RATE)
        self.pressed, since = True, len(self.changes)
        self.require(lambda: not self.status.ready, "the press is heard")
        if not any(change.mode == "following" for change in self.changes[since:]):
            self.surprises.append(f"a press was not obeyed ({self.status.text})")

    def go(self, position: Array) -> None:
        """Take the hand there. The deadman must have been pressed."""
        while True:
            self.aim(position, _BRISK)
            self.require(lambda: self.hand is self._goal or not self.following, "the hand arrives")
            if not self.wait(0.05, lambda: not self.following):
                return
            self.note_surprise()
            self.engage()

    def note_surprise(self) -> None:
        """Note that the arm holds, although no fault is present."""
        self.surprises.append(f"the arm held between two faults ({self.status.text})")

    def aim(self, position: Array, speed: float) -> None:
        """Set the hand moving."""
        self._goal, self._speed = Pose(position, _DOWN), speed

    def fresh(self, topic: str) -> bool:
        """Return whether a watched topic has just been heard."""
        return bool((sample := self.sample(topic)) and sample.age < 0.1)

    def pose_of(self, topic: str) -> Pose:
        """Return a watched topic's pose."""
        sample = self.sample(topic)
        assert sample
        return sample_pose(sample)

    def _move_hand(self) -> None:
        now = time.monotonic()
        reach, self._moved_at = self._speed * min(now - self._moved_at, 2 / _RATE), now
        if self.hand is not self._goal:
            way = displacement(self.hand, self._goal)
            left = max(np.linalg.norm(way[0, :3]), 0.1 * np.linalg.norm(way[0, 3:]))
            self.hand = self._goal if left <= reach else displace(self.hand, way * reach / left)
        self.send("input/pose", self.now(), *self.hand)
        self.send_message("input/engaged", Bool(data=self.pressed))
        self.send("input/gripper", self.now(), np.array([[self.grip]]))

    def _take_statuses(self) -> None:
        with (handle := self._statuses.handle):
            while taken := handle.take_message(self._statuses.msg_type, False):
                values, sent = status_values(taken[0]), taken[1]["source_timestamp"] / 1e9
                ready, armed = (values[key] == "true" for key in ("ready", "armed"))
                self.changes.append(Change(sent, values["mode"], ready, armed, taken[0].message))
