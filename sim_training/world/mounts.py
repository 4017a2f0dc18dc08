"""What carries the gripper, as parts of the MuJoCo model: nothing at all, or a whole arm."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from copilot_core.robot import Compliance, RobotProfile
from copilot_core.robot.arm import Arm, Joint
from copilot_core.robot.dynamics import HAND_MASS, Dynamics

TOOL_LENGTH = 0.12  # m from an arm's flange to the fingertips: the wrist sensor and the gripper
_PALM = 0.086  # m from the fingertips to the gripper's back
_HAND_MASS = 0.9  # kg
_LOOKS = 'contype="0" conaffinity="0" mass="0"'
_STICKS = 'solimpfriction="0.99 0.999 0.001" solreffriction="0.014 1"'  # and does not creep
_WHITE, _DARK = 'rgba="0.93 0.93 0.95 1"', 'rgba="0.25 0.27 0.31 1"'


class Mount(NamedTuple):
    """MJCF: the elements that open before the tool and close after it, and their actuators."""

    opening: str
    closing: str
    actuators: str
    memory: int = 0  # numbers that its controller keeps in the simulation's state


def floating_mount(
    gains: Compliance, dynamics: Dynamics | None = None, moved_mass: float = HAND_MASS
) -> Mount:
    """Return a free hand. Its controls are the target's position and quaternion."""
    sliding, turning = (dynamics.friction, dynamics.angular_friction) if dynamics else (0, 0)
    # The rest of the moved mass is in the joints, where gravity does not reach it.
    slide = f'armature="{max(moved_mass - HAND_MASS, 0)}" frictionloss="{sliding}" {_STICKS}'
    mass = _HAND_MASS + min(moved_mass - HAND_MASS, 0)
    opening = f"""
        <body name="hand" gravcomp="1">
          <inertial pos="0 0 0" mass="{mass}" diaginertia="0.01 0.01 0.01"/>
          <joint name="x" type="slide" axis="1 0 0" {slide}/>
          <joint name="y" type="slide" axis="0 1 0" {slide}/>
          <joint name="z" type="slide" axis="0 0 1" {slide}/>
          <joint name="wrist" type="ball" frictionloss="{turning}" {_STICKS}/>"""
    spring = _spring(gains, [f'joint="{name}"' for name in "xyz"], 'joint="wrist"')
    return Mount(opening, "</body>", spring)


def arm_mount(arm: Arm, robot: RobotProfile) -> Mount:
    """Return an arm.

    Under admittance, its controls are its servos' targets. Under impedance they are those of the
    floating hand, and then further joint torques.
    """
    servoed = robot.controller == "admittance"
    friction = 1 - robot.friction_compensation
    first = arm.joints[0]
    opening = f"""
        <site name="origin" group="4"/>
        <frame pos="{_numbers(arm.foot[:3])}" quat="{_numbers(np.roll(arm.foot[3:], 1))}">
        <geom type="cylinder" size="{1.5 * first.radius} 0.02" pos="0 0 0.02" {_DARK} {_LOOKS}/>
        {_tube((0, 0, 0), _origin(first), first.radius)}"""
    sites = 'site="hand" refsite="origin"'
    along = [f'{sites} gear="{_numbers(gear)}"' for gear in np.eye(3, 6)]
    actuators = "" if servoed else _spring(robot.measured, along, sites)
    ends = [*map(_origin, arm.joints[1:]), (0.0, 0.0, arm.flange - arm.joints[-1].radius)]
    for name, joint, end in zip(arm.joint_names, arm.joints, ends, strict=True):
        opening += _link(name, joint, friction) + _tube((0, 0, 0), end, 0.85 * joint.radius)
        servo = f'<position joint="{name}" kp="{joint.servo[0]}" kv="{joint.servo[1]}"/>'
        actuators += servo if servoed else f'<motor joint="{name}"/>'
    opening += f"""
        <body name="hand" pos="0 0 {arm.flange + TOOL_LENGTH}" gravcomp="1">
          <inertial pos="0 0 -0.08" mass="{_HAND_MASS}" diaginertia="0.0015 0.0008 0.0012"/>
          <site name="hand" group="4"/>
          <geom type="cylinder" size="0.032" fromto="0 0 {-TOOL_LENGTH} 0 0 {-_PALM}"
                {_DARK} {_LOOKS}/>"""
    memory = 6 + servoed * (6 + len(arm.joints))  # a drag; a velocity and the servos' targets
    return Mount(opening, "</body>" * (len(arm.joints) + 1) + "</frame>", actuators, memory)


def _spring(gains: Compliance, along: list[str], about: str) -> str:
    """Return the actuators of a Cartesian spring, given what each acts on."""
    linear = f'kp="{gains.stiffness}" kv="{gains.damping}"'
    angular = f'kp="{gains.angular_stiffness}" kv="{gains.angular_damping}"'
    positions = "".join(f"<position {axis} {linear}/>" for axis in along)
    return f'{positions}<orientation {about} input="quat" {angular}/>'


def _numbers(values: Iterable[float]) -> str:
    return " ".join(str(float(value)) for value in values)


def _origin(joint: Joint) -> tuple[float, float, float]:
    return joint.a, -joint.d * np.sin(joint.alpha), joint.d * np.cos(joint.alpha)


def _link(name: str, joint: Joint, friction: float) -> str:
    # The motors carry the arm's weight, so it counts against their torque limits.
    return f"""
        <body name="{name}" pos="{_numbers(_origin(joint))}" gravcomp="1"
              quat="{np.cos(joint.alpha / 2)} {np.sin(joint.alpha / 2)} 0 0">
          <inertial pos="{_numbers(joint.centre)}" mass="{joint.mass}"
                    fullinertia="{_numbers(joint.inertia)}"/>
          <joint name="{name}" range="{_numbers(np.degrees(joint.range))}"
                 armature="{joint.rotor_inertia}" damping="{friction * joint.damping}"
                 frictionloss="{friction * joint.friction}" {_STICKS} actuatorgravcomp="true"
                 actuatorfrcrange="{-joint.torque} {joint.torque}"/>
          <geom type="cylinder" size="{joint.radius} {joint.radius}" pos="0 0 {-joint.radius / 8}"
                {_DARK} {_LOOKS}/>"""


def _tube(start: Iterable[float], end: Iterable[float], radius: float) -> str:
    ends = np.array([*start, *end], float)
    if np.linalg.norm(ends[3:] - ends[:3]) < 1.5 * radius:
        return ""
    return f'<geom type="capsule" size="{radius}" fromto="{_numbers(ends)}" {_WHITE} {_LOOKS}/>'
