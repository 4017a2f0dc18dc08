"""What a pose estimator would report of the two parts."""

import numpy as np

from copilot_core.arrays import Array, constant, may_any, namespace, norm, select, upload, zeros
from copilot_core.command import CLOSED_BELOW, OPEN_ABOVE
from copilot_core.geometry import Pose, as_pose, compose, displace, relative, turn
from copilot_core.task import Task
from sim_training.world.physics import Truth

_ANGLE_BIAS = 0.01  # rad on each axis of the held part, a standard deviation
_JITTER = np.repeat([0.0003, 0.003], 3)  # m and rad from frame to frame, likewise
_FRAME = 1 / 15  # s between frames. Each frame's poses come out when the next is taken.
_LOSS, _RETURN = 0.007, 0.33  # chances in each frame that the parts are lost, and found again
_REACH = 0.02  # m from the part's axis within which closed fingers are taken to hold it


class Perception:
    """Part poses that are biased, jitter, lag and drop out, and that hide slip in the hand."""

    def __init__(self, task: Task, n: int, rng: np.random.Generator) -> None:
        self._sigma, self._length, self._rng = task.layout.perception_bias, task.parts.length, rng
        like = rng.random(0)
        self._bias = zeros((3, n, 3), like)  # of the two positions, then of the held part's angle
        self._opening = zeros((n, 1), like) + 1
        self._grasped = zeros(n, like, bool)
        self._in_hand = Pose(zeros((n, 3), like), upload(np.tile([0.0, 0, 0, 1], (n, 1)), like))
        self._taken, self._shown = zeros((2, 2, n, 7), like)  # the fixed part, and the held
        self._lost, self._since_frame = zeros((n, 1), like, bool), 0.0
        self.age = zeros((n, 1), like)  # s since the frame that `poses` are from

    @property
    def poses(self) -> tuple[Pose, Pose]:
        """The newest poses of the fixed and the held part."""
        return as_pose(self._shown[0]), as_pose(self._shown[1])

    def reset(self, which: Array, truth: Truth, grasped: bool) -> None:
        """Start the trials of a mask. In one that starts midway, the part is `grasped`."""
        where, new = namespace(which).where, which[:, None]
        sigma = upload([self._sigma, self._sigma, _ANGLE_BIAS], self._bias)[:, None, None]
        self._bias = where(new, sigma * self._rng.standard_normal(self._bias.shape), self._bias)
        self._in_hand = select(which, relative(truth.tool, self._biased(truth.held)), self._in_hand)
        self._grasped = where(which, grasped, self._grasped)
        frame = self._frame(truth)
        self._taken, self._shown = where(new, frame, self._taken), where(new, frame, self._shown)
        self._lost, self.age = self._lost & ~new, where(new, 0.0, self.age)

    def advance(self, truth: Truth, gripper_command: Array, seconds: float) -> None:
        """Let `seconds` pass, at the end of which the scenes are as `truth` says."""
        self.age, self._since_frame = self.age + seconds, self._since_frame + seconds
        if self._since_frame < _FRAME - 1e-9:
            return
        where, chance = namespace(self.age).where, self._rng.random(self.age.shape)
        self._lost = where(self._lost, chance > _RETURN, chance < _LOSS)
        self._shown = where(self._lost, self._shown, self._taken)
        self.age, self._since_frame = where(self._lost, self.age, self._since_frame), 0.0
        self._follow_grasp(truth, gripper_command)
        self._taken = self._frame(truth)

    def _follow_grasp(self, truth: Truth, gripper_command: Array) -> None:
        closed = gripper_command[:, 0] < CLOSED_BELOW
        stalled = (abs(truth.gripper - self._opening) < 0.005) & (truth.gripper > 0.02)
        self._opening = truth.gripper
        new = closed & ~self._grasped & stalled[:, 0] & (truth.gripper[:, 0] < OPEN_ABOVE)
        if may_any(new):
            at = relative(truth.held, truth.tool).position
            new &= (norm(at[:, :2])[:, 0] < _REACH) & (at[:, 2] < self._length + _REACH)
            in_hand = relative(truth.tool, self._biased(truth.held))
            self._in_hand = select(new, in_hand, self._in_hand)
        self._grasped = closed & (self._grasped | new)

    def _frame(self, truth: Truth) -> Array:
        """Return (2, n, 7) poses. A grasped part is taken to move with the gripper."""
        xp = namespace(self.age)
        fixed = Pose(truth.fixed.position + self._bias[0], truth.fixed.orientation)
        held = select(self._grasped, compose(truth.tool, self._in_hand), self._biased(truth.held))
        both = as_pose(xp.stack([xp.concat(list(pose), axis=1) for pose in (fixed, held)]))
        jitter = self._rng.standard_normal((2, len(self.age), 6))
        return xp.concat(list(displace(both, constant(_JITTER, jitter) * jitter)), axis=-1)

    def _biased(self, held: Pose) -> Pose:
        return Pose(held.position + self._bias[1], turn(held.orientation, self._bias[2]))
