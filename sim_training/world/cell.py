"""A simulated work cell: physics, sensors and a judge. Training and the live robot share it."""

from collections.abc import Sequence

import numpy as np

from copilot_core.arrays import Array, namespace, norm, upload, zeros
from copilot_core.robot import RobotProfile
from copilot_core.task import Task
from sim_training.world.force_sensors import open_sensor
from sim_training.world.judge import Judge
from sim_training.world.perception import Perception
from sim_training.world.physics import Physics, Placement, Truth
from sim_training.world.scene import PHYSICS_RATE


class Cell:
    """n cells. `truth` is how they are; `sensed` is all that a robot or a copilot may know."""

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
        sensors: Sequence[str] = (),
    ) -> None:
        """Make the cells.

        `physics` takes the place of the CPU's, and `rng` must draw arrays of its kind. Each trial
        draws one of `sensors`, if any are given, in place of the profile's force sensor.
        """
        self.physics = physics or Physics(task, robot, n, threads)
        self.judge = Judge(task, self.physics.parts, n, self.physics.like)
        self._perception = Perception(task, n, rng)
        self._sensor = open_sensor(sensors or [robot.sensor], n, rng)
        self._controller_reads = self.physics.connect(self._sensor)
        self._gripper_command = zeros((n, 1), self.physics.like) + 1

    @property
    def scene_age(self) -> Array:
        """The (n, 1) seconds since the sensed part poses were true."""
        return self._perception.age

    def start(self, rows: Array, placement: Placement) -> None:
        """Begin trials from the beginning."""
        self.physics.place(rows, placement)
        self._begin(rows, grasped=False)

    def join(self, rows: Array, states: Array, seconds: Array) -> None:
        """Begin trials from saved states, `seconds` in, with the part already in the hand."""
        self.physics.restore(rows, states)
        self._begin(rows, grasped=True)
        self.judge.seconds[rows] = upload(seconds, self.physics.like)

    def step(self, rows: Array, targets: Array) -> None:
        """Advance `rows` by one physics step per target: (rows, steps, 8), both on the host."""
        n, like = len(self._gripper_command), self.physics.like
        padded = zeros((n, *targets.shape[1:]), like)
        padded[rows] = upload(targets, like)
        self.advance(self._mask(rows), padded)

    def advance(self, which: Array, targets: Array) -> None:
        """Advance the cells of a mask by one physics step per target: (n, steps, 8)."""
        wrenches = self.physics.advance(which, targets)
        self.force = norm(wrenches[..., :3])[..., 0]  # (n, steps): its true size at each
        where, seconds = namespace(which).where, targets.shape[1] / PHYSICS_RATE
        self._gripper_command = where(which[:, None], targets[:, -1, 7:], self._gripper_command)
        self.truth = self.physics.read()
        self.judge.update(which, self.force, self.truth)
        self._perception.advance(self.truth, self._gripper_command, seconds)
        self._sense(wrenches, 0.0 if self._controller_reads else seconds)

    def _begin(self, rows: Array, grasped: bool) -> None:
        self.judge.reset(rows)
        self._gripper_command[rows] = float(not grasped)
        self.truth = self.physics.read()
        self._perception.reset(self._mask(rows), self.truth, grasped)
        self._sensor.reset(self._mask(rows))
        self._sense(self.truth.wrench[:, None], 0.0)

    def _sense(self, wrenches: Array, seconds: float) -> None:
        tool, gripper, *_ = self.truth
        reported = self._sensor.read(tool, wrenches, seconds)
        self.sensed = Truth(tool, gripper, reported, *self._perception.poses)

    def _mask(self, rows: Array) -> Array:
        which = zeros(len(self._gripper_command), self.physics.like, bool)
        which[rows] = True
        return which
