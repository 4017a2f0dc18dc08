"""A diffusion policy at the controls of n robots. The simulator and the live graph share it."""

from collections.abc import Callable

import numpy as np

from copilot_core.arrays import Array, dot, select, take_rows
from copilot_core.command import OPEN_ABOVE, Command, clamp_pose, without_residual
from copilot_core.diffusion.features import ACTION_SIZE, Moment, after
from copilot_core.diffusion.policy import Policy
from copilot_core.geometry import Pose, to_matrix
from copilot_core.pilot import View

Camera = Callable[[Array], Array]
"""Gives the (rows, cameras, height, width, 3) images of some robots."""


class Driver:
    """A `Pilot` that plans some actions, plays the first few, and looks again."""

    def __init__(
        self, policy: Policy, n: int, rng: np.random.Generator, camera: Camera | None = None
    ) -> None:
        self._policy, self._rng, self._camera = policy, rng, camera
        self._plans = np.zeros((n, policy.manifest.horizon, ACTION_SIZE))
        self._played = np.zeros(n, int)
        nowhere = Pose(np.zeros((n, 3)), np.tile([0.0, 0, 0, 1], (n, 1)))
        self.command = Command(nowhere, np.ones((n, 1)))

    def reset(self, which: Array, view: View) -> None:
        """Start from where the tool is, and keep whatever the fingers hold."""
        here = Command(view.tool, (view.gripper > OPEN_ABOVE).astype(float))
        self.command = select(which, here, self.command)
        self._played[which] = self._policy.manifest.executed

    def act(self, view: View) -> Command:
        """Return the next commands, which lead the tool by no more than the robot allows."""
        fresh = self._played >= self._policy.manifest.executed
        if len(due := np.flatnonzero(fresh)):
            sensed = (view.wrench, view.fixed, view.held)
            now = take_rows(Moment(view.tool, view.gripper, self.command.gripper, *sensed), due)
            images = self._camera(due) if self._camera else None
            self._plans[due], self._played[due] = self._policy.plan(now, images, self._rng), 0
        actions = self._plans[np.arange(len(fresh)), self._played]
        pose, gripper = after(select(fresh, _unlifted(view), self.command.pose), actions)
        self._played += 1
        near = clamp_pose(pose, without_residual(view.tool, view.residual), *view.lead)
        self.command = Command(near, gripper)
        return self.command


def _unlifted(view: View) -> Pose:
    """Return the pose from which a plan starts: the tool's, less a copilot's lift.

    The copilot adds its lift again, so a plan that included it would hover over the hole.
    """
    axis = to_matrix(view.tool.orientation)[..., 2]
    return view.tool._replace(position=view.tool.position - dot(view.residual[:, :3], axis) * axis)
