"""The two ways in which labs make an arm compliant. Each runs once per physics step, on n arms."""

from typing import NamedTuple

import numpy as np

from copilot_core.arm import Arm
from copilot_core.arrays import Array
from copilot_core.geometry import Pose, displace, displacement
from copilot_core.kinematics import Chain, Fingertips, apply, damped_inverse, in_null_space
from copilot_core.robot import Admittance

LIGHT = np.repeat([1.0, 0.01], 3)  # kg and kg m^2
_SETTLING_RATE = 5.0  # 1/s: the added damping, over the arm's inertia
_MARGIN = 0.1  # rad from the end of a joint's range within which it is pushed back
_POSTURE_STIFFNESS, _POSTURE_DAMPING = 10.0, 4.0  # N m/rad and N m s/rad
_LIMIT_SECONDS = 0.05  # the push's damping over its stiffness
_OBSERVER_RATE = 30.0  # 1/s at which the estimate of friction follows it
_POSTURE_RATE = 1.0  # 1/s at which position control returns to the posture
_BRAKING_RATE = 20.0  # 1/s: a joint's speed towards its margin, over its distance from it


class Joints(NamedTuple):
    """The state of n arms."""

    angles: Array  # (n, joints)
    speeds: Array
    inertia: Array  # (n, joints, joints), as the arm's own model reports it


class Spring(NamedTuple):
    """What the fingertips should feel like: tied to `target` by (n, 6) gains in base axes."""

    target: Pose
    stiffness: Array
    damping: Array
    mass: Array = LIGHT  # (6,), on the spring
    drag: Array = 0.0  # (n, 6): the dry friction that an identified arm has left


class Path(NamedTuple):
    """The motion of a light mass on the spring: where untouched fingertips should be.

    Ten kilograms of arm would swing on that spring, so both controllers feed this motion
    forward. Whatever touches the arm still meets its real inertia.
    """

    pose: Pose
    velocity: Array  # (n, 6)
    acceleration: Array

    def towards(self, spring: Spring, dt: float) -> "Path":
        """Return the path one step on."""
        velocity = self.velocity + dt * self.acceleration
        pose = displace(self.pose, dt * velocity)
        pull = spring.stiffness * displacement(pose, spring.target) - spring.damping * velocity
        return Path(
            pose, velocity, pull / (spring.mass + dt * spring.damping + dt**2 * spring.stiffness)
        )

    def follow(self, tips: Fingertips, speeds: Array, spring: Spring) -> tuple[Array, Array]:
        """Return the (n, 6) wrench and acceleration that keep fingertips on the path.

        The wrench is the spring's and the damper's. The acceleration is the path's own, and
        more damping in proportion to the arm's inertia, without which a pushed arm would ring.
        """
        slip = self.velocity - apply(tips.jacobian, speeds)
        wrench = spring.stiffness * tips.error(self.pose) + spring.damping * slip
        return wrench - spring.drag, self.acceleration + _SETTLING_RATE * slip


class Observer(NamedTuple):
    """What n arms' friction observers remember: (n, joints) each."""

    friction: Array  # N m, as estimated
    expected: Array  # rad/s: the speeds that the last torques would give if nothing else acted


class ImpedanceController:
    """Cartesian impedance over joint torques.

    The spring reaches the joints through the Jacobian's transpose, which no singularity upsets.
    Motion that it cannot hold, the elbow's and any that a singularity frees, is damped and drawn
    to the posture. Joint friction would hold the tool degrees off so soft a spring, so whatever
    motion neither the torques nor the wrist sensor explain is taken for friction, and cancelled.
    """

    def __init__(self, arm: Arm, chain: Chain, dt: float) -> None:
        self._chain, self._dt = chain, dt
        self._most = 2 * arm.column("friction")  # So a saturated motor cannot wind the estimate up.
        self._push = arm.column("torque") / _MARGIN  # All of a joint's torque, at its stop.

    def torques(
        self, last: Observer, joints: Joints, wrench: Array, path: Path, spring: Spring
    ) -> tuple[Array, Observer]:
        """Return the torques to add to those that carry the arm's weight, and what to remember."""
        chain, dt, (angles, speeds, inertia) = self._chain, self._dt, joints
        tips = chain.forward(angles)
        jacobian, inverse = tips.jacobian, damped_inverse(tips.jacobian)
        pull, acceleration = path.follow(tips, speeds, spring)
        torques = apply(jacobian.swapaxes(1, 2), pull) + apply(inertia @ inverse, acceleration)
        posture = _POSTURE_STIFFNESS * (chain.posture - angles) - _POSTURE_DAMPING * speeds
        torques += in_null_space(posture, jacobian, inverse)
        depth = np.clip(angles, chain.low + _MARGIN, chain.high - _MARGIN) - angles
        torques += self._push * (depth - _LIMIT_SECONDS * speeds * abs(depth) / _MARGIN)

        missing = apply(inertia, last.expected - speeds) / dt
        missing += apply(jacobian.swapaxes(1, 2), wrench)
        friction = np.clip(last.friction + dt * _OBSERVER_RATE * missing, -self._most, self._most)
        return torques + friction, Observer(friction, speeds + dt * _solve(inertia, torques))


class Servos(NamedTuple):
    """What n arms' position servos are told: (n, joints) each."""

    angles: Array
    speeds: Array


class AdmittanceController:
    """Admittance over joint positions: the measured wrench moves a virtual mass on the spring.

    The virtual mass is a share of the arm's own, as the fingertips present it. A much lighter
    one is thrown back by an impact faster than it came, and the arm hammers. Its velocity is
    kept as the servos' speeds, so it cannot wind up in a direction that a limit or a singularity
    has taken away. The spring pulls on the measured pose, so the servos' give does not soften it.
    """

    def __init__(self, arm: Arm, chain: Chain, settings: Admittance, dt: float) -> None:
        self._chain, self._dt, self._settings = chain, dt, settings
        self._saturated = arm.column("torque") / arm.column("servo")[0]  # rad of servo error

    def targets(
        self, last: Servos, joints: Joints, wrench: Array, path: Path, spring: Spring
    ) -> Servos:
        """Return the servos' next targets, given the (n, 6) wrench at the wrist sensor."""
        chain, dt = self._chain, self._dt
        tips = chain.forward(joints.angles)
        jacobian, inverse = tips.jacobian, damped_inverse(tips.jacobian)
        pull, acceleration = path.follow(tips, last.speeds, spring)
        torques = apply(jacobian.swapaxes(1, 2), wrench + pull)
        yielding = _solve(self._settings.mass_share * joints.inertia, torques)
        velocity = apply(jacobian, last.speeds + dt * yielding) + dt * acceleration
        drift = _POSTURE_RATE * (chain.posture - last.angles)
        speeds = apply(inverse, velocity) + in_null_space(drift, jacobian, inverse)

        lowest = _BRAKING_RATE * np.minimum(chain.low + _MARGIN - last.angles, 0)
        highest = _BRAKING_RATE * np.maximum(chain.high - _MARGIN - last.angles, 0)
        if (excess := speeds - np.clip(speeds, lowest, highest)).any():
            # The mass meets a stop in those joints, which can only take energy from it.
            stopped = np.where(excess[..., None] != 0, np.eye(speeds.shape[1]), joints.inertia)
            speeds -= _solve(stopped, excess)
        speeds = self._slowed(np.clip(speeds, lowest, highest))

        # The targets run a little ahead of the mass, which makes up for the sensor's and the
        # servos' lag. Without that, a tool that rocks on a hard surface never comes to rest.
        step = self._slowed(np.clip(speeds + self._settings.lead * yielding, lowest, highest))
        near = joints.angles - self._saturated, joints.angles + self._saturated
        return Servos(np.clip(last.angles + dt * step, *near), speeds)

    def _slowed(self, speeds: Array) -> Array:
        """Slow all joints by one factor, so that the fingertips keep their direction."""
        fastest = abs(speeds).max(axis=1, keepdims=True)
        return speeds / np.maximum(fastest / self._settings.joint_speed, 1)


def _solve(matrices: Array, vectors: Array) -> Array:
    return np.linalg.solve(matrices, vectors[..., None])[..., 0]
