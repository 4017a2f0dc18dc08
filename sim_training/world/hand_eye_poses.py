"""A simulated hand-eye calibration: the arm shows a camera the card from many poses."""

from collections.abc import Iterator

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import Pose, compose, displace, from_rotvec, multiply
from copilot_core.robot import RobotProfile
from copilot_core.task import Task
from copilot_core.task.grasp import UPRIGHT
from sim_training.world.layout import POINTING_DOWN
from sim_training.world.physics import Physics, Placement
from sim_training.world.views import Shot, Views

CARD = "card"  # the sheet's name
_WANDER = np.array([0.03, 0.04, 0.02, 0.3, 0.3, 0.45])  # m and rad, at most, about the middle pose
_FACING = multiply(from_rotvec(np.array([0, 2.2, 0])), from_rotvec(np.array([0, 0, np.pi / 2])))
_IN_HAND = Pose(np.array([[0.05, 0, 0.04]]), _FACING[None])  # forward and up, below the fingers


def hand_eye_poses(
    views: Views, task: Task, robot: RobotProfile, camera: str, count: int, rng: np.random.Generator
) -> Iterator[tuple[Pose, Shot]]:
    """Yield the tool's pose and a picture. The card is in the hand, or for `wrist`, lies still."""
    physics, only = Physics(task, robot, 1, 1), np.array([0])
    middle = np.mean([task.layout.fixed, task.layout.held], axis=0)

    def at(x: float, z: float, orientation: Array = UPRIGHT) -> Pose:
        return Pose(np.array([[middle[0] + x, middle[1], z]]), orientation[None])

    aside = at(-1.0, 0.0)
    for _ in range(count):
        tool = displace(at(0, 0.14, POINTING_DOWN), rng.uniform(-_WANDER, _WANDER)[None])
        physics.place(only, Placement(tool, aside, aside))
        views.lay(CARD, at(0.1, 0.001) if camera == "wrist" else compose(tool, _IN_HAND))
        views.show(physics.batch.qpos[0], aside)
        yield tool, views.shoot(camera, depth=False)
    views.lay(CARD, aside)
