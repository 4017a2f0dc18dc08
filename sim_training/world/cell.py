"""A simulated work cell: physics, sensors and a judge. Training and the live robot share it."""

import numpy as np

from copilot_core.arrays import Array, namespace, upload, zeros
from copilot_core.robot import RobotProfile
from copilot_core.task import Task
from sim_training.world.judge import Judge
from sim_training.world.perception import Perception
from sim_training.world.physics import Physics, Placement, Truth


class Cell:
    """n cells. `truth` is how they are; `sensed` is all that a copilot may know."""

    truth: Truth
    sensed: Truth

    def __init__(
        self,
        task: Task,
        robot: RobotProfile,
        n: int,
        rng: np.random.Generator,
        threads: int = 1,
        physics: Physics | None = None,
    ) -> None:
        """`physics` takes the place of the CPU's. `rng` must draw arrays of its kind."""
        self.physics = physics or Physics(task, robot, n, threads)
        self.judge = Judge(task, self.physics.parts, n, self.physics.like)
        self._perception = Perception(task, n, rng)
        self._gripper_command = zeros((n, 1), self.physics.like) + 1

    def start(self, rows: Array, placement: Placement) -> None:
        """Begin trials from the beginning."""
        self.physics.place(rows, placement)
        self._begin(rows, gripper=1.0)
        self.sensed = self._perception.sense(self.truth, self._gripper_command)

    def join(self, rows: Array, states: Array, seconds: Array) -> None:
        """Begin trials from saved states, `seconds` in, with the part already in the hand."""
        self.physics.restore(rows, states)
        self._begin(rows, gripper=0.0)
        self.judge.seconds[rows] = upload(seconds, self.physics.like)
        self._perception.keep_grasp(rows, self.truth)
        self.sensed = self._perception.sense(self.truth, self._gripper_command)

    def step(self, rows: Array, targets: Array) -> None:
        """Advance `rows` by one physics step per target: (rows, steps, 8), both on the host."""
        n, like = len(self._gripper_command), self.physics.like
        which, padded = zeros(n, like, bool), zeros((n, *targets.shape[1:]), like)
        which[rows], padded[rows] = True, upload(targets, like)
        self.advance(which, padded)

    def advance(self, which: Array, targets: Array) -> None:
        """Advance the cells of a mask by one physics step per target: (n, steps, 8)."""
        force = self.physics.advance(which, targets)
        where = namespace(which).where
        self._gripper_command = where(which[:, None], targets[:, -1, 7:], self._gripper_command)
        self.truth = self.physics.read()
        self.judge.update(which, force, self.truth)
        self.sensed = self._perception.sense(self.truth, self._gripper_command)

    def _begin(self, rows: Array, gripper: float) -> None:
        self.judge.reset(rows)
        self._perception.reset(rows)
        self._gripper_command[rows] = gripper
        self.truth = self.physics.read()
