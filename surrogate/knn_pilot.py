"""The surrogate at the controls."""

import numpy as np

from copilot_core.arrays import Array, select
from copilot_core.command import CLOSED_BELOW, Command
from copilot_core.geometry import Pose, displace, displacement, inverse, multiply, rotate
from copilot_core.pilot import View
from copilot_core.task import Task
from surrogate.drift import Drift
from surrogate.knn import Knn
from surrogate.model import Surrogate
from surrogate.state import VELOCITY_STEPS, Carrying, lean, state_vector

_CHUNK = (3, 8)  # steps for which one neighbour is followed
_BLEND = 0.7  # share of the jump to a new chunk that is left after each step
_AIM_SECONDS = 4.0
_AIM_SHAPE = np.array([1, 1, 0.5, 12, 12, 0])  # per metre of aim error: metres, then radians
_SQUARE = np.array([0.0, 0, 0, 1])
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
            rng: The source of chance.
            aim_error: The standard deviation, in metres, of a drifting error in aim: one for all,
                or (n,). By default, the calibrated one.
            noise: The amplitude, in metres, of gated noise on the command.
        """
        self._knn = Knn(surrogate.steps, surrogate.manifest.weights)
        self._task, self._rng, self._noise = task, rng, noise
        aim_error = (surrogate.manifest.aim_error or 0.0) if aim_error is None else aim_error
        self._aim_scale = np.reshape(aim_error, (-1, 1)) * _AIM_SHAPE
        self._aim = Drift(n, 6, _AIM_SECONDS, rng)
        self._carrying = Carrying(n)
        self._neighbour, self._played, self._length = np.zeros((3, n), int)
        self._anchor, self._gap, self._gate = np.zeros((n, 3)), np.zeros((n, 6)), np.zeros((n, 1))
        self._command = Command(Pose(np.zeros((n, 3)), np.zeros((n, 4))), np.ones((n, 1)))
        self._lean = np.tile(_SQUARE, (n, 1))
        self._history = np.zeros((VELOCITY_STEPS + 1, n, 3))  # of the command, the newest first

    def reset(self, which: Array, view: View) -> None:
        """Start new trials, with the part in the hand if the fingers are closed."""
        here = Command(view.tool, (view.gripper > 0.9).astype(float))
        self._command = select(which, here, self._command)
        self._history[:, which] = view.tool.position[which]
        self._length[which], self._lean[which] = 0, _SQUARE
        self._carrying.forget(which)
        self._aim.redraw(which)

    def act(self, view: View) -> Command:
        """Return the next commands."""
        aim = self._aim.step() * self._aim_scale
        carrying = self._carrying.update(view.tool.position, self._command.gripper)
        rows = np.flatnonzero(self._played >= self._length)
        if len(rows):
            self._choose(rows, view, carrying, aim)
        self._played += 1
        self._gap *= _BLEND
        replayed = self._replay(aim)
        pose = displace(replayed.pose, self._gap)
        self._command = Command(pose, replayed.gripper)
        self._history = np.concatenate([pose.position[None], self._history[:-1]])
        if not self._noise:
            return self._command
        self._gate = 0.8 * self._gate + 0.2 * self._rng.integers(2, size=self._gate.shape)
        shake = self._gate * self._noise * _NOISE_SHAPE * self._rng.uniform(-1, 1, aim.shape)
        return Command(displace(pose, shake), self._command.gripper)

    def _replay(self, aim: Array) -> Command:
        recorded = self._knn.command_after(self._neighbour, self._played)
        orientation = multiply(recorded[:, 3:7], self._lean)
        pose = displace(Pose(recorded[:, :3] + self._anchor, orientation), aim)
        return Command(pose, recorded[:, 7:])

    def _choose(self, rows: Array, view: View, carrying: Array, aim: Array) -> None:
        """Start a new chunk on `rows`."""
        task, tool, up = self._task, view.tool, np.array([0.0, 0, 1])
        pick = view.held.position + task.grasp.height * up
        bottom = view.fixed.position - task.parts.depth * rotate(view.fixed.orientation, up)
        command, earlier, gripper = self._history[0], self._history[-1], self._command.gripper
        closed = gripper < CLOSED_BELOW
        grasp = np.where(closed, tool.position, pick) - view.held.position
        anchor = np.where(carrying[:, None], bottom + grasp, pick)
        # People level the part, not the wrist. Once it is in contact, its tilt tells them nothing.
        clear = (view.held.position - view.fixed.position)[:, 2:] > 0.001
        seen = np.where(clear, lean(tool, view.held), self._lean)
        self._lean[rows] = np.where(carrying[:, None] & closed, seen, _SQUARE)[rows]
        tool = Pose(tool.position, multiply(tool.orientation, inverse(self._lean)))
        state = state_vector(tool, command, earlier, gripper, carrying, anchor + aim[:, :3])

        index, chance = self._knn.neighbours(state[rows])
        drawn = np.argmax(np.log(chance) + self._rng.gumbel(size=chance.shape), axis=1)
        self._neighbour[rows] = index[np.arange(len(rows)), drawn]
        self._anchor[rows], self._played[rows] = anchor[rows], 0
        self._length[rows] = self._rng.integers(*_CHUNK, endpoint=True, size=len(rows))
        self._gap[rows] = displacement(self._replay(aim).pose, self._command.pose)[rows]
