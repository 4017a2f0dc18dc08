"""A scripted operator who keeps missing the hole, and a log of what the arm is sent."""

import math
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from fault_rig import FaultRig
from rclpy.serialization import deserialize_message

from copilot_core.arrays import Array
from copilot_core.bundle import Copilot
from copilot_core.inbox import Sample
from copilot_nodes.ros.messages import to_sample
from copilot_nodes.session import Session

CREEP = 0.01  # m/s of the hand during a fault
_GENTLE = 0.04  # m/s
_MISS = 0.003  # m
_UP = np.array([0, 0, 1.0])


class Target(NamedTuple):
    """A message of `robot/command`, with what was known when it came."""

    time: float  # s
    position: Array
    command: Array  # the operator's
    tool: Array
    orientation: Array


class PegRig(FaultRig):
    """A session with a simulated robot, the copilot and the recorder."""

    def __init__(self, session: Session, log: IO[str], seed: int) -> None:
        self.bundle = Copilot(session.copilot).folder  # Opened now: later it would stall the hand.
        super().__init__(session, log, seed, ("sim/reset", "recorder/start", "recorder/success"))
        self.targets: list[Target] = []
        self.finished_episodes: list[Path] = []
        self.peak_force = 0.0
        self.watch("sim/fixed_pose", "sim/held_pose")
        self.listen("robot/command", self._note_target, depth=100)
        self.listen_for_samples("robot/wrench", self._note_force)
        self.start_all()

    @property
    def correction(self) -> float:
        """The metres between the newest target and the operator's command."""
        return float(np.linalg.norm(self.targets[-1].position - self.targets[-1].command))

    def miss_the_hole(self) -> bool:
        """Press the peg on the hole's rim, and return whether the copilot began to correct."""
        self.require(lambda: self.fresh("sim/fixed_pose"), "the scene is heard")
        while not self._carrying():
            self._pick()
        if not self.following:
            self.engage()
        mouth = self.pose_of("sim/fixed_pose").position
        self._place(self.pose_of("sim/held_pose").position * (1 - _UP) + (mouth + 0.003) * _UP)
        angle = self.rng.uniform(0, 2 * np.pi)
        rim = mouth + _MISS * np.array([np.cos(angle), np.sin(angle), 0])
        self._place(rim + 0.003 * _UP)
        self.aim(self.hand.position - 0.012 * _UP, _GENTLE)
        correcting = self.wait(1, lambda: self.following and self.correction > 0.001)
        self.aim(self.hand.position - 0.01 * _UP, CREEP)
        return correcting

    def _pick(self) -> None:
        self.pressed, self.grip = False, 1.0
        self.call("sim/reset")
        self.wait(0.2)
        self.engage()
        grasp = self.pose_of("sim/held_pose").position + self.task.grasp.height * _UP
        self.go(grasp + 0.03 * _UP)
        self.go(grasp)
        self.grip = 0.0
        self.wait(0.6)
        self.go(grasp + 0.05 * _UP)
        above = self.pose_of("sim/fixed_pose").position + 0.015 * _UP
        self._place(above)

    def _carrying(self) -> bool:
        peg, mouth = self.pose_of("sim/held_pose").position, self.pose_of("sim/fixed_pose").position
        grasp = peg + self.task.grasp.height * _UP
        slipped = np.linalg.norm(self.pose_of("robot/pose").position - grasp) > 0.006
        return not (self.grip or slipped or np.linalg.norm(peg - mouth) > 0.05)

    def _place(self, position: Array) -> None:
        """Take the peg's leading end there."""
        offset = self.pose_of("robot/pose").position - self.pose_of("sim/held_pose").position
        self.go(position + offset)

    def _note_force(self, wrench: Sample) -> None:
        self.peak_force = max(self.peak_force, math.hypot(*wrench.values[:3]))

    def _note_target(self, message: Any) -> None:
        command, tool = self.wires.newest.get("operator/pose"), self.sample("robot/pose")
        if command and tool:
            target = to_sample(message, 0)
            asked = to_sample(deserialize_message(command, type(message)), 0)
            position, asked_at, tool_at = (np.array(s.values[:3]) for s in (target, asked, tool))
            turned = np.array(target.values[3:])
            self.targets.append(Target(target.stamp / 1e9, position, asked_at, tool_at, turned))
