"""The floating gripper's scenes, stepped by MuJoCo Warp."""

import numpy as np
import torch

from copilot_core.arrays import Array, upload
from copilot_core.command import POLICY_RATE
from copilot_core.errors import UserError
from copilot_core.geometry import Pose
from copilot_core.robot import RobotProfile
from copilot_core.task import Task
from copilot_core.task.cell_frame import CellFrame
from sim_training.gpu.model import WRIST, warp_model
from sim_training.gpu.worlds import CONTACTS, STATE, Worlds
from sim_training.world.actuation import Actuation
from sim_training.world.drives import spring_controls
from sim_training.world.physics import Physics, Placement, Truth
from sim_training.world.readings import TOOL, measured_pose, traced_wrenches, xyzw
from sim_training.world.scene import PHYSICS_RATE, STROKE, WRENCH

STEPS = PHYSICS_RATE // POLICY_RATE
_MOST_SPOILED = 0.01  # share of the steps


def states_of(physics: Physics, rows: Array) -> Array:
    """Return scenes of the CPU's batch as the states of a `WarpPhysics`, on the host."""
    fields = [getattr(physics.batch, name) for name in STATE]
    return np.hstack([field.reshape(len(field), -1)[rows] for field in fields])


class WarpPhysics(Physics):
    """Steps all scenes by one policy step at a time, through `advance`.

    Scenes are still laid out and varied in the CPU's `batch`, whose rows are then sent over. That
    batch is never stepped.
    """

    def __init__(self, task: Task, robot: RobotProfile, n: int) -> None:
        super().__init__(task, robot, n, threads=1)
        self._worlds = Worlds(warp_model(self._build, self._mount), n, STEPS)
        self._data = self._worlds.data
        self._fields = [self._data[name].view(n, -1) for name in STATE]
        self._widths = [field.shape[1] for field in self._fields]
        self.like, self.state_size = self._data["qpos"].new_zeros(0), sum(self._widths)
        self._sensors = upload(self._sensors, self.like)
        self._counts = self.like.new_zeros(2, dtype=torch.int64)  # steps spoiled, and taken
        if robot.dynamics:
            self._actuation = Actuation(robot.dynamics, n, CellFrame.of(task).up, self.like)

    def place(self, rows: Array, placement: Placement) -> None:
        """Put scenes at rest in new places, with the gripper open."""
        self._lay_out(rows, placement)
        self.restore(rows, upload(states_of(self, rows), self.like))

    def vary(self, rows: Array, friction: Array, stiffness: Array, damping: Array) -> None:
        """Scale the parts' friction and the controller's gains."""
        super().vary(rows, friction, stiffness, damping)
        self._send(rows, "geom_friction")
        model, wrist = self._worlds.model, self.model.joint("wrist")
        for name in ("actuator_gainprm", "actuator_biasprm"):
            model[name][rows] = upload(
                np.delete(self.batch.expand(name)[rows], WRIST, 1), self.like
            )
        gains = -upload(self.batch.expand("actuator_biasprm")[rows, WRIST], self.like)
        model["jnt_stiffness"][rows, wrist.id] = gains[:, 1]
        model["dof_damping"][rows, wrist.dofadr[0] : wrist.dofadr[0] + 3] = gains[:, 2:3]

    def set_inertia(self, rows: Array, inertia: Array, dead_band: Array) -> None:
        """Make the gripper as heavy and as sticky as an arm."""
        super().set_inertia(rows, inertia, dead_band)
        self._send(rows, "dof_armature")
        self._send(rows, "dof_frictionloss")

    def vary_dynamics(self, rows: Array, factors: Array) -> None:
        """Scale what was identified of the robot."""
        super().vary_dynamics(rows, factors)
        self._send(rows, "dof_frictionloss")

    def save(self, rows: Array) -> Array:
        """Return states that `restore` accepts. `rows` may also be a slice."""
        return torch.cat(self._fields, dim=1)[rows]

    def restore(self, rows: Array, states: Array) -> None:
        """Return scenes to saved states."""
        self._check_room()
        for field, values in zip(self._fields, states.split(self._widths, dim=1), strict=True):
            field[rows] = values
        self._sensors[rows] = sensors = self._worlds.sense()[rows]
        if self._actuation:
            gripper = self._data["ctrl"][rows][:, -1:] / STROKE
            self._actuation.rest(rows, measured_pose(sensors, TOOL), gripper)

    def step(self, rows: Array, targets: Array) -> Array:
        """Refuse: scenes are not picked out by number here."""
        raise NotImplementedError("Warp steps all scenes at once: use `advance`.")

    def advance(self, which: Array, targets: Array) -> Array:
        """Step all scenes, and take the step back in those outside the mask.

        It is also taken back where contacts were lost for want of room, which could let a part
        through a wall, and where the numbers ceased to be finite.
        """
        if self._actuation:
            targets = self._actuation.apply(slice(None), targets)
        before = self.save(slice(None))
        trace = self._worlds.roll(spring_controls(targets))
        after = self.save(slice(None))
        sound = ~self._worlds.spoiled() & (after.sum(1) + trace.sum((1, 2))).isfinite()
        self._counts += torch.stack([which & ~sound, which]).sum(1)

        kept = (which & sound)[:, None]
        states = torch.where(kept, after, before).split(self._widths, dim=1)
        for field, values in zip(self._fields, states, strict=True):
            field.copy_(values)
        sensors = trace[:, -1].clone()
        sensors[:, WRENCH] = trace[:, -2:, WRENCH].mean(1)
        self._sensors = torch.where(kept, sensors, self._sensors)
        return torch.where(kept[..., None], traced_wrenches(trace, self._weight), 0.0)

    def read(self) -> Truth:
        """Return a copy of the present state."""
        position, orientation = self._data["mocap_pos"][:, 0], self._data["mocap_quat"][:, 0]
        return self._truth(self._sensors.clone(), Pose(position.clone(), xyzw(orientation)))

    def _send(self, rows: Array, name: str) -> None:
        self._worlds.model[name][rows] = upload(self.batch.expand(name)[rows], self.like)

    def _check_room(self) -> None:
        spoiled, taken = self._counts.tolist()
        if spoiled > _MOST_SPOILED * taken + 10:
            raise UserError(
                f"{spoiled:,} of {taken:,} steps on Warp had over {CONTACTS} contacts or went "
                "unstable: train this task with --backend cpu."
            )
