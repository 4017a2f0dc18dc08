"""n copies of a scene, stepped on MuJoCo's thread pool. MuJoCo's conventions end here."""

from typing import NamedTuple

import numpy as np
from mujoco.batch import Batch

from copilot_core.arrays import Array
from copilot_core.geometry import Pose, rotate
from copilot_core.robot import Compliance
from copilot_core.task import Task
from sim_training.world.parts import parts_of
from sim_training.world.scene import STROKE, build_model

_XYZW, _WXYZ = [1, 2, 3, 0], [3, 0, 1, 2]
_TO_CONTROL = [0, 1, 2, 6, 3, 4, 5, 7]
_WRENCH = slice(14, 20)


class Placement(NamedTuple):
    """Where things are put at the start of a trial."""

    tool: Pose
    fixed: Pose
    held: Pose


class Truth(NamedTuple):
    """The exact state of n scenes."""

    tool: Pose
    gripper: Array  # (n, 1)
    wrench: Array  # (n, 6)
    fixed: Pose
    held: Pose


class Physics:
    """The batched simulation. `rows` are sorted indices of the scenes to act on."""

    def __init__(self, task: Task, compliance: Compliance, n: int, threads: int) -> None:
        self.parts = parts_of(task)
        self.model = model = build_model(task, self.parts, compliance)
        self.batch = Batch(model, n, threads)
        self._sensors = np.zeros((n, model.nsensordata))
        self._weight = model.body("tool").subtreemass[0] * model.opt.gravity
        self._friction = self.batch.expand("geom_friction")
        self._gain = self.batch.expand("actuator_gainprm")
        self._bias = self.batch.expand("actuator_biasprm")
        self._held_geoms = np.flatnonzero(model.geom_bodyid == model.body("held").id)

    def place(self, rows: Array, placement: Placement) -> None:
        """Put scenes at rest in new places, with the gripper open."""
        batch, (tool, fixed, held) = self.batch, placement
        batch.reset(rows, stage=0)
        pose = np.hstack([tool.position, tool.orientation[:, _WXYZ]])
        fingers = np.full((len(rows), 2), STROKE)
        placed = np.hstack([pose, fingers, held.position, held.orientation[:, _WXYZ]])
        batch.qpos[rows, -placed.shape[1] :] = placed  # Joints of the fixed part come first.
        batch.ctrl[rows] = np.hstack([pose, fingers[:, :1]])
        batch.mocap_pos[rows, 0] = fixed.position
        batch.mocap_quat[rows, 0] = fixed.orientation[:, _WXYZ]
        self._refresh(rows)

    def vary(self, rows: Array, friction: Array, stiffness: Array, damping: Array) -> None:
        """Scale the parts' friction and the controller's gains, by one factor per row each."""
        model, geoms = self.model, self._held_geoms
        self._friction[rows[:, None], geoms, 0] = friction[:, None] * model.geom_friction[geoms, 0]
        self._gain[rows, :4, 0] = stiffness[:, None] * model.actuator_gainprm[:4, 0]
        self._bias[rows, :4, 1] = stiffness[:, None] * model.actuator_biasprm[:4, 1]
        self._bias[rows, :4, 2] = damping[:, None] * model.actuator_biasprm[:4, 2]

    def save(self, rows: Array) -> Array:
        """Return states that `restore` accepts."""
        return self.batch.state[rows]

    def restore(self, rows: Array, states: Array) -> None:
        """Return scenes to saved states."""
        self.batch.state[rows] = states
        self._refresh(rows)

    def step(self, rows: Array, targets: Array) -> Array:
        """Take one physics step per target, and return the force at each, (rows, steps) in N.

        Args:
            rows: The scenes to step.
            targets: (rows, steps, 8) of position, quaternion and gripper.
        """
        control = targets[..., _TO_CONTROL]
        control[..., 7] *= STROKE
        steps = targets.shape[1]
        trace = self.batch.rollout(steps, control, record=["sensordata"], ids=rows)["sensordata"]
        self._sensors[rows] = trace[:, -1]
        self._sensors[rows, _WRENCH] = trace[:, -2:, _WRENCH].mean(axis=1)
        force = rotate(trace[..., 3:7][..., _XYZW], trace[..., 14:17]) + self._weight
        return np.linalg.norm(force, axis=-1)

    def read(self) -> Truth:
        """Return a copy of the present state."""
        sensors, batch = self._sensors.copy(), self.batch
        tool = Pose(sensors[:, :3], sensors[:, 3:7][:, _XYZW])
        # MuJoCo's sensors give what the wrist does to the tool, in the tool's axes.
        pair = sensors[:, _WRENCH].reshape(-1, 2, 3)
        wrench = -rotate(tool.orientation[:, None], pair).reshape(-1, 6)
        wrench[:, :3] -= self._weight
        fixed = Pose(batch.mocap_pos[:, 0].copy(), batch.mocap_quat[:, 0][:, _XYZW])
        held = Pose(sensors[:, 7:10], sensors[:, 10:14][:, _XYZW])
        return Truth(tool, np.clip(sensors[:, 20:] / STROKE, 0, 1), wrench, fixed, held)

    def _refresh(self, rows: Array) -> None:
        sensors = self.batch.bind("sensordata")
        self.batch.forward(rows)
        self._sensors[rows] = sensors[rows]
