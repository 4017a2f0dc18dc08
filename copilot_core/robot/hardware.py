"""The sections of a robot profile that describe real hardware and how to reach it."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator, model_validator

from copilot_core.cameras import is_topic
from copilot_core.files.config import Config, Vector

Six = tuple[float, float, float, float, float, float]
_Positive = PositiveFloat
_PerJoint = tuple[_Positive, _Positive, _Positive, _Positive, _Positive, _Positive, _Positive]


def _require_names(section: Config, *keys: str) -> None:
    for key in keys:
        value = getattr(section, key)
        for name in filter(None, [value] if isinstance(value, str) else value):
            if not is_topic(name):
                raise ValueError(f"{key} is '{name}', no ROS name: use letters, digits, _ and /.")


class Frames(Config):
    """The end effector is the frame that the robot reports and that its controller moves."""

    METRES = {"end_effector": 0.9, "fingertips": 0.9}

    end_effector: NonNegativeFloat = 0.12  # m from the flange to it, along the flange's axis
    fingertips: Vector = (0.0, 0.0, 0.0)  # m from it, in its axes


class Wrench(Config):
    """How to read the robot's wrench."""

    METRES = {"position": 0.9}

    sign: Literal[1, -1] = 1  # 1 if it is what the surroundings do to the tool
    axes: Literal["tool", "base"] = "tool"
    position: Vector = (0.0, 0.0, 0.0)  # of the point that torques are about, from the end effector
    orientation: tuple[float, float, float, float] = (0, 0, 0, 1)  # of tool axes, from it too
    bias: Six = (0, 0, 0, 0, 0, 0)  # what it reads when nothing touches the tool
    tare: NonNegativeFloat = 5.0  # N of further bias that arming removes; it refuses more. 0: off
    verified: bool = False  # whether `first-run` has checked the sign and the axes on this robot

    @field_validator("orientation")
    @classmethod
    def _check(cls, value: tuple[float, ...]) -> tuple[float, ...]:
        if abs(sum(part**2 for part in value) - 1) > 0.01:
            raise ValueError("that is no unit quaternion: give x, y, z, w.")
        return value


class Gripper(Config):
    """A gripper that is told to open or to close."""

    METRES = {"speed": 2}

    kind: Literal["franka", "action", "topic", "none"] = "none"
    command: str = ""  # franka_gripper's node, a GripperCommand action or a Float64MultiArray topic
    state: str = ""  # a JointState topic
    joint: str = ""  # in that; by default its first
    open: float = 1.0  # that joint's position, which commands use too
    closed: float = 0.0
    force: PositiveFloat = 40.0  # N
    speed: PositiveFloat = 0.1  # m/s

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.open == self.closed:
            raise ValueError("open and closed are equal: give the joint's position at each.")
        if self.kind == "franka" and self.open > 0.1:
            raise ValueError("a Franka Hand's `open` is one finger's travel in metres: give 0.039.")
        _require_names(self, "command", "state")
        return self


class Ros2(Config):
    """A compliant pose controller under ros2_control. Names are relative to the rig's namespace."""

    pose: str  # PoseStamped of the end effector
    wrench: str  # WrenchStamped
    joints: str = ""  # JointState
    joint_names: tuple[str, ...] = ()  # in that, from the base outwards
    target: str  # PoseStamped, to the controller
    wrench_feed: str = ""  # WrenchStamped, to an admittance controller
    controller: str = ""  # its node
    stiffness: tuple[str, ...] = ()  # its parameters that must not exceed the profile's
    angular_stiffness: tuple[str, ...] = ()
    manager: str = ""  # the controller manager, if the bridge is to activate the controller
    hardware: str = ""  # the component to activate again after a fault
    broadcasters: tuple[str, ...] = ()  # likewise
    setup: str = ""  # franka_hardware's service server, which takes the `franka` section
    recovery_action: str = ""  # a franka_msgs ErrorRecovery
    recovery_services: tuple[str, ...] = ()  # Triggers, called in order
    xarm: str = ""  # xarm_api's namespace, whose state is watched and whose services recover it
    speed_scaling: str = ""  # a UR's Float64, which is zero while its program does not run

    @property
    def pose_needs_controller(self) -> bool:
        """Whether the controller itself publishes the pose, which it does only while active."""
        return bool(self.controller) and self.pose.startswith(f"{self.controller}/")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.pose and self.wrench and self.target):
            raise ValueError("pose, wrench and target cannot be empty: give each its topic.")
        if not self.controller and (self.manager or self.stiffness or self.angular_stiffness):
            raise ValueError("manager and the stiffnesses need `controller`: give its name.")
        if self.joints and not self.joint_names:
            raise ValueError("joints needs `joint_names`: give them, from the base outwards.")
        if self.hardware and not self.manager:
            raise ValueError("hardware needs `manager`: give it, or set hardware to ''.")
        _require_names(self, "pose", "wrench", "joints", "target", "wrench_feed", "controller")
        _require_names(self, "manager", "setup", "recovery_action", "recovery_services")
        _require_names(self, "xarm", "speed_scaling")
        return self


class Franka(Config):
    """What a Franka is told each time that it is armed."""

    METRES = {"payload_centre": 0.9, "payload_radius": 0.9}

    address: str = ""  # of its control unit, for the franky driver
    realtime: bool = True  # whether franky insists on a real-time kernel
    payload: float = Field(default=0.0, ge=0, le=3)  # kg beyond the end effector that Desk knows
    payload_centre: Vector = (0.0, 0.0, 0.0)  # m from the flange, in its axes
    payload_radius: PositiveFloat = 0.05  # m, of the solid ball whose inertia it is taken to have
    collision_force: PositiveFloat = 60.0  # N along any axis, above which a reflex stops the arm
    collision_torque: PositiveFloat = 20.0  # N m about any
    collision_joint_torques: _PerJoint = (50, 50, 45, 45, 20, 20, 15)  # N m

    @property
    def payload_inertia(self) -> list[float]:
        """The payload's 3 x 3 inertia, flat."""
        moment = 0.4 * self.payload * self.payload_radius**2
        return [moment * (index % 4 == 0) for index in range(9)]

    @property
    def collision_wrench(self) -> list[float]:
        """The six Cartesian thresholds."""
        return [self.collision_force] * 3 + [self.collision_torque] * 3
