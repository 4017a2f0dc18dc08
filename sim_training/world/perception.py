"""What a real cell's sensors would report of the simulated truth."""

import numpy as np

from copilot_core.arrays import Array, constant, may_any, norm, select, upload, zeros
from copilot_core.command import CLOSED_BELOW, OPEN_ABOVE
from copilot_core.geometry import Pose, compose, relative, turn
from copilot_core.task import Task
from sim_training.world.physics import Truth

_WRENCH_NOISE = np.array([0.1, 0.1, 0.1, 0.003, 0.003, 0.003])  # N and N m, standard deviations
_ANGLE_BIAS = 0.01  # rad on each axis of the held part, a standard deviation
_REACH = 0.02  # m from the part's axis within which closed fingers are taken to hold it


class Perception:
    """Biased part poses that hide slip in the hand, and a noisy wrench."""

    def __init__(self, task: Task, n: int, rng: np.random.Generator) -> None:
        self._sigma, self._length, self._rng = task.layout.perception_bias, task.parts.length, rng
        like = rng.random(0)
        self._bias = zeros((3, n, 3), like)  # of the two positions, then of the held part's angle
        self._opening = zeros((n, 1), like) + 1
        self._grasped = zeros(n, like, bool)
        self._in_hand = Pose(zeros((n, 3), like), upload(np.tile([0.0, 0, 0, 1], (n, 1)), like))

    def reset(self, rows: Array) -> None:
        """Draw the biases of a new trial."""
        sigma = upload([self._sigma, self._sigma, _ANGLE_BIAS], self._bias)[:, None, None]
        self._bias[:, rows] = sigma * self._rng.standard_normal((3, len(rows), 3))
        self._grasped[rows] = False

    def sense(self, truth: Truth, gripper_command: Array) -> Truth:
        """Return the state as perceived. A grasped part is taken to move with the gripper."""
        fixed = Pose(truth.fixed.position + self._bias[0], truth.fixed.orientation)
        held = self._biased(truth.held)

        closed = gripper_command[:, 0] < CLOSED_BELOW
        stalled = (abs(truth.gripper - self._opening) < 0.005) & (truth.gripper > 0.02)
        self._opening = truth.gripper
        new = closed & ~self._grasped & stalled[:, 0] & (truth.gripper[:, 0] < OPEN_ABOVE)
        if may_any(new):
            at = relative(truth.held, truth.tool).position
            new &= (norm(at[:, :2])[:, 0] < _REACH) & (at[:, 2] < self._length + _REACH)
            self._in_hand = select(new, relative(truth.tool, held), self._in_hand)
        self._grasped = closed & (self._grasped | new)

        held = select(self._grasped, compose(truth.tool, self._in_hand), held)
        noise = self._rng.standard_normal(truth.wrench.shape)
        wrench = truth.wrench + constant(_WRENCH_NOISE, noise) * noise
        return Truth(truth.tool, truth.gripper, wrench, fixed, held)

    def keep_grasp(self, rows: Array, truth: Truth) -> None:
        """Take the parts of `rows` as grasped where they are now, for a trial joined midway."""
        which = zeros(len(self._grasped), self._bias, bool)
        which[rows] = True
        held = self._biased(truth.held)
        self._in_hand = select(which, relative(truth.tool, held), self._in_hand)
        self._grasped |= which

    def _biased(self, held: Pose) -> Pose:
        return Pose(held.position + self._bias[1], turn(held.orientation, self._bias[2]))
