"""A robot's profile: its compliance, and what the bridge lets it do."""

from pathlib import Path
from typing import Self

from pydantic import PositiveFloat, model_validator

from copilot_core.config import Config, Vector, load_config
from copilot_core.paths import find_preset


class Compliance(Config):
    """The spring and damper between the target and the fingertips."""

    stiffness: PositiveFloat  # N/m
    damping: PositiveFloat  # N s/m
    angular_stiffness: PositiveFloat  # N m/rad
    angular_damping: PositiveFloat  # N m s/rad


class Limits(Config):
    """Bounds on every target, whoever sent it."""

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
    engage_within: PositiveFloat  # m between the command and the fingertips, to start following
    angular_engage_within: PositiveFloat  # rad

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


class RobotProfile(Config):
    """One YAML file of `config/robots`."""

    version: int = 1
    name: str
    driver: str  # a module of copilot_nodes.robots
    base_frame: str
    state_rate: PositiveFloat  # Hz at which the bridge reads and publishes the state
    home_position: Vector
    home_orientation: tuple[float, float, float, float]
    compliance: Compliance
    limits: Limits
    timeouts: Timeouts

    @property
    def lead(self) -> tuple[float, float]:
        """The metres and radians by which a target may lead: those that reach the force limits."""
        return (
            self.limits.force / self.compliance.stiffness,
            self.limits.torque / self.compliance.angular_stiffness,
        )


def load_robot(name: str | Path) -> RobotProfile:
    """Return a shipped robot profile by name, or the user's by path."""
    return load_config(RobotProfile, find_preset("robots", "robot", name))
