"""The bridge's target shaping, for n simulated robots at the physics rate."""

import numpy as np

from copilot_core.arrays import Array, namespace, upload, zeros
from copilot_core.command import clamp_pose
from copilot_core.geometry import Pose, as_pose
from copilot_core.robot.shaping import FeedForward, Path, follow, lead, on_side_of
from sim_training.world.scene import PHYSICS_RATE


class Shaper:
    """Keeps each robot's path and gains."""

    def __init__(self, gains: FeedForward, n: int, like: Array) -> None:
        self._gains = FeedForward(*(upload(np.tile(each, (n, 1)), like) for each in gains))
        self._path = Path(zeros((n, 7), like), zeros((n, 7), like))

    def rest(self, rows: Array, poses: Array) -> None:
        """Start the paths of `rows` at rest, at (rows, 7) poses."""
        self._path.pose[rows], self._path.velocity[rows] = poses, 0

    def tune(self, rows: Array, gains: FeedForward) -> None:
        """Give `rows` gains of their own, which are on the host."""
        for kept, given in zip(self._gains, gains, strict=True):
            kept[rows] = upload(given, kept)

    def apply(self, targets: Array, tool: Pose, max_error: tuple[float, float]) -> Array:
        """Return what the controllers are sent for (n, steps, 8) targets.

        That is within `max_error` of the tool, which is taken to move as the path does meanwhile.
        """
        xp, first, steps = namespace(targets), self._path.pose, []
        for goal in on_side_of(targets[..., :7].swapaxes(0, 1), first):
            self._path, acceleration = follow(self._path, goal, self._gains, 1 / PHYSICS_RATE)
            steps.append((*self._path, acceleration))
        poses, velocities, accelerations = (xp.stack(each) for each in zip(*steps, strict=True))
        sent = lead(Path(poses, velocities), accelerations, self._gains)
        tools = on_side_of(xp.concat(list(tool), axis=1), first) - first + poses
        near = clamp_pose(as_pose(sent), as_pose(tools), *max_error)
        return xp.concat([*(part.swapaxes(0, 1) for part in near), targets[..., 7:]], axis=-1)
