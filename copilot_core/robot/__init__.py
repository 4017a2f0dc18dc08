"""A robot's profile: its compliance, and what the bridge lets it do."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from copilot_core.errors import UserError
from copilot_core.files.config import Config, Vector
from copilot_core.files.inheritance import Keys, load_extending
from copilot_core.files.paths import presets
from copilot_core.robot.dynamics import HAND_MASS, Dynamics
from copilot_core.robot.hardware import Frames, Franka, Gripper, Ros2, Wrench

_CHECKED = ("sign", "axes", "orientation")  # the keys of `wrench` that `first-run` verifies


class Compliance(Config):
    """The spring and damper between the target and the fingertips."""

    stiffness: PositiveFloat  # N/m
    damping: PositiveFloat  # N s/m
    angular_stiffness: PositiveFloat  # N m/rad
    angular_damping: PositiveFloat  # N m s/rad


class Admittance(Config):
    """Settings of a simulated arm under position control."""

    response: PositiveFloat = 0.063  # s: the virtual mass over the damping
    joint_speed: PositiveFloat = 2.5  # rad/s to which the step in joint targets is clipped

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, data: Any) -> Any:
        """Drop the settings of a simulated controller that no real arm had."""
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if key not in ("mass_share", "lead")}


class Shaping(Config):
    """How targets are sent ahead of their path, so that a heavy, damped arm keeps up with it."""

    mass: NonNegativeFloat  # kg that the arm presents at its fingertips
    lag: float = Field(default=0.063, ge=0.02, le=1)  # s by which the path follows the command


class Limits(Config):
    """Bounds on every target, whoever sent it."""

    METRES = {"workspace_low": 10, "workspace_high": 10, "speed": 5, "jump": 3}
    METRES |= {"correction": 0.9, "correction_speed": 5, "engage_within": 0.9, "hand_speed": 20}
    RADIANS = {"angular_speed": 13, "angular_correction": 3.2, "angular_correction_speed": 13}
    RADIANS |= {"angular_engage_within": 3.2, "joint_margin": 1.6, "angular_hand_speed": 100}

    workspace_low: Vector  # m, base frame
    workspace_high: Vector
    speed: PositiveFloat  # m/s
    angular_speed: PositiveFloat  # rad/s
    force: PositiveFloat  # N
    torque: PositiveFloat  # N m
    correction: PositiveFloat  # m between the copilot's target and the operator's command
    angular_correction: PositiveFloat  # rad
    correction_speed: PositiveFloat  # m/s
    angular_correction_speed: PositiveFloat  # rad/s
    jump: PositiveFloat  # m between two commands in a row beyond which the device is not believed
    hand_speed: PositiveFloat = 1.5  # m/s. A device or a command that outruns this has jumped.
    angular_hand_speed: PositiveFloat = 12.0  # rad/s
    engage_within: PositiveFloat  # m between the command and the fingertips, to start following
    angular_engage_within: PositiveFloat  # rad
    joint_margin: PositiveFloat = 0.25  # rad from a joint's limit within which the arm slows
    singularity_margin: PositiveFloat = 0.08  # likewise, of the Jacobian's least singular value

    @model_validator(mode="after")
    def _check_workspace(self) -> Self:
        if any(a >= b for a, b in zip(self.workspace_low, self.workspace_high, strict=True)):
            raise ValueError("workspace_low must be below workspace_high on every axis.")
        return self


class Timeouts(Config):
    """Seconds of silence after which a source counts as lost."""

    operator: PositiveFloat
    copilot: PositiveFloat
    robot: PositiveFloat
    answer: PositiveFloat = 10.0  # of a real robot, at start-up or when it is asked something


class Reset(Config):
    """Where `robot/reset` leads the fingertips."""

    METRES = {"rise": 0.9, "spread": 0.9}
    RADIANS = {"angular_spread": 0.9}

    rise: NonNegativeFloat = 0.05  # m straight up first, or to the new pose's height if higher
    spread: NonNegativeFloat = 0.02  # m from home at most, on each axis
    angular_spread: NonNegativeFloat = 0.035  # rad


class RobotProfile(Config):
    """One YAML file of `config/robots`."""

    METRES = {"home_position": 10}

    version: int = 1
    extends: str | None = None  # a profile that gives every key that this one leaves out
    name: str
    driver: str  # a module of copilot_nodes.robots.drivers
    arm: str | None = (
        None  # whose figures are used: a file of `config/arms`; else a floating gripper
    )
    controller: Literal["impedance", "admittance"] = "impedance"  # of that arm
    friction_compensation: float = Field(0.9, ge=0, le=1)  # share that its joint drives cancel
    sensor: Literal["wrist", "joint_torque", "none", "ideal"] = "wrist"  # of force, as simulated
    base_frame: str
    state_rate: PositiveFloat  # Hz at which the bridge reads and publishes the state
    home_position: Vector
    home_orientation: tuple[float, float, float, float]
    reset: Reset = Reset()
    compliance: Compliance
    admittance: Admittance = Admittance()
    shaping: Shaping | None = None
    limits: Limits
    unset_limits: tuple[str, ...] = ()  # those that a real robot has only from the simulator
    timeouts: Timeouts
    dynamics: Dynamics | None = None  # as `identify` measured them
    frames: Frames = Frames()
    wrench: Wrench = Wrench()
    gripper: Gripper = Gripper()
    ros2: Ros2 | None = None
    franka: Franka | None = None
    settings: dict[str, Any] = {}  # for a driver of your own, which checks them

    @model_validator(mode="after")
    def _check_hardware(self) -> Self:
        if self.settings and self.driver in ("sim", "ros2", "franky"):
            raise ValueError(f"the {self.driver} driver takes no `settings`: take them out.")
        if self.driver == "ros2" and not self.ros2:
            raise ValueError("the ros2 driver needs a `ros2` section: add one, or extend franka.")
        if self.ros2 and self.ros2.setup and not self.franka:
            raise ValueError("`ros2.setup` needs a `franka` section: fill it in, or take it out.")
        if self.driver == "franky" and not (self.franka and self.arm):
            raise ValueError("the franky driver needs `franka` and `arm`: extend franky.")
        if self.driver == "franky" and self.gripper.kind not in ("franka", "none"):
            raise ValueError(
                "franky drives only a Franka Hand: set gripper.kind to franka or none."
            )
        if self.driver == "ros2" and self.gripper.kind != "none" and not self.gripper.command:
            raise ValueError("gripper.command is missing: add it, or set gripper.kind to none.")
        if self.real and self.franka and self.franka.collision_force <= self.limits.force:
            raise ValueError(
                "pressing would set off a reflex: keep limits.force below franka.collision_force."
            )
        return self

    @property
    def tool_length(self) -> float:
        """The metres from the flange to the fingertips, along its axis."""
        return self.frames.end_effector + self.frames.fingertips[2]

    @property
    def real(self) -> bool:
        """Whether this is hardware, which must be armed and takes no simulated operator."""
        return self.driver != "sim"

    @property
    def unready(self) -> str:
        """Why this robot must not be armed yet, with the cure; empty if it may be."""
        command = "run `teleop-copilot first-run --robot PROFILE --out lab.yaml"
        if self.real and self.unset_limits:
            keys = " and ".join(f"limits.{key}" for key in self.unset_limits)
            return (
                f"{self.name} lacks your cell's own {keys}: {command} "
                "--workspace X Y Z X Y Z`, with its lowest and highest corners"
            )
        if self.real and not self.wrench.verified:
            return (
                f"the sign of {self.name}'s wrench, on which the force limit depends, is not "
                f"verified: {command}`"
            )
        return ""

    @property
    def measured(self) -> Compliance:
        """The gains that the robot really has: those identified, or else those that it is given."""
        return Compliance(**self.dynamics.gains()) if self.dynamics else self.compliance

    @property
    def effective(self) -> Compliance:
        """The gains between a command and the tool. Shaping hides the damping, but for its lag."""
        gains = self.measured
        if not self.shaping:
            return gains
        left = (gains.damping - self.compliance.damping) / gains.stiffness + self.shaping.lag
        return gains.model_copy(update={"damping": gains.stiffness * max(left, self.shaping.lag)})

    @property
    def moved_mass(self) -> float:
        """The kilograms that the spring moves, as far as the profile knows them."""
        if self.dynamics:
            return self.dynamics.mass
        return max(self.shaping.mass, HAND_MASS) if self.shaping else HAND_MASS

    @property
    def max_tracking_error(self) -> tuple[float, float]:
        """How far a target may be from the tool, in m and rad, before the force limits are met."""
        given, measured = self.compliance, self.dynamics or self.compliance
        return (
            self.limits.force / max(given.stiffness, measured.stiffness),
            self.limits.torque / max(given.angular_stiffness, measured.angular_stiffness),
        )

    def floating(self) -> Self:
        """Return the floating gripper with this robot's gains and limits, which training uses."""
        changes = {"arm": None, "controller": "impedance", "compliance": self.measured}
        return self.model_copy(update=changes)


def load_robot(name: str | Path) -> RobotProfile:
    """Return a shipped robot profile by name, or the user's by path."""
    return load_extending(RobotProfile, "robot", name, _inherited, paths=("arm",))


def with_gains(robot: RobotProfile, stiffness: float | None, damping: float | None) -> RobotProfile:
    """Return the profile of somebody else's controller, where its gains are given."""
    if stiffness is None and damping is None:
        return robot
    gains = robot.effective
    if stiffness is None:
        stiffness = gains.stiffness
    if damping is None:
        damping = gains.damping * stiffness / gains.stiffness
    if not (0 < stiffness < 1e6 and 0 < damping < 1e6):
        raise UserError(f"the gains are {stiffness} N/m and {damping} N s/m: give positive ones.")
    given = gains.model_copy(update={"stiffness": stiffness, "damping": damping})
    return robot.model_copy(update={"compliance": given, "shaping": None, "dynamics": None})


def _inherited(base: Keys, own: Keys, path: Path) -> Keys:
    """A simulator's workspace is no real cell's, and a check of the wrench ends with its change."""
    limits, wrench = (_section(own, key) for key in ("limits", "wrench"))
    unset, checked = base.get("unset_limits", ()), _section(base, "wrench")
    if base.get("driver") == "sim" and own.get("driver", "sim") != "sim":
        unset = ("workspace_low", "workspace_high")
    changes: Keys = {"name": path.stem}
    if isinstance(unset, list | tuple):
        changes["unset_limits"] = [key for key in unset if str(key) not in limits]
    if any(wrench.get(key, checked.get(key)) != checked.get(key) for key in _CHECKED):
        changes["wrench"] = checked | {"verified": False}
    return base | changes


def _section(keys: Keys, name: str) -> Keys:
    return section if isinstance(section := keys.get(name), dict) else {}


def require_person(robot: RobotProfile, device: str) -> None:
    """Refuse to put the simulated operator on a real robot."""
    if robot.real and device == "sim":
        raise UserError(
            f"a simulated operator never drives a real robot, and {robot.name} is one: "
            "give a device such as keyboard, or use the robot sim."
        )


def simulated_robots() -> list[str]:
    """Return the shipped simulated robots: the floating gripper first, and not the alias `sim`."""
    robots = {name: load_robot(name) for name in presets("robots") if name != "sim"}
    names = [name for name, robot in robots.items() if robot.driver == "sim"]
    return sorted(names, key=lambda name: robots[name].arm is not None)
