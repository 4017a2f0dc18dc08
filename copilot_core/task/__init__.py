"""A task's description: its parts, where they lie, what counts as done, and when to assist.

A fixed part's pose is the centre of its mouth, with z pointing out of it. A held part's pose is
the centre of its leading end, with z along it, so the two z axes agree when it is assembled.
"""

import math
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
)

from copilot_core.files.config import Config, Vector

ANY = "any"
"""The name of the task that stands for every insertion, and of its copilot."""

_WAYS = {
    f"{sign}{name}": tuple(float(f"{sign}1") if name == axis else 0.0 for axis in "xyz")
    for name in "xyz"
    for sign in "+-"
}
_WAYS |= {"down": _WAYS["-z"], "up": _WAYS["+z"]}


def _named_way(value: Any) -> Any:
    if isinstance(value, str) and value not in _WAYS:
        raise ValueError(f"{value} is no direction: give {', '.join(_WAYS)} or [x, y, z].")
    return _WAYS[value] if isinstance(value, str) else value


def _not_zero(way: Vector) -> Vector:
    if math.hypot(*way) < 1e-6:
        raise ValueError("zero points nowhere: give the way that the part goes in.")
    return way


Approach = Annotated[Vector, BeforeValidator(_named_way), AfterValidator(_not_zero)]


class Shapes(Config):
    """Both parts' meshes, each in its own frame and packed, so that a task needs no other file."""

    held: str = Field(repr=False)
    fixed: str = Field(repr=False)


class PartsSpec(Config):
    """The two parts. A module of `sim_training.world.parts` checks the dimensions of its kind."""

    kind: str
    length: float = Field(gt=0, le=1)  # m, of the held part
    depth: float = Field(gt=0, le=1)  # m from the mouth to where its leading end is when done
    density: PositiveFloat  # kg/m^3
    friction: PositiveFloat
    dimensions: dict[str, Any]
    retention: float = Field(0.0, ge=0, le=200)  # N that resist the second half of its travel
    press_fit: float = Field(0.0, ge=0, le=200)  # N that resist it when seated, growing with depth
    symmetry: NonNegativeInt = 0  # headings at which it goes in; 0 if its heading does not matter
    shapes: Shapes | None = None  # filled in from the files that a task of meshes names

    @property
    def resistance(self) -> float:
        """The newtons that it takes to seat the part, beyond the friction of a misalignment."""
        return self.retention + self.press_fit


class Layout(Config):
    """Where a trial starts, in the cell's frame (see `CellFrame`). Spreads are deviations."""

    METRES = {"fixed": 3, "held": 3, "tool": 3, "position_spread": 0.5, "perception_bias": 0.1}
    METRES |= {"origin": 3}
    RADIANS = {"angle_spread": 0.9, "heading_spread": 6.3, "heading": 6.3}

    fixed: tuple[float, float]  # x, y on the table, which is at z = 0
    held: tuple[float, float]
    tool: Vector
    position_spread: NonNegativeFloat  # m
    angle_spread: NonNegativeFloat  # rad, of the tool
    heading_spread: NonNegativeFloat | None = None  # rad, of each part; by default, any heading
    perception_bias: NonNegativeFloat  # m on each axis of each part, fixed for a trial
    approach: Approach = (0.0, 0.0, -1.0)  # the way that the part goes in, in the base frame
    origin: Vector = (0.0, 0.0, 0.0)  # of the cell's frame, in the base frame
    heading: float = 0.0  # rad of the parts and the tool about the cell's z
    holder: bool = False  # whether the part waits in a holder, on one board with the fixture


class Grasp(Config):
    """How the part is meant to be held."""

    METRES = {"height": 0.9, "width": 0.9}

    height: PositiveFloat  # m from the part's leading end to the fingertips
    force: PositiveFloat  # N from each finger
    width: NonNegativeFloat = 0.0  # m between the fingers there, if that is known


class Rules(Config):
    """What ends a trial."""

    METRES = {"seated_within": 0.09}

    time_limit: PositiveFloat  # s
    seated_within: PositiveFloat = 0.0025  # m
    force_limit: PositiveFloat  # N
    force_seconds: PositiveFloat  # for which the force must stay above that limit


class Assistance(Config):
    """When a copilot may act, and the hard bounds on its correction."""

    METRES = {"radius": 0.9, "height": 0.9, "lateral": 0.2, "lift": 0.2, "lowest_grasp": 0.9}
    METRES |= {"approach_speed": 0.9}
    RADIANS = {"tilt": 0.9, "twist": 3.2}

    radius: PositiveFloat  # m from the fixed part's axis
    height: PositiveFloat  # m above its mouth
    contact_force: PositiveFloat  # N of change that count as a touch, on a quiet sensor
    lateral: NonNegativeFloat  # m across the axis
    lift: NonNegativeFloat  # m out along the axis; a copilot never pushes in
    tilt: NonNegativeFloat  # rad
    twist: NonNegativeFloat  # rad about the axis
    linger: PositiveFloat = 1.0  # s of gripping without a touch, after which it lets go
    lowest_grasp: NonNegativeFloat = 0.0  # m up the held part; open fingers are kept above it
    follows_retreat: bool = True  # whether the part rises at once with a command that had run ahead
    approach_speed: NonNegativeFloat = 0.012  # m/s at which the part may meet the fixture; 0: any
    smoothing: float = Field(gt=0, le=1)  # share of a new action in the residual


class Task(Config):
    """One YAML file of `config/tasks`."""

    version: int = 1
    name: str
    sentence: str
    operators: str  # the simulated ones: a preset of config/operators, or a YAML file
    parts: PartsSpec
    layout: Layout
    grasp: Grasp
    rules: Rules
    assistance: Assistance
