"""How targets move the gripper: on a floating spring, or through an arm's real control law."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from mujoco.batch import Batch

from copilot_core.arrays import Array, constant
from copilot_core.errors import UserError
from copilot_core.geometry import Pose, as_pose, displace, displacement
from copilot_core.robot import RobotProfile
from copilot_core.robot.arm import Arm
from copilot_core.robot.kinematics import Chain, apply, damped_inverse, in_null_space
from sim_training.world.mounts import TOOL_LENGTH
from sim_training.world.readings import TOOL, measured_pose
from sim_training.world.scene import PHYSICS_RATE, STROKE, WXYZ

_DT = 1 / PHYSICS_RATE
_STICKING = 10.0  # the stiffness of dry friction before it slips, over the spring's
_TO_CONTROL = np.eye(8)[:, [0, 1, 2, 6, 3, 4, 5, 7]] * [1, 1, 1, 1, 1, 1, 1, STROKE]
_ALONG_OR_ABOUT = [0, 0, 0, 1]  # of the spring's four actuators
_POSTURE_STIFFNESS, _POSTURE_DAMPING = 5.0, 2.0  # N m/rad and N m s/rad, as in config/bringup
_MARGIN = 0.1  # rad from the end of its range at which a position-controlled joint stops
_BRAKING_RATE = 20.0  # 1/s: its speed towards that, over its distance from it


class Joints(NamedTuple):
    """The state of n arms: (n, joints) each."""

    angles: Array
    speeds: Array


class Drive(Protocol):
    """Moves the grippers of a batch. All of its state is in the batch's, to be saved with it."""

    def place(self, rows: Array, tool: Pose) -> None:
        """Put the fingertips at rest at `tool`."""

    def vary(self, rows: Array, stiffness: Array, damping: Array) -> None:
        """Scale the profile's gains by (rows, 2) factors: along the axes, and about them."""

    def vary_friction(self, rows: Array, factor: Array) -> None:
        """Scale an identified robot's dry friction."""

    def roll(self, rows: Array, targets: Array) -> Array:
        """Take one physics step per (rows, steps, 8) target, and return the sensors at each."""


def spring_controls(targets: Array) -> Array:
    """Return the controls of the spring and the fingers for (..., 8) targets."""
    return targets @ constant(_TO_CONTROL, targets)


def _vary_spring(batch: Batch, rows: Array, stiffness: Array, damping: Array) -> None:
    model, gain, bias = batch.model, *map(batch.expand, ("actuator_gainprm", "actuator_biasprm"))
    gain[rows, :4, 0] = stiffness[:, _ALONG_OR_ABOUT] * model.actuator_gainprm[:4, 0]
    bias[rows, :4, 1] = stiffness[:, _ALONG_OR_ABOUT] * model.actuator_biasprm[:4, 1]
    bias[rows, :4, 2] = damping[:, _ALONG_OR_ABOUT] * model.actuator_biasprm[:4, 2]


def _roll(batch: Batch, rows: Array, control: Array) -> Array:
    return batch.rollout(control.shape[1], control, record=["sensordata"], ids=rows)["sensordata"]


class FloatingDrive:
    """The floating gripper. Its springs are actuators, so many steps take one call."""

    def __init__(self, batch: Batch) -> None:
        self._batch, self._first = batch, batch.model.joint("x").qposadr[0]

    def place(self, rows: Array, tool: Pose) -> None:
        """Put the hand and its target at `tool`."""
        pose = np.hstack([tool.position, tool.orientation[:, WXYZ]])
        self._batch.qpos[rows, self._first : self._first + 7] = self._batch.ctrl[rows, :7] = pose

    def vary(self, rows: Array, stiffness: Array, damping: Array) -> None:
        """Scale the actuators' gains."""
        _vary_spring(self._batch, rows, stiffness, damping)

    def vary_friction(self, rows: Array, factor: Array) -> None:
        """Scale the friction in the hand's joints."""
        model = self._batch.model
        dofs = model.joint("x").dofadr[0] + np.arange(6)
        scaled = factor[:, None] * model.dof_frictionloss[dofs]
        self._batch.expand("dof_frictionloss")[rows[:, None], dofs] = scaled

    def roll(self, rows: Array, targets: Array) -> Array:
        """Step, and return the sensors."""
        return _roll(self._batch, rows, spring_controls(targets))


class ArmDrive:
    """What whole arms share, whichever controller they have."""

    def __init__(self, batch: Batch, arm: Arm, robot: RobotProfile) -> None:
        self._batch, self._name, self._chain = batch, arm.name, Chain(arm, TOOL_LENGTH)
        count, first = len(arm.joints), batch.model.joint(arm.joint_names[0])
        self._angles = batch.qpos[:, first.qposadr[0] :][:, :count]
        self._speeds = batch.qvel[:, first.dofadr[0] :][:, :count]
        self._drag, self._dry = batch.userdata[:, :6], np.zeros(6)
        if dynamics := robot.dynamics:
            self._dry = np.repeat([dynamics.friction, dynamics.angular_friction], 3)
        self._most_drag = np.tile(self._dry, (batch.nsim, 1))
        gains = robot.measured
        self._nominal = np.array(
            [[gains.stiffness, gains.angular_stiffness], [gains.damping, gains.angular_damping]]
        )
        self._gains = np.tile(np.repeat(self._nominal, 3, axis=1)[:, None], (1, batch.nsim, 1))

    def joints(self, rows: Array) -> Joints:
        """Return a copy of the joints' state."""
        return Joints(self._angles[rows], self._speeds[rows])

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

    def vary(self, rows: Array, stiffness: Array, damping: Array) -> None:
        """Scale the controller's gains."""
        self._gains[:, rows] = np.repeat([stiffness, damping] * self._nominal[:, None], 3, axis=2)

    def vary_friction(self, rows: Array, factor: Array) -> None:
        """Scale the friction at the fingertips."""
        self._most_drag[rows] = factor[:, None] * self._dry

    def _dry_friction(self, rows: Array, jacobian: Array) -> Array:
        """Return an identified arm's dry friction after a step: a stiff spring that slips."""
        moved, most = _DT * apply(jacobian, self._speeds[rows]), self._most_drag[rows]
        drag = self._drag[rows] + _STICKING * self._gains[0, rows] * moved
        self._drag[rows] = np.clip(drag, -most, most)
        return self._drag[rows]


class ImpedanceDrive(ArmDrive):
    """Joint torques `J^T (K e - D J dq)` and a posture term, as CRISP and franky send them.

    The spring is a set of actuators, which MuJoCo integrates implicitly. So it is as stable at the
    physics rate as the real one is at 1 kHz. The slow posture term is renewed at each call.
    """

    def place(self, rows: Array, tool: Pose) -> None:
        """Put the arm and its target at `tool`."""
        super().place(rows, tool)
        self._batch.ctrl[rows, :7] = np.hstack([tool.position, tool.orientation[:, WXYZ]])

    def vary(self, rows: Array, stiffness: Array, damping: Array) -> None:
        """Scale the actuators' gains."""
        super().vary(rows, stiffness, damping)
        _vary_spring(self._batch, rows, stiffness, damping)

    def roll(self, rows: Array, targets: Array) -> Array:
        """Step, and return the sensors."""
        angles, speeds = self.joints(rows)
        jacobian = self._chain.forward(angles).jacobian
        posture = _POSTURE_STIFFNESS * (self._chain.posture - angles) - _POSTURE_DAMPING * speeds
        torques = in_null_space(posture, jacobian, damped_inverse(jacobian))[:, None]
        if not self._dry.any():
            return self._pull(rows, targets, torques)
        trace = []
        for step in targets.swapaxes(0, 1):  # On a spring, a drag is the same as a nearer target.
            nearer = displace(
                as_pose(step), -self._dry_friction(rows, jacobian) / self._gains[0, rows]
            )
            trace.append(self._pull(rows, np.hstack([*nearer, step[:, 7:]])[:, None], torques))
        return np.concatenate(trace, axis=1)

    def _pull(self, rows: Array, targets: Array, torques: Array) -> Array:
        spring, torques = spring_controls(targets), np.repeat(torques, targets.shape[1], axis=1)
        control = np.concatenate([spring[..., :7], torques, spring[..., 7:]], axis=2)
        return _roll(self._batch, rows, control)


class AdmittanceDrive(ArmDrive):
    """Joint positions that follow a virtual mass on the spring, as FZI's controller sends them.

    The mass is pushed by the wrench as the robot reports it, which `feel` gives for all robots.
    """

    def __init__(
        self, batch: Batch, arm: Arm, robot: RobotProfile, feel: Callable[[Array], Array]
    ) -> None:
        super().__init__(batch, arm, robot)
        self.feel, self._settings = feel, robot.admittance
        self._sensors = batch.bind("sensordata")
        self._velocity, self._servos = batch.userdata[:, 6:12], batch.userdata[:, 12:]
        stiffness, damping = arm.column("servo")
        self._lead, self._saturated = damping / stiffness, arm.column("torque") / stiffness

    def place(self, rows: Array, tool: Pose) -> None:
        """Put the arm and its servos' targets at `tool`."""
        super().place(rows, tool)
        self._batch.ctrl[rows, :-1] = self._servos[rows] = self._angles[rows]

    def roll(self, rows: Array, targets: Array) -> Array:
        """Run the controller before each step, and return the sensors."""
        trace, chain = np.empty((*targets.shape[:2], self._sensors.shape[1])), self._chain
        jacobian = chain.forward(self._angles[rows]).jacobian
        inverse, (stiffness, damping) = damped_inverse(jacobian), self._gains[:, rows]
        share = 1 - np.exp(-_DT / self._settings.response)
        velocity, servos = self._velocity[rows], self._servos[rows]
        for step, target in enumerate(targets.swapaxes(0, 1)):
            error = displacement(measured_pose(self._sensors[rows], TOOL), as_pose(target))
            push = stiffness * error + self.feel(self._sensors)[rows]
            if self._dry.any():
                push -= self._dry_friction(rows, jacobian)
            velocity += share * (push / damping - velocity)
            lowest = _BRAKING_RATE * np.minimum(chain.low + _MARGIN - servos, 0)
            highest = _BRAKING_RATE * np.maximum(chain.high - _MARGIN - servos, 0)
            speeds = np.clip(apply(inverse, velocity), lowest, highest)
            # All joints are slowed by one factor, so that the fingertips keep their direction.
            speeds /= np.maximum(abs(speeds).max(1, keepdims=True) / self._settings.joint_speed, 1)
            near = self._angles[rows]
            servos = np.clip(servos + _DT * speeds, near - self._saturated, near + self._saturated)
            # The lead tells the servos the speed too.
            self._batch.ctrl[rows] = np.hstack(
                [servos + self._lead * speeds, STROKE * target[:, 7:]]
            )
            self._batch.step(rows)
            trace[:, step] = self._sensors[rows]
        self._velocity[rows], self._servos[rows] = velocity, servos
        return trace
