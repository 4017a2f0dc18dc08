"""One simulated cell that keeps pace with a clock."""

import json
import math
from collections.abc import Callable

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import clamp_pose
from copilot_core.geometry import Pose, as_pose, displacement
from copilot_core.robot import RobotProfile
from copilot_core.task import Task
from copilot_core.task.cell_frame import CellFrame
from sim_training.world.cell import Cell
from sim_training.world.drives import ArmDrive, Joints
from sim_training.world.layout import draw_placement
from sim_training.world.physics import Placement, Truth
from sim_training.world.scene import PHYSICS_RATE

_ONLY = np.array([0])
_CATCH_UP = 15  # physics steps. After a longer stall, the rest of the time is dropped.
_CRAWL = np.array([0.01, 0.1]) / PHYSICS_RATE  # m and rad a step, by which a late target catches up
_AT_ONCE = 10.0  # m and rad
_MEMORY = 30  # physics steps over which a late target forgets how fast it was moved


class RealTimeCell:
    """A `Cell` that behaves as a robot does: it keeps its last target while time goes on.

    On a computer that cannot keep up, its time runs slow. The target then moves no faster in that
    time than it was moved in the clock's, or a gentle approach would become a blow.

    What it takes and returns is in the base frame. Only `cell` is in the cell's own.
    """

    def __init__(
        self,
        task: Task,
        robot: RobotProfile,
        seed: int,
        clock: Callable[[], float],
        parts: str = "",
    ) -> None:
        """`parts`, a JSON list of the fixed and the held part's poses, puts them in every scene."""
        self._parts = np.reshape(json.loads(parts or "[]"), (-1, 1, 7))
        self._task, self._clock, self.frame = task, clock, CellFrame.of(task)
        self._scenes, self._sensors = np.random.default_rng(seed).spawn(2)
        self.cell = Cell(task, robot, 1, self._sensors)
        self._drawn_from = [rng.bit_generator.state for rng in (self._scenes, self._sensors)]
        self.reset()

    def reset(self, again: bool = False) -> None:
        """Lay out a new scene, or the last one `again`, with the same errors of perception.

        Its trial's clock starts when the robot is first sent somewhere.
        """
        if again:
            self._scenes.bit_generator.state, self._sensors.bit_generator.state = self._drawn_from
        self._drawn_from = [rng.bit_generator.state for rng in (self._scenes, self._sensors)]
        placement = draw_placement(self._task, 1, self._scenes)
        if len(self._parts):
            poses = (self.frame.to_cell(Pose(p[:, :3], p[:, 3:])) for p in self._parts)
            placement = Placement(placement.tool, *poses)
        self.cell.start(_ONLY, placement)
        self._target = self._asked = self._acting = np.hstack([*placement.tool, [[1.0]]])
        self._speeds = np.zeros(2)  # m and rad a step of a target that is late; else zeros
        self._start, self._begun = placement.tool.position, False
        self.time = self._advanced_at = self._clock()
        self.seconds = 0.0  # that have been simulated of this scene

    def set_target(self, target: Pose, gripper: float | None) -> None:
        """Set where the robot is pulled to, and the gripper unless that is None."""
        target = self.frame.to_cell(target)
        grip = self._target[0, 7] if gripper is None else gripper
        self._target = np.hstack([*target, [[grip]]])
        self._begun |= bool(np.abs(target.position - self._start).max() > 1e-4)

    @property
    def truth(self) -> Truth:
        """How things are."""
        return self._in_base(self.cell.truth)

    @property
    def sensed(self) -> Truth:
        """What sensors make of that."""
        return self._in_base(self.cell.sensed)

    def _in_base(self, state: Truth) -> Truth:
        tool, fixed, held = map(self.frame.to_base, (state.tool, state.fixed, state.held))
        return Truth(tool, state.gripper, self.frame.pairs_to_base(state.wrench), fixed, held)

    def joints(self) -> Joints | None:
        """Return the state of the arm's joints, if there is an arm."""
        drive = self.cell.physics.drive
        return drive.joints(_ONLY) if isinstance(drive, ArmDrive) else None

    def advance(self, most: int = _CATCH_UP) -> bool:
        """Take up to `most` physics steps towards the present. Return whether any was due."""
        now = self._clock()
        if (due := int((now - self.time) * PHYSICS_RATE)) == 0:
            return False
        steps = min(due, most)
        self.time += max(steps, due - _CATCH_UP) / PHYSICS_RATE
        if steps < due or self._speeds.any():
            targets = self._late_targets(steps, (now - self._advanced_at) * PHYSICS_RATE)
        else:
            targets = np.repeat(self._target, steps, axis=0)
        self._asked, self._acting, self._advanced_at = self._target, targets[-1:], now
        self.cell.step(_ONLY, targets[None])
        self.seconds += steps / PHYSICS_RATE
        if not self._begun:
            self.cell.judge.reset(_ONLY)
        return True

    def _late_targets(self, steps: int, passed: float) -> Array:
        """Return (steps, 8) targets, when the clock has gone on by `passed` steps' time."""
        target, acting = as_pose(self._target), as_pose(self._acting)
        moved = _sizes(as_pose(self._asked), target) / max(passed, 1)
        speeds = np.maximum(moved, self._speeds * math.exp(-steps / _MEMORY))
        reach = np.arange(1, steps + 1)[:, None] * (speeds + _CRAWL)
        tool = self.cell.truth.tool  # What slackens the spring, as a hold does, acts at once.
        reach[:, _sizes(tool, target) <= _sizes(tool, acting)] = _AT_ONCE
        arrives = (_sizes(acting, target) <= reach[-1]).all()
        self._speeds = np.zeros(2) if arrives else np.maximum(speeds, 1e-12)
        poses = clamp_pose(target, acting, reach[:, :1], reach[:, 1:])
        return np.hstack([*poses, np.repeat(self._target[:, 7:], steps, axis=0)])


def _sizes(start: Pose, end: Pose) -> Array:
    return np.linalg.norm(displacement(start, end).reshape(2, 3), axis=1)
