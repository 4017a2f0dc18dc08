"""A policy at the controls of the simulator."""

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import POLICY_RATE, Command
from copilot_core.diffusion.driver import Camera
from copilot_core.pilot import View
from copilot_core.policies import AnyPolicy
from copilot_core.task import Task
from copilot_core.task.cell_frame import CellFrame
from sim_training.world.force_sensors import open_sensor
from sim_training.world.perception import Perception
from sim_training.world.physics import Truth


class PolicyPilot:
    """A `Pilot` that gives a policy what a real cell would: biased poses and a noisy wrench."""

    def __init__(
        self,
        policy: AnyPolicy,
        task: Task,
        n: int,
        rng: np.random.Generator,
        camera: Camera | None = None,
        sensor: str = "ideal",
    ) -> None:
        sensors, noise = rng.spawn(2)
        self._perception, self._frame = Perception(task, n, sensors), CellFrame.of(task)
        self._sensor = open_sensor([sensor], n, sensors)
        self._driver, self._sees_truth = policy.driver(n, noise, camera), policy.senses.true_poses

    def reset(self, which: Array, view: View) -> None:
        """Start new trials, with new errors in perception."""
        self._perception.reset(which, Truth(*view[:5]), grasped=False)
        self._sensor.reset(which)
        self._driver.reset(which, view._replace(tool=self._frame.to_base(view.tool)))

    def act(self, view: View) -> Command:
        """Return the next commands. A policy works in the base frame, as its bags did."""
        frame, (*truth, residual, max_error) = self._frame, view
        sensed = Truth(*truth)
        if not self._sees_truth:
            self._perception.advance(sensed, self._driver.command.gripper, 1 / POLICY_RATE)
            reading = self._sensor.read(view.tool, view.wrench[:, None], 1 / POLICY_RATE)
            sensed = Truth(view.tool, view.gripper, reading, *self._perception.poses)
        tool, fixed, held = map(frame.to_base, (sensed.tool, sensed.fixed, sensed.held))
        wrench, residual = map(frame.pairs_to_base, (sensed.wrench, residual))
        command = self._driver.act(
            View(tool, sensed.gripper, wrench, fixed, held, residual, max_error)
        )
        return command._replace(pose=frame.to_cell(command.pose))
