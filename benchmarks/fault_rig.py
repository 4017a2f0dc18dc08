"""A live session with a scripted operator who keeps missing the hole, and a log of the arm."""

import os
import random
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from fault_wires import Tapped, Wires
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from copilot_core.arrays import Array
from copilot_core.bundle import Copilot
from copilot_core.errors import UserError
from copilot_core.geometry import Pose, displace, displacement
from copilot_nodes.inbox import as_pose
from copilot_nodes.messages import message_class, status_values, to_sample
from copilot_nodes.node import OK, Health, RigNode, make_executor
from copilot_nodes.session import PARENT_VARIABLE, Session
from copilot_nodes.supervisor import node_command, stop_processes

CREEP = 0.01  # m/s of the hand during a fault
_BRISK, _GENTLE = 0.2, 0.04  # m/s
_RATE = 100  # Hz of the hand
_PATIENCE = 40.0  # s, which outlasts DDS's memory of a killed node
_MISS = 0.003  # m
_UP, _DOWN = np.array([0, 0, 1.0]), np.array([[1.0, 0, 0, 0]])


class Target(NamedTuple):
    """A message of `robot/command`, with what was known when it came."""

    time: float  # s
    position: Array
    command: Array  # the operator's
    tool: Array


class Change(NamedTuple):
    """A message of `robot/status`."""

    time: float
    mode: str


class FaultRig(RigNode):
    """Starts the nodes itself, so that it can end and restart any of them."""

    def __init__(self, session: Session, log: IO[str], seed: int) -> None:
        super().__init__("faults")
        self.session, self._log, self.rng = session, log, random.Random(seed)
        self.bundle = Copilot(session.copilot).folder  # Opened now: later it would stall the hand.
        self.wires = Wires(self, self.rng)
        self.targets: list[Target] = []
        self.changes: list[Change] = []
        self.finished_episodes: list[Path] = []
        self.hand, self.pressed, self._grip = Pose(np.zeros((1, 3)), _DOWN), False, 1.0
        self._goal, self._speed, self._moved_at = self.hand, 0.0, time.monotonic()
        self.offer("input/pose", "input/engaged", "input/gripper")
        self.watch("robot/pose", "sim/fixed_pose", "sim/held_pose", "copilot/status")
        self.listen("robot/command", self._note_target, depth=100)
        qos = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
        # The events executor is far cheaper, but cannot tell when a message was sent.
        self._ear, self._slow = Node("faults_status"), SingleThreadedExecutor()
        status = message_class("robot/status")
        self._ear.create_subscription(status, "robot/status", self._note, qos)
        self._slow.add_node(self._ear)
        self.every(1 / _RATE, lambda: self._slow.spin_once(timeout_sec=0))
        services = ("sim/reset", "robot/recover", "recorder/start", "recorder/success")
        self._callers = {name: self.create_client(Trigger, name) for name in services}
        self.every(1 / _RATE, self._move_hand)
        self._spinner = make_executor()
        self._spinner.add_node(self)
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        for spec in session.nodes():
            self.start(spec.name)

    def health(self) -> Health:
        """Return nothing of interest."""
        return OK, "", {}

    def close(self) -> None:
        """Stop the nodes."""
        stop_processes(self.processes.values())
        self._spinner.shutdown()
        self._slow.shutdown()

    def start(self, name: str, **parameters: str) -> None:
        """Start one node."""
        (spec,) = (spec for spec in self.session.nodes() if spec.name == name)
        command = node_command(Tapped(name, spec.parameters | parameters), "/")
        environment = os.environ | {PARENT_VARIABLE: str(os.getpid())}
        self.processes[name] = subprocess.Popen(
            command, env=environment, stdout=self._log, stderr=self._log
        )

    @property
    def following(self) -> bool:
        """Whether the bridge last said so."""
        return bool(self.changes) and self.changes[-1].mode == "following"

    @property
    def correction(self) -> float:
        """The metres between the newest target and the operator's command."""
        return float(np.linalg.norm(self.targets[-1].position - self.targets[-1].command))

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
            raise UserError(f"gave up waiting until {what}: see {self._log.name}.")

    def await_single_publishers(self) -> None:
        """Wait until DDS has forgotten a killed node, which would count as a second publisher."""
        topics = ("operator/pose", "target/pose", "robot/status")
        self.require(lambda: max(map(self.count_publishers, topics)) == 1, "the dead are forgotten")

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

    def engage(self) -> None:
        """Let go and press again, until the bridge follows."""
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            self.pressed = False
            self.wait(0.1)
            if self.changes and self.changes[-1].mode == "fault":  # A starved bridge's stale state
                self.call("robot/recover")
            self.require(lambda: self._fresh("robot/pose"), "the robot is heard")
            self.hand = self._goal = self._pose("robot/pose")
            self.wait(0.05)
            self.pressed = True
            if self.wait(0.3, lambda: self.following):
                return
        raise UserError(f"the bridge never followed again: see {self._log.name}.")

    def miss_the_hole(self) -> bool:
        """Press the peg on the hole's rim, and return whether the copilot began to correct."""
        self.require(lambda: self._fresh("sim/fixed_pose"), "the scene is heard")
        while not self._carrying():
            self._pick()
        mouth = self._pose("sim/fixed_pose").position
        self._place(self._pose("sim/held_pose").position * (1 - _UP) + (mouth + 0.003) * _UP)
        angle = self.rng.uniform(0, 2 * np.pi)
        rim = mouth + _MISS * np.array([np.cos(angle), np.sin(angle), 0])
        self._place(rim + 0.003 * _UP)
        self._aim(self.hand.position - 0.012 * _UP, _GENTLE)
        correcting = self.wait(1, lambda: self.following and self.correction > 0.001)
        self._aim(self.hand.position - 0.01 * _UP, CREEP)
        return correcting

    def _pick(self) -> None:
        self.pressed, self._grip = False, 1.0
        self.call("sim/reset")
        self.wait(0.2)
        grasp = self._pose("sim/held_pose").position + self.task.grasp.height * _UP
        self._go(grasp + 0.03 * _UP)
        self._go(grasp)
        self._grip = 0.0
        self.wait(0.6)
        self._go(grasp + 0.05 * _UP)
        above = self._pose("sim/fixed_pose").position + 0.015 * _UP
        self._place(above)

    def _carrying(self) -> bool:
        peg, mouth = self._pose("sim/held_pose").position, self._pose("sim/fixed_pose").position
        grasp = peg + self.task.grasp.height * _UP
        slipped = np.linalg.norm(self._pose("robot/pose").position - grasp) > 0.006
        return not (self._grip or slipped or np.linalg.norm(peg - mouth) > 0.05)

    def _place(self, position: Array) -> None:
        """Take the peg's leading end there."""
        offset = self._pose("robot/pose").position - self._pose("sim/held_pose").position
        self._go(position + offset)

    def _go(self, position: Array) -> None:
        while True:
            if not self.following:
                self.engage()
            self._aim(position, _BRISK)
            self.require(lambda: self.hand is self._goal or not self.following, "the hand arrives")
            if self.following:
                self.wait(0.1)
                return

    def _aim(self, position: Array, speed: float) -> None:
        self._goal, self._speed = Pose(position, _DOWN), speed

    def _move_hand(self) -> None:
        now = time.monotonic()
        reach, self._moved_at = self._speed * min(now - self._moved_at, 2 / _RATE), now
        way = displacement(self.hand, self._goal)
        left = max(np.linalg.norm(way[0, :3]), 0.1 * np.linalg.norm(way[0, 3:]))
        self.hand = self._goal if left <= reach else displace(self.hand, way * reach / left)
        self.send("input/pose", self.now(), *self.hand)
        self.send_message("input/engaged", Bool(data=self.pressed))
        self.send("input/gripper", self.now(), np.array([[self._grip]]))

    def _fresh(self, topic: str) -> bool:
        return bool((sample := self.sample(topic)) and sample.age < 0.1)

    def _pose(self, topic: str) -> Pose:
        sample = self.sample(topic)
        assert sample
        return as_pose(sample)

    def _note_target(self, message: Any) -> None:
        command, tool = self.wires.newest.get("operator/pose"), self.sample("robot/pose")
        if command and tool:
            target = to_sample(message, 0)
            asked = to_sample(deserialize_message(command, type(message)), 0)
            places = (np.array(sample.values[:3]) for sample in (target, asked, tool))
            self.targets.append(Target(target.stamp / 1e9, *places))

    def _note(self, message: Any, info: dict[str, int]) -> None:
        self.changes.append(Change(info["source_timestamp"] / 1e9, status_values(message)["mode"]))
