"""Scripted motions on exactly placed parts, for tests of the physics."""

import numpy as np

from copilot_core.geometry import Pose, from_rotvec, relative, to_matrix, turn
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.world.cell import Cell
from sim_training.world.layout import POINTING_DOWN
from sim_training.world.physics import Placement


class Workbench:
    """Picks n parts squarely. Targets are then given for the part, in the fixed part's frame."""

    def __init__(self, name, headings=(0.0,)):
        self.task, self.n = load_task(name), len(headings)
        n, grasp = self.n, self.task.grasp.height
        self.cell = Cell(self.task, load_robot("gripper"), n, np.random.default_rng(0))
        self.rows, mouth = np.arange(n), self.cell.physics.parts.mouth_height
        self._origin = np.array([0.5, 0.0, mouth + grasp])
        upright = np.tile([0.0, 0, 0, 1], (n, 1))
        tool = Pose(np.tile([0.5, -0.15, grasp], (n, 1)), np.tile(POINTING_DOWN, (n, 1)))
        fixed = Pose(np.tile([0.5, 0, mouth], (n, 1)), upright)
        held = Pose(np.tile([0.5, -0.15, 0], (n, 1)), from_rotvec(np.outer(headings, [0, 0, 1])))
        self.cell.start(self.rows, Placement(tool, fixed, held))
        self._at = dict(x=0.0, y=-0.15, z=-mouth, tilt=0.0, yaw=0.0, grip=1.0)
        self.move(0.2, grip=0).move(0.5).move(0.5, z=0.01).move(0.8, y=0).move(0.3)

    def move(self, seconds, **to):
        """Move steadily to new values of x, y, z, tilt (about x), yaw and grip."""
        steps, start, end = round(seconds * 15), self._at, self._at | to
        for step in range(steps):
            share = (step + np.arange(1, 11) / 10) / steps + np.zeros((self.n, 1))
            x, y, z, tilt, yaw, grip = (
                (np.reshape(start[k], (-1, 1)) * (1 - share) + np.reshape(end[k], (-1, 1)) * share)
                for k in start
            )
            turned = turn(POINTING_DOWN, yaw[..., None] * [0, 0, 1])
            orientation = turn(turned, tilt[..., None] * [1, 0, 0])
            position = self._origin + np.stack([x, y, z], axis=-1)
            self.cell.step(self.rows, np.concatenate([position, orientation, grip[..., None]], -1))
            self.cell.judge.seconds[:] = 0
        self._at = end
        return self

    @property
    def part(self):
        return relative(self.cell.truth.fixed, self.cell.truth.held)

    @property
    def height(self):
        return self.part.position[:, 2]

    @property
    def heading(self):
        axes = to_matrix(self.part.orientation)
        return np.arctan2(axes[:, 1, 0], axes[:, 0, 0])

    @property
    def outcome(self):
        return self.cell.judge.outcome
