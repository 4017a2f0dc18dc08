"""Simulated trials written as ordinary bags, without ROS."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import Pose, displace, from_rotvec
from copilot_core.policy_step import Assistant
from copilot_core.task.cell_frame import CellFrame
from copilot_core.topics import TYPES
from copilot_data.bags.reading.messages import RawMessage
from copilot_data.bags.writing.episode_writer import EpisodeWriter
from copilot_data.bags.writing.frames import image_message, info_message
from copilot_data.bags.writing.messages import motion_message
from sim_training.evaluation.trials import Trials, ended, policy_steps
from sim_training.rig import SUBSTEPS, Rig, Setup
from sim_training.world.drives import ArmDrive
from sim_training.world.judge import Outcome
from sim_training.world.scene import PHYSICS_RATE
from sim_training.world.views import Views
from surrogate.pilots import find_pilots

_POSE = TYPES["robot/pose"]
_STRIDE = 2  # physics steps between two reports of the robot's state


class CameraSetup(NamedTuple):
    """Which simulated cameras a bag gets, and what draws them."""

    views: Views
    names: list[str]


class TrialRecord(NamedTuple):
    """What a recorder would have heard of one trial."""

    topics: dict[str, tuple[Array, Array]]  # the physics steps, and a row of values for each
    labels: dict[str, str]
    seconds: float
    frame: str
    joints: list[str]  # the arm's
    fixed: Pose  # the true one

    def messages(self, start: int, camera_setup: CameraSetup | None = None) -> Iterator[RawMessage]:
        """Yield the messages in order, stamped from `start` in ns."""
        heard = [
            (step, topic, values)
            for topic, (steps, rows) in self.topics.items()
            for step, values in zip(steps.tolist(), rows, strict=True)
        ]
        for step, topic, values in sorted(heard, key=lambda entry: entry[0]):
            stamp = start + step * 10**9 // PHYSICS_RATE
            if topic != "sim/qpos":
                names = self.joints if topic == "robot/joint_states" else ["gripper"]
                yield motion_message(topic, stamp, values, self.frame, names)
            elif camera_setup:
                camera_setup.views.show(values, self.fixed)
                yield from _frames(camera_setup, stamp, self.frame, first=step == 0)


class TrialLog:
    """Runs the trials of a new rig, and keeps what a recorder would have heard of each."""

    def __init__(self, rig: Rig, copilot: Assistant | None = None) -> None:
        self._rig, self._copilot, self._frame = rig, copilot, CellFrame.of(rig.setup.task)
        self._rows: defaultdict[str, list[tuple[int, Array]]] = defaultdict(list)
        self._steps = 0  # of the physics
        self._ends = np.zeros(rig.n, int)
        sensed = rig.cell.sensed
        self._note_state(0, np.hstack([*sensed.tool, sensed.gripper, sensed.wrench]))
        self._note_scene()

    def run(self, on_step: Callable[[Rig], object] = lambda rig: None) -> "TrialLog":
        """Step until every trial has ended."""
        rig = self._rig
        for rows in policy_steps(rig, self._copilot):
            self._note("operator/gripper", self._steps, rig.command.gripper)
            if self._copilot:
                self._note("target/gripper", self._steps, rig.command.gripper)
            states = np.zeros((rig.n, SUBSTEPS, 14))
            states[rows] = rig.cell.physics.traced()
            states[..., 8:] += (rig.cell.sensed.wrench - rig.cell.truth.wrench)[:, None]  # noise
            for step in range(_STRIDE, SUBSTEPS + 1, _STRIDE):
                self._note_state(self._steps + step, states[:, step - 1])
            self._steps += SUBSTEPS
            self._ends[rows] = self._steps
            self._note_scene()
            on_step(rig)
        return self

    def seconds(self, trial: int) -> float:
        """Return how long a trial lasted."""
        return float(self._ends[trial] / PHYSICS_RATE)

    def take(self, trial: int) -> TrialRecord:
        """Return one trial, apart from the rig."""
        setup, cell, topics = self._rig.setup, self._rig.cell, {}
        for topic, rows in self._rows.items():
            heard = [(step, values[trial]) for step, values in rows if step <= self._ends[trial]]
            steps, values = map(np.array, zip(*heard, strict=True))
            topics[topic] = steps, values
        outcome = Outcome(cell.judge.outcome[trial])
        labels = {
            "task": setup.task.name,
            "sentence": setup.task.sentence,
            "robot": setup.robot.name,
            "outcome": "success" if outcome == Outcome.SUCCESS else "failure",
            "sim_outcome": outcome.name.lower(),
            "sim_seconds": f"{cell.judge.seconds[trial]:.2f}",
            "sim_peak_force": f"{cell.judge.peak_force[trial]:.1f}",
        }
        joints = cell.physics.arm.joint_names if cell.physics.arm else []
        fixed = self._frame.to_base(Pose(*(part[[trial]] for part in cell.truth.fixed)))
        return TrialRecord(
            topics, labels, self.seconds(trial), setup.robot.base_frame, joints, fixed
        )

    def write(
        self,
        trial: int,
        folder: Path,
        start: int,
        labels: dict[str, str],
        camera_setup: CameraSetup | None = None,
    ) -> Path:
        """Write one trial as the next episode of `folder`, stamped from `start` in ns."""
        take, writer = self.take(trial), EpisodeWriter(folder)
        for message in take.messages(start, camera_setup):
            writer.write(message)
        return writer.finish(take.labels | labels)

    def _note(self, topic: str, step: int, *parts: Array) -> None:
        """Keep values of the cell's frame, as a topic has them: in the base frame."""
        values = np.hstack(parts)
        if topic == "robot/wrench":
            values = self._frame.pairs_to_base(values)
        elif topic == "copilot/residual":
            values = self._frame.pairs_to_base(values)
            values = np.hstack([values[:, :3], from_rotvec(values[:, 3:])])
        elif TYPES.get(topic) == _POSE:
            values = np.hstack(self._frame.to_base(Pose(values[:, :3], values[:, 3:])))
        self._rows[topic].append((step, values))

    def _note_state(self, step: int, state: Array) -> None:
        self._note("robot/pose", step, state[:, :7])
        self._note("robot/gripper", step, state[:, 7:8])
        self._note("robot/wrench", step, state[:, 8:])

    def _note_scene(self) -> None:
        rig, step = self._rig, self._steps
        self._note("operator/pose", step, *rig.command.pose)
        self._note("robot/command", step, rig.target[:, :7])
        self._note("scene/fixed_pose", step, *rig.cell.sensed.fixed)
        self._note("scene/held_pose", step, *rig.cell.sensed.held)
        self._note("sim/qpos", step, rig.cell.physics.batch.qpos)
        if self._copilot:
            residual = rig.memory.residual
            self._note("target/pose", step, *displace(rig.command.pose, residual))
            self._note("copilot/residual", step, residual)
        if isinstance(drive := rig.cell.physics.drive, ArmDrive):
            self._note("robot/joint_states", step, *drive.joints(np.arange(rig.n))[:2])


def demonstrate(setup: Setup, episodes: int, seed: int, folder: Path) -> Trials:
    """Write unassisted trials of the simulated demonstrator as bags, failures included."""
    (pilot,) = find_pilots("demonstrator", setup.task).values()
    log = TrialLog(rig := Rig(setup, pilot, episodes, seed)).run()
    for trial in range(episodes):
        log.write(trial, folder, time.time_ns(), {"operator": "demonstrator", "device": "sim"})
    return ended(rig)


def _frames(camera_setup: CameraSetup, stamp: int, frame: str, first: bool) -> Iterator[RawMessage]:
    for name in camera_setup.names:
        color, depth, pose = camera_setup.views.shoot(name)
        if first:
            yield info_message(
                name, stamp, *camera_setup.views.size, camera_setup.views.matrix(name)
            )
        yield image_message(name, stamp, color)
        yield image_message(name, stamp, depth)
        yield motion_message(f"camera/{name}/pose", stamp, np.hstack(pose)[0], frame, kind=_POSE)
