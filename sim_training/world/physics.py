"""n copies of a scene, stepped on MuJoCo's thread pool. MuJoCo's conventions end here."""

from functools import partial
from typing import NamedTuple

import numpy as np
from mujoco.batch import Batch

from copilot_core.arrays import HOST, Array
from copilot_core.geometry import Pose, relative
from copilot_core.robot import RobotProfile
from copilot_core.robot.dynamics import FINGER_SPEED
from copilot_core.task import Task
from copilot_core.task.cell_frame import CellFrame
from sim_training.world.actuation import Actuation
from sim_training.world.drives import AdmittanceDrive, Drive, FloatingDrive, ImpedanceDrive
from sim_training.world.force_sensors import ForceSensor
from sim_training.world.mounts import arm_mount, floating_mount
from sim_training.world.parts import parts_of
from sim_training.world.readings import (
    HELD,
    TOOL,
    measured_opening,
    measured_pose,
    measured_wrench,
    traced_wrenches,
    xyzw,
)
from sim_training.world.resistance import resistance
from sim_training.world.scene import PHYSICS_RATE, STROKE, WRENCH, WXYZ, build_model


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

    like: Array = HOST  # the kind of array that states and targets are

    def __init__(self, task: Task, robot: RobotProfile, n: int, threads: int) -> None:
        self.parts = parts_of(task)
        frame = CellFrame.of(task)
        self.arm = arm = frame.arm(robot)
        dynamics = robot.dynamics
        hand = robot.measured, dynamics, robot.moved_mass
        mount = arm_mount(arm, robot) if arm else floating_mount(*hand)
        finger_speed = dynamics.gripper_speed if dynamics else FINGER_SPEED
        self._mount, self._build = (
            mount,
            partial(build_model, task, self.parts, finger_speed=finger_speed),
        )
        self.model = model = self._build(mount)
        self._actuation = Actuation(dynamics, n, frame.up, self.like) if dynamics else None
        self.batch = Batch(model, n, threads)
        self.state_size: int = self.batch.nstate
        self._sensors: Array = np.zeros((n, model.nsensordata))
        self._trace = self._sensors[:, None]
        self._weight = model.body("tool").subtreemass[0] * model.opt.gravity
        self._friction = self.batch.expand("geom_friction")
        self.drive: Drive
        if not arm:
            self.drive = FloatingDrive(self.batch)
        elif robot.controller == "impedance":
            self.drive = ImpedanceDrive(self.batch, arm, robot)
        else:
            exact = partial(measured_wrench, weight=self._weight)
            self.drive = AdmittanceDrive(self.batch, arm, robot, exact)
        self._held_geoms = np.flatnonzero(model.geom_bodyid == model.body("held").id)

    def connect(self, sensor: ForceSensor) -> bool:
        """Let a controller that needs the wrench read `sensor`, and return whether there is one."""
        if not isinstance(self.drive, AdmittanceDrive):
            return False
        self.drive.feel = lambda sensors: sensor.read(
            measured_pose(sensors.copy(), TOOL),
            measured_wrench(sensors, self._weight)[:, None],
            1 / PHYSICS_RATE,
        )
        return True

    def place(self, rows: Array, placement: Placement) -> None:
        """Put scenes at rest in new places, with the gripper open."""
        self._lay_out(rows, placement)
        self._refresh(rows)

    def _lay_out(self, rows: Array, placement: Placement) -> None:
        batch, (tool, fixed, held) = self.batch, placement
        batch.reset(rows, stage=0)
        self.drive.place(rows, tool)
        batch.joint("left").qpos[rows] = batch.joint("right").qpos[rows] = STROKE
        batch.ctrl[rows, -1] = STROKE
        batch.joint("held").qpos[rows] = np.hstack([held.position, held.orientation[:, WXYZ]])
        batch.mocap_pos[rows, 0] = fixed.position
        batch.mocap_quat[rows, 0] = fixed.orientation[:, WXYZ]

    def vary(self, rows: Array, friction: Array, stiffness: Array, damping: Array) -> None:
        """Scale the parts' friction by (rows,) factors, and the gains as `Drive.vary` does."""
        model, geoms = self.model, self._held_geoms
        self._friction[rows[:, None], geoms, 0] = friction[:, None] * model.geom_friction[geoms, 0]
        self.drive.vary(rows, stiffness, damping)

    def set_inertia(self, rows: Array, inertia: Array, dead_band: Array) -> None:
        """Make a floating gripper as heavy and as sticky as an arm.

        Args:
            rows: The scenes to change.
            inertia: (rows, 6) kg and kg m^2, beyond the hand's own.
            dead_band: (rows, 6) N and N m of dry friction.
        """
        dofs = self.model.joint("x").dofadr[0] + np.arange(6)
        self.batch.expand("dof_armature")[rows[:, None], dofs] = inertia
        self.batch.expand("dof_frictionloss")[rows[:, None], dofs] = dead_band

    def vary_dynamics(self, rows: Array, factors: Array) -> None:
        """Scale an identified delay, gripper's lag, payload and friction by (rows, 4) factors."""
        assert self._actuation
        self._actuation.vary(rows, factors[:, :3])
        self.drive.vary_friction(rows, factors[:, 3])

    def save(self, rows: Array) -> Array:
        """Return states that `restore` accepts."""
        return self.batch.state[rows]

    def restore(self, rows: Array, states: Array) -> None:
        """Return scenes to saved states."""
        self.batch.state[rows] = states
        self._refresh(rows)

    def step(self, rows: Array, targets: Array) -> Array:
        """Take one physics step per target, and return the true wrench at each: (rows, steps, 6).

        Args:
            rows: The scenes to step.
            targets: (rows, steps, 8) of position, quaternion and gripper.
        """
        if self._actuation:
            targets = self._actuation.apply(rows, targets)
        if (spec := self.parts.task.parts).resistance:
            now = self.read()
            newtons = resistance(spec, relative(now.fixed, now.held), self.parts.play)
            self.batch.expand("tendon_frictionloss")[:, 0] = newtons
        self._trace = trace = self.drive.roll(rows, targets)
        self._sensors[rows] = trace[:, -1]
        self._sensors[rows, WRENCH] = trace[:, -2:, WRENCH].mean(axis=1)
        return traced_wrenches(trace, self._weight)

    def advance(self, which: Array, targets: Array) -> Array:
        """As `step`, for the scenes of a mask. Targets and wrenches have all n rows."""
        rows, wrenches = np.flatnonzero(which), np.zeros((*targets.shape[:2], 6))
        wrenches[rows] = self.step(rows, targets[rows])
        return wrenches

    def read(self) -> Truth:
        """Return a copy of the present state."""
        fixed = Pose(self.batch.mocap_pos[:, 0].copy(), xyzw(self.batch.mocap_quat[:, 0]))
        return self._truth(self._sensors.copy(), fixed)

    def traced(self) -> Array:
        """Return the tool's pose, gripper and wrench through the last `step`: (rows, steps, 14)."""
        sensors = self._trace.reshape(-1, self.model.nsensordata)
        parts = [*measured_pose(sensors, TOOL), measured_opening(sensors)]
        values = np.hstack([*parts, measured_wrench(sensors, self._weight)])
        return values.reshape(*self._trace.shape[:2], -1)

    def _truth(self, sensors: Array, fixed: Pose) -> Truth:
        tool, held = measured_pose(sensors, TOOL), measured_pose(sensors, HELD)
        wrench = measured_wrench(sensors, self._weight)
        return Truth(tool, measured_opening(sensors), wrench, fixed, held)

    def _refresh(self, rows: Array) -> None:
        sensors = self.batch.bind("sensordata")
        self.batch.forward(rows)
        self._sensors[rows] = sensors[rows]
        if self._actuation:
            tool = measured_pose(sensors[rows], TOOL)
            self._actuation.rest(rows, tool, self.batch.ctrl[rows, -1:] / STROKE)
