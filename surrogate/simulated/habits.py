"""The habits that tell simulated operators apart, and the families that they come in."""

from typing import Literal

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from copilot_core.arrays import Array
from copilot_core.files.config import Config, Vector, load_config
from copilot_core.files.paths import find_preset
from copilot_core.task import Task


class Habits(Config):
    """One simulated operator. Errors are standard deviations, in metres and radians."""

    control: Literal["position", "rate"]  # as with a leader arm, or with a SpaceMouse
    delay: PositiveFloat  # s by which sight lags
    misjudgement: Vector  # of the part's position: x is depth, y across, z height
    tilt_error: NonNegativeFloat  # of the part's tilt
    motor_noise: NonNegativeFloat  # share of each movement's length
    tremor: NonNegativeFloat  # amplitude
    piece: PositiveFloat  # s that one piece of a movement lasts
    speed: PositiveFloat  # m/s when carrying
    insert_speed: PositiveFloat  # m/s
    tolerance: PositiveFloat  # apparent error at which they go ahead
    patience: PositiveFloat  # s, the median for which they press on after noticing a jam
    wiggle: NonNegativeFloat  # radius of their search while pressing on
    taps: NonNegativeFloat = 0.0  # N of touch at which they lift at once; 0 if they feel none
    lean: NonNegativeFloat = 0.0  # tilt with which they come in, and which they then take out

    def scaled(self, factors: dict[str, float]) -> "Habits":
        """Return these habits, with those that are named multiplied."""
        changed = {name: np.multiply(getattr(self, name), by) for name, by in factors.items()}
        return _with(self, changed)


def between(start: Habits, end: Habits, share: float) -> Habits:
    """Return habits that have come a share of the way to `end`, on the device of `start`."""
    ends = {name: (value, getattr(end, name)) for name, value in start if name != "control"}
    return _with(start, {name: np.dot((1 - share, share), both) for name, both in ends.items()})


def _with(habits: Habits, changed: dict[str, Array]) -> Habits:
    plain = {k: tuple(v.tolist()) if v.ndim else float(v) for k, v in changed.items()}
    return habits.model_copy(update=plain)


class Operators(Config):
    """One YAML file of `config/operators`: who performs a kind of task, and how."""

    version: int = 1
    skill: Literal["insert", "press", "mesh", "thread"] = "insert"
    families: dict[str, dict[str, Habits]] = {}
    like: str | None = None  # another file, whose families these are
    misjudgement: PositiveFloat = 1.0  # factors on their errors: how hard these parts are to see
    tilt_error: PositiveFloat = 1.0


def load_operators(task: Task) -> Operators:
    """Return the simulated operators of a task, with their habits as they are on that task."""

    def read(name: str) -> Operators:
        return load_config(Operators, find_preset("operators", "set of operators", name))

    own = read(task.operators)
    errors = {"misjudgement": own.misjudgement, "tilt_error": own.tilt_error}
    families = {
        family: {name: habits.scaled(errors) for name, habits in members.items()}
        for family, members in (
            (read(own.like).families if own.like else {}) | own.families
        ).items()
    }
    return own.model_copy(update={"families": families})
