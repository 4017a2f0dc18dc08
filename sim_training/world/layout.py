"""Random starting scenes."""

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import Pose, compose, from_rotvec, multiply, turn
from copilot_core.task import Task
from sim_training.world.own_parts.holder import holder_pose
from sim_training.world.parts import parts_of
from sim_training.world.physics import Placement

POINTING_DOWN = np.array([1.0, 0.0, 0.0, 0.0])
_LOWEST_TOOL = 0.02  # m above the held part's top


def draw_placement(
    task: Task, n: int, rng: np.random.Generator, starts: Array | None = None
) -> Placement:
    """Return n scenes scattered around the task's layout.

    Args:
        task: Gives the layout and its spreads.
        n: How many scenes.
        rng: The source of chance.
        starts: Recorded scenes to scatter around instead: rows of the held part's x and y and
            the tool's position, both from the fixed part, then the tool's quaternion.
    """
    layout, parts = task.layout, parts_of(task)
    fixed = np.tile([*layout.fixed, parts.mouth_height], (n, 1))
    held, tool = np.tile([*layout.held, 0.0], (n, 1)), np.tile(layout.tool, (n, 1))
    orientation = np.tile(pointing_in(task), (n, 1))
    if starts is not None:
        chosen = starts[rng.integers(len(starts), size=n)]
        held[:, :2], tool = fixed[:, :2] + chosen[:, :2], fixed + chosen[:, 2:5]
        orientation = chosen[:, 5:]

    fixed[:, :2] += rng.normal(0, layout.position_spread, (n, 2))
    held[:, :2] += rng.normal(0, layout.position_spread, (n, 2))
    tool = tool + rng.normal(0, layout.position_spread, (n, 3))
    gap = held[:, :2] - fixed[:, :2]
    distance = np.linalg.norm(gap, axis=1, keepdims=True)
    held[:, :2] = fixed[:, :2] + gap * np.maximum(parts.apart / distance, 1.0)
    tool[:, 2] = np.maximum(tool[:, 2], task.parts.length + _LOWEST_TOOL)

    def heading() -> Array:
        spread = layout.heading_spread
        angle = rng.uniform(-np.pi, np.pi, n) if spread is None else rng.normal(0, spread, n)
        return from_rotvec(np.outer(layout.heading + angle, [0, 0, 1]))

    orientation = turn(orientation, rng.normal(0, layout.angle_spread, (n, 3)))
    placement = Placement(Pose(tool, orientation), Pose(fixed, heading()), Pose(held, heading()))
    if layout.holder:
        return placement._replace(held=compose(placement.fixed, holder_pose(task, parts)))
    return placement


def pointing_in(task: Task) -> Array:
    """Return the tool's quaternion when it is square to the parts."""
    about_z = from_rotvec(np.array([0, 0, task.layout.heading]))
    return multiply(about_z, POINTING_DOWN) if task.layout.heading else POINTING_DOWN
