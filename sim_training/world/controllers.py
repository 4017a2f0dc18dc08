"""The two ways in which labs make an arm compliant. Each runs once per physics step, on n arms."""

from typing import NamedTuple

import numpy as np

from copilot_core.arm import Arm
from copilot_core.arrays import Array
from copilot_core.geometry import Pose
from copilot_core.kinematics import Chain, apply, damped_inverse, in_null_space
from copilot_core.robot import Admittance

_MARGIN = 0.1  # rad from the end of a joint's range within which it is pushed back
_POSTURE_STIFFNESS, _POSTURE_DAMPING = 10.0, 4.0  # N m/rad and N m s/rad
_LIMIT_SECONDS = 0.05  # the push's damping over its stiffness
_POSTURE_RATE = 1.0  # 1/s at which position control returns to the posture
_BRAKING_RATE = 20.0  # 1/s: a joint's speed towards its margin, over its distance from it


class Joints(NamedTuple):
    """The state of n arms, or of their servos' targets: (n, joints) each."""

    angles: Array
    speeds: Array


class Spring(NamedTuple):
    """What the fingertips should feel like: tied to `target` by (n, 6) gains in base axes."""

    target: Pose
    stiffness: Array
    damping: Array


class ImpedanceController:
    """Cartesian impedance over joint torques. The arm keeps its own inertia.

    The spring reaches the joints through the Jacobian's transpose, which no singularity upsets.
    Motion that the spring cannot hold, the elbow's and any that a singularity frees, is damped
    and drawn to the posture.
    """

    def __init__(self, arm: Arm, chain: Chain) -> None:
        self._chain = chain
        self._push = arm.column("torque") / _MARGIN  # All of a joint's torque, at its stop.

    def torques(self, joints: Joints, spring: Spring) -> Array:
        """Return the torques to add to those that carry the arm's weight."""
        chain, (angles, speeds) = self._chain, joints
        tips = chain.forward(angles)
        jacobian = tips.jacobian
        pull = spring.stiffness * tips.error(spring.target)
        wrench = pull - spring.damping * apply(jacobian, speeds)
        posture = _POSTURE_STIFFNESS * (chain.posture - angles) - _POSTURE_DAMPING * speeds
        posture = in_null_space(posture, jacobian, damped_inverse(jacobian))
        depth = np.clip(angles, chain.low + _MARGIN, chain.high - _MARGIN) - angles
        push = self._push * (depth - _LIMIT_SECONDS * speeds * abs(depth) / _MARGIN)
        return apply(jacobian.swapaxes(1, 2), wrench) + posture + push


class AdmittanceController:
    """Admittance over joint positions: the measured wrench moves a virtual mass on the spring.

    The mass's velocity is kept as the joint targets' speeds, so it cannot wind up in a direction
    that a limit or a singularity has taken away. The spring pulls on the measured pose, so the
    servos' own give does not soften it.
    """

    def __init__(self, arm: Arm, chain: Chain, settings: Admittance, dt: float) -> None:
        self._chain, self._dt, self._fastest = chain, dt, settings.joint_speed
        self._mass = np.repeat([settings.mass, settings.inertia], 3)
        self._saturated = arm.column("torque") / arm.column("servo")[0]  # rad of servo error

    def targets(self, last: Joints, joints: Joints, wrench: Array, spring: Spring) -> Joints:
        """Return the servos' next targets, given their last and the (n, 6) measured wrench."""
        chain, dt = self._chain, self._dt
        tips = chain.forward(joints.angles)
        force = wrench + spring.stiffness * tips.error(spring.target)
        momentum = self._mass * apply(tips.jacobian, last.speeds) + dt * force
        velocity = momentum / (self._mass + dt * spring.damping)

        drift = _POSTURE_RATE * (chain.posture - last.angles)
        lowest = _BRAKING_RATE * np.minimum(chain.low + _MARGIN - last.angles, 0)
        highest = _BRAKING_RATE * np.maximum(chain.high - _MARGIN - last.angles, 0)
        speeds = _resolve(tips.jacobian, velocity, drift)
        allowed = np.clip(speeds, lowest, highest)
        if (blocked := allowed != speeds).any():  # The other joints make up for those.
            rest = velocity - apply(tips.jacobian, allowed * blocked)
            others = _resolve(tips.jacobian * ~blocked[:, None], rest, drift)
            allowed = np.where(blocked, allowed, np.clip(others, lowest, highest))
        # One factor for all joints, so that the fingertips keep their direction.
        allowed /= np.maximum(abs(allowed).max(axis=1, keepdims=True) / self._fastest, 1)

        near = joints.angles - self._saturated, joints.angles + self._saturated
        return Joints(np.clip(last.angles + dt * allowed, *near), allowed)


def _resolve(jacobian: Array, velocity: Array, drift: Array) -> Array:
    inverse = damped_inverse(jacobian)
    return apply(inverse, velocity) + in_null_space(drift, jacobian, inverse)
