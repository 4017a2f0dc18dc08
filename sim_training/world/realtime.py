"""One simulated cell that keeps pace with a clock."""

import json
from collections.abc import Callable

import numpy as np

from copilot_core.cell_frame import CellFrame
from copilot_core.geometry import Pose
from copilot_core.robot import RobotProfile
from copilot_core.task import Task
from sim_training.world.cell import Cell
from sim_training.world.controllers import Joints
from sim_training.world.drives import ArmDrive
from sim_training.world.layout import draw_placement
from sim_training.world.physics import Placement, Truth
from sim_training.world.scene import PHYSICS_RATE

_ONLY = np.array([0])
_CATCH_UP = 15  # physics steps. After a longer stall, the rest of the time is dropped.


class RealTimeCell:
    """A `Cell` that behaves as a robot does: it keeps its last target while time goes on.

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
        self._target = np.hstack([*placement.tool, [[1.0]]])
        self._start, self._begun = placement.tool.position, False
        self.time = self._clock()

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

    def advance(self) -> bool:
        """Step up to the present, and return whether that took any step."""
        steps = int((self._clock() - self.time) * PHYSICS_RATE)
        if steps == 0:
            return False
        self.time += steps / PHYSICS_RATE
        self.cell.step(_ONLY, np.repeat(self._target[:, None], min(steps, _CATCH_UP), axis=1))
        if not self._begun:
            self.cell.judge.reset(_ONLY)
        return True
