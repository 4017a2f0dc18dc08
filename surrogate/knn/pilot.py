"""The surrogate at the controls."""

import numpy as np

from copilot_core.arrays import Array, constant, may_any, namespace, rows_of, select, upload, zeros
from copilot_core.command import CLOSED_BELOW, OPEN_ABOVE, Command
from copilot_core.geometry import Pose, displace, displacement, inverse, multiply, rotate
from copilot_core.pilot import View
from copilot_core.task import Task
from surrogate.drift import Drift
from surrogate.knn.model import Surrogate
from surrogate.knn.search import Knn
from surrogate.knn.state import VELOCITY_STEPS, Carrying, grip_tilt, state_vector

_CHUNK = (3, 8)  # steps for which one neighbour is followed
_BLEND = 0.7  # share of the jump to a new chunk that is left after each step
_AIM_SECONDS = 4.0
_AIM_SHAPE = np.array([1, 1, 0.5, 12, 12])  # per metre of aim error: metres, then radians
_AIM_TWIST = 12  # likewise, for a part whose heading matters
_SQUARE, _UP = np.array([0.0, 0, 0, 1]), np.array([0.0, 0, 1])
_NOISE_SHAPE = np.array([1, 1, 1, 8, 8, 8])


class KnnPilot:
    """A `Pilot` that replays chunks of the nearest recorded steps, aiming slightly wrong.

    Plain replay knows exactly where the hole is, so it would succeed more often than the person.
    """

    def __init__(
        self,
        surrogate: Surrogate,
        task: Task,
        n: int,
        rng: np.random.Generator,
        aim_error: float | Array | None = None,
        noise: float = 0.0,
    ) -> None:
        """Make n pilots.

        Args:
            surrogate: What to replay.
            task: Tells where the part is grasped, and where it is seated.
            n: How many.
            rng: The source of chance. Views and commands are arrays of the kind that it draws.
            aim_error: The standard deviation, in metres, of a drifting error in aim: one for all,
                or (n,). By default, the calibrated one.
            noise: The amplitude, in metres, of gated noise on the command.
        """
        like = rng.random(0)
        self._knn = Knn(surrogate.steps, surrogate.manifest.weights, like, surrogate.owners)
        self._whose = upload(surrogate.cast(n), like)
        self._task, self._rng, self._noise, self._xp = task, rng, noise, namespace(like)
        aim_error = (surrogate.manifest.aim_error or 0.0) if aim_error is None else aim_error
        self._aim_shape = np.append(_AIM_SHAPE, _AIM_TWIST if task.parts.symmetry else 0)
        self._aim_scale = zeros((n, 6), like)
        self.set_aim(np.arange(n), aim_error)
        self._aim = Drift(n, 6, _AIM_SECONDS, rng)
        self._carrying = Carrying(n, like)
        self._neighbour, self._played, self._length = zeros((3, n), like, int)
        self._anchor, self._gap, self._gate = (zeros((n, size), like) for size in (3, 6, 1))
        self._tilt = upload(np.tile(_SQUARE, (n, 1)), like)
        self._command = Command(Pose(self._anchor, self._tilt), self._gate + 1)
        self._history = [self._anchor] * (VELOCITY_STEPS + 1)  # of the command, the newest first

    def set_aim(self, rows: Array, aim_error: float | Array) -> None:
        """Give the pilots `rows` a new aim error, in metres. Both arguments are on the host."""
        scale = np.reshape(aim_error, (-1, 1)) * self._aim_shape
        self._aim_scale[rows] = upload(scale, self._aim_scale)

    def reset(self, which: Array, view: View) -> None:
        """Start new trials, with the part in the hand if the fingers are closed."""
        xp, new = self._xp, which[:, None]
        here = Command(view.tool, xp.astype(view.gripper > OPEN_ABOVE, view.gripper.dtype))
        self._command = select(which, here, self._command)
        self._history = [xp.where(new, view.tool.position, past) for past in self._history]
        self._length = xp.where(which, 0, self._length)
        self._tilt = xp.where(new, constant(_SQUARE, self._tilt), self._tilt)
        self._carrying.forget(which)
        self._aim.redraw(which)

    def act(self, view: View) -> Command:
        """Return the next commands."""
        aim = self._aim.step() * self._aim_scale
        carrying = self._carrying.update(view.tool.position, self._command.gripper)
        if may_any(due := self._played >= self._length):
            self._choose(due, view, carrying, aim)
        self._played = self._played + 1
        self._gap = self._gap * _BLEND
        replayed = self._replay(aim)
        pose = displace(replayed.pose, self._gap)
        self._command = Command(pose, replayed.gripper)
        self._history = [pose.position, *self._history[:-1]]
        if not self._noise:
            return self._command
        self._gate = 0.8 * self._gate + 0.2 * self._rng.integers(2, size=self._gate.shape)
        reach = self._gate * self._noise * constant(_NOISE_SHAPE, aim)
        shake = reach * self._rng.uniform(-1, 1, aim.shape)
        return Command(displace(pose, shake), self._command.gripper)

    def _replay(self, aim: Array) -> Command:
        recorded = self._knn.command_after(self._neighbour, self._played)
        orientation = multiply(recorded[:, 3:7], self._tilt)
        pose = displace(Pose(recorded[:, :3] + self._anchor, orientation), aim)
        return Command(pose, recorded[:, 7:])

    def _choose(self, due: Array, view: View, carrying: Array, aim: Array) -> None:
        """Start a new chunk on the rows of the mask `due`."""
        xp, task, tool, up = self._xp, self._task, view.tool, constant(_UP, aim)
        pick = view.held.position + task.grasp.height * up
        bottom = view.fixed.position - task.parts.depth * rotate(view.fixed.orientation, up)
        command, earlier, gripper = self._history[0], self._history[-1], self._command.gripper
        closed, new = gripper < CLOSED_BELOW, due[:, None]
        grasp = xp.where(closed, tool.position, pick) - view.held.position
        anchor = xp.where(carrying[:, None], bottom + grasp, pick)
        # People level the part, not the wrist. Once it is in contact, its tilt tells them nothing.
        clear = (view.held.position - view.fixed.position)[:, 2:] > 0.001
        seen = xp.where(clear, grip_tilt(tool, view.held), self._tilt)
        seen = xp.where(carrying[:, None] & closed, seen, constant(_SQUARE, aim))
        self._tilt = xp.where(new, seen, self._tilt)
        tool = Pose(tool.position, multiply(tool.orientation, inverse(self._tilt)))
        # People see the part, not their command. A copilot's lift is no jam to them.
        lift = xp.where(carrying[:, None] & closed, view.residual[:, 2:3] * up, 0.0)
        place = anchor + aim[:, :3]
        state = state_vector(tool, command + lift, earlier + lift, gripper, carrying, place)

        rows = rows_of(due)
        index, chance = self._knn.neighbours(state[rows], self._whose[rows])
        drawn = xp.argmax(xp.log(chance) + self._rng.gumbel(size=chance.shape), axis=1)
        neighbour = xp.take_along_axis(index, drawn[:, None], axis=1)[:, 0]
        length = self._rng.integers(*_CHUNK, endpoint=True, size=len(index))
        self._neighbour[rows] = xp.where(due[rows], neighbour, self._neighbour[rows])
        self._length[rows] = xp.where(due[rows], length, self._length[rows])
        self._anchor = xp.where(new, anchor - lift, self._anchor)
        self._played = xp.where(due, 0, self._played)
        gap = displacement(self._replay(aim).pose, self._command.pose)
        self._gap = xp.where(new, gap, self._gap)
