"""An arm's published figures: its geometry, inertia and limits."""

from pathlib import Path
from typing import Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from copilot_core.arrays import Array
from copilot_core.files.config import Config, Vector, load_config
from copilot_core.files.paths import find_preset


class Joint(Config):
    """A revolute joint and the link that it turns, in the modified Denavit-Hartenberg frame."""

    a: float  # m along the previous x axis
    d: float  # m along this joint's axis, z
    alpha: float  # rad about the previous x axis
    range: tuple[float, float]  # rad
    torque: PositiveFloat  # N m at most, gravity's share included
    mass: PositiveFloat  # kg
    centre: Vector  # of mass, m
    inertia: tuple[float, float, float, float, float, float]  # xx, yy, zz, xy, xz, yz; kg m^2
    rotor_inertia: NonNegativeFloat  # kg m^2, as the joint feels it through the gear
    friction: NonNegativeFloat  # N m
    damping: NonNegativeFloat  # N m s/rad
    servo: tuple[PositiveFloat, PositiveFloat]  # N m/rad and N m s/rad, under position control
    posture: float  # rad that the joint prefers, as far as the fingertips' pose leaves it free
    radius: PositiveFloat  # m, for looks alone

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.range[0] < self.posture < self.range[1]:
            raise ValueError("posture lies outside range: give radians, the lower end first.")
        xx, yy, zz, xy, xz, yz = self.inertia
        least, middle, most = np.linalg.eigvalsh([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
        if least <= 0 or least + middle < most:
            raise ValueError("no body has that inertia: give xx, yy, zz, xy, xz, yz in kg m^2.")
        return self


class Arm(Config):
    """One YAML file of `config/arms`. The arm stands at the origin of the base frame."""

    version: int = 1
    name: str
    flange: float  # m from the last joint's frame, along its axis
    joints: tuple[Joint, ...] = Field(min_length=6)
    foot: tuple[float, ...] = (0, 0, 0, 0, 0, 0, 1)  # its pose in another frame: see `CellFrame`

    @property
    def joint_names(self) -> list[str]:
        """The joints' names, from the base outwards."""
        return [f"joint{number + 1}" for number in range(len(self.joints))]

    def column(self, key: str) -> Array:
        """Return one figure of every joint: (joints,), or (2, joints) for a pair."""
        return np.array([getattr(joint, key) for joint in self.joints], float).T


def load_arm(name: str | Path) -> Arm:
    """Return a shipped arm by name, or the user's by path."""
    return load_config(Arm, find_preset("arms", "arm", name))
