"""How targets move the gripper: through MuJoCo's own springs, or an arm's controller."""

from typing import Protocol

import numpy as np
from mujoco.batch import Batch

from copilot_core.arm import Arm
from copilot_core.arrays import Array, constant
from copilot_core.errors import UserError
from copilot_core.geometry import Pose
from copilot_core.kinematics import Chain, apply
from copilot_core.robot import RobotProfile
from sim_training.world.controllers import (
    LIGHT,
    AdmittanceController,
    ImpedanceController,
    Joints,
    Observer,
    Path,
    Servos,
    Spring,
)
from sim_training.world.mounts import PATH_SIZE, TOOL_LENGTH
from sim_training.world.scene import PHYSICS_RATE, STROKE, WXYZ
from sim_training.world.sensors import measured_wrench

_DT = 1 / PHYSICS_RATE
_STICKING = 10.0  # the stiffness of dry friction before it slips, over the spring's
_TO_CONTROL = np.eye(8)[:, [0, 1, 2, 6, 3, 4, 5, 7]] * [1, 1, 1, 1, 1, 1, 1, STROKE]


class Drive(Protocol):
    """Moves the grippers of a batch. All of its state is in the batch's, to be saved with it."""

    def place(self, rows: Array, tool: Pose) -> None:
        """Put the fingertips at rest at `tool`."""

    def vary(self, rows: Array, stiffness: Array, damping: Array) -> None:
        """Scale the profile's gains, by one factor per row each."""

    def vary_friction(self, rows: Array, factor: Array) -> None:
        """Scale an identified robot's dry friction."""

    def roll(self, rows: Array, targets: Array) -> Array:
        """Take one physics step per (rows, steps, 8) target, and return the sensors at each."""


def floating_controls(targets: Array) -> Array:
    """Return the floating gripper's controls for (..., 8) targets."""
    return targets @ constant(_TO_CONTROL, targets)


class FloatingDrive:
    """The floating gripper. Its springs are actuators, so many steps take one call."""

    def __init__(self, batch: Batch) -> None:
        self._batch, self._first = batch, batch.model.joint("x").qposadr[0]
        self._gain = batch.expand("actuator_gainprm")
        self._bias = batch.expand("actuator_biasprm")

    def place(self, rows: Array, tool: Pose) -> None:
        """Put the hand and its target at `tool`."""
        pose = np.hstack([tool.position, tool.orientation[:, WXYZ]])
        self._batch.qpos[rows, self._first : self._first + 7] = self._batch.ctrl[rows, :7] = pose

    def vary(self, rows: Array, stiffness: Array, damping: Array) -> None:
        """Scale the actuators' gains."""
        model = self._batch.model
        self._gain[rows, :4, 0] = stiffness[:, None] * model.actuator_gainprm[:4, 0]
        self._bias[rows, :4, 1] = stiffness[:, None] * model.actuator_biasprm[:4, 1]
        self._bias[rows, :4, 2] = damping[:, None] * model.actuator_biasprm[:4, 2]

    def vary_friction(self, rows: Array, factor: Array) -> None:
        """Scale the friction in the hand's joints."""
        model = self._batch.model
        dofs = model.joint("x").dofadr[0] + np.arange(6)
        scaled = factor[:, None] * model.dof_frictionloss[dofs]
        self._batch.expand("dof_frictionloss")[rows[:, None], dofs] = scaled

    def roll(self, rows: Array, targets: Array) -> Array:
        """Step, and return the sensors."""
        control, steps = floating_controls(targets), targets.shape[1]
        return self._batch.rollout(steps, control, record=["sensordata"], ids=rows)["sensordata"]


class ArmDrive:
    """A whole arm. Its controller sees what a real one does: joints, and the wrist sensor."""

    def __init__(self, batch: Batch, arm: Arm, robot: RobotProfile, weight: Array) -> None:
        self._batch, self._name, self._weight = batch, arm.name, weight
        self._chain = Chain(arm, TOOL_LENGTH)
        count, first = len(arm.joints), batch.model.joint(arm.joint_names[0])
        self._angles = batch.qpos[:, first.qposadr[0] :][:, :count]
        self._speeds = batch.qvel[:, first.dofadr[0] :][:, :count]
        self._sensors, self._controls = batch.bind("sensordata"), batch.ctrl

        gains = robot.measured
        stiffness = np.repeat([gains.stiffness, gains.angular_stiffness], 3)
        self._nominal = np.array([stiffness, np.repeat([gains.damping, gains.angular_damping], 3)])
        self._gains = np.repeat(self._nominal[:, None], batch.nsim, axis=1)

        # MuJoCo stores the inertia's lower triangle by rows, and the arm's rows are full.
        index = np.arange(count)
        starts = batch.model.M_rowadr[first.dofadr[0] + np.maximum.outer(index, index)]
        self._inertia, self._entries = batch.bind("M"), starts + np.minimum.outer(index, index)
        cuts = [PATH_SIZE, PATH_SIZE + 2 * count]
        self._path, self._memory, self._drag = np.split(batch.userdata, cuts, axis=1)
        self._mass, self._dry = LIGHT, np.zeros(6)
        if dynamics := robot.dynamics:
            self._mass = np.hstack([[dynamics.mass] * 3, LIGHT[3:]])
            self._dry = np.repeat([dynamics.friction, dynamics.angular_friction], 3)
        self._most_drag = np.tile(self._dry, (batch.nsim, 1))
        self._servoed = robot.controller == "admittance"
        self._lead = arm.column("servo")[1] / arm.column("servo")[0]
        self._impedance = ImpedanceController(arm, self._chain, _DT)
        self._admittance = AdmittanceController(arm, self._chain, robot.admittance, _DT)

    def joints(self, rows: Array) -> Joints:
        """Return a copy of the joints' state."""
        return Joints(self._angles[rows], self._speeds[rows], self._inertia[rows][:, self._entries])

    def place(self, rows: Array, tool: Pose) -> None:
        """Put the arm where inverse kinematics says."""
        angles, reached = self._chain.inverse(tool)
        if not reached.all():
            where = tool.position[~reached][0].round(2).tolist()
            raise UserError(
                f"the arm {self._name} cannot reach a trial's start at {where} m: "
                "move the task's layout into its reach."
            )
        self._angles[rows] = angles
        if self._servoed:
            self._controls[rows, :-1] = self._memory[rows, : angles.shape[1]] = angles
        self._path[rows, :7] = np.hstack(tool)

    def vary(self, rows: Array, stiffness: Array, damping: Array) -> None:
        """Scale the controller's gains."""
        self._gains[:, rows] = np.array([stiffness, damping])[..., None] * self._nominal[:, None]

    def vary_friction(self, rows: Array, factor: Array) -> None:
        """Scale the friction at the fingertips."""
        self._most_drag[rows] = factor[:, None] * self._dry

    def roll(self, rows: Array, targets: Array) -> Array:
        """Run the controller before each step, and return the sensors."""
        trace = np.empty((*targets.shape[:2], self._sensors.shape[1]))
        orientations = targets[..., 3:7] / np.linalg.norm(targets[..., 3:7], axis=2, keepdims=True)
        position, orientation, *motion = np.split(self._path[rows], [3, 7, 13], axis=1)
        path, gains = Path(Pose(position, orientation), *motion), self._gains[:, rows]
        for step in range(targets.shape[1]):
            spring = Spring(Pose(targets[:, step, :3], orientations[:, step]), *gains)
            spring = spring._replace(mass=self._mass, drag=self._rub(rows, spring))
            path = path.towards(spring, _DT)
            self._controls[rows, :-1] = self._control(rows, path, spring)
            self._controls[rows, -1] = STROKE * targets[:, step, 7]
            self._batch.step(rows)
            trace[:, step] = self._sensors[rows]
        self._path[rows] = np.hstack([*path.pose, path.velocity, path.acceleration])
        return trace

    def _rub(self, rows: Array, spring: Spring) -> Array:
        """Return the dry friction on the fingertips: a stiff spring that slips."""
        if not self._dry.any():
            return 0.0
        moved = _DT * apply(self._chain.forward(self._angles[rows]).jacobian, self._speeds[rows])
        drag, most = self._drag[rows] + _STICKING * spring.stiffness * moved, self._most_drag[rows]
        self._drag[rows] = np.clip(drag, -most, most)
        return self._drag[rows]

    def _control(self, rows: Array, path: Path, spring: Spring) -> Array:
        joints, last = self.joints(rows), np.split(self._memory[rows], 2, axis=1)
        wrench = measured_wrench(self._sensors[rows], self._weight)
        if self._servoed:
            servos = self._admittance.targets(Servos(*last), joints, wrench, path, spring)
            self._memory[rows] = np.hstack(servos)
            return servos.angles + self._lead * servos.speeds  # The lead tells them the speed too.
        torques, observer = self._impedance.torques(Observer(*last), joints, wrench, path, spring)
        self._memory[rows] = np.hstack(observer)
        return torques
