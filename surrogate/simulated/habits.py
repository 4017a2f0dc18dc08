"""The habits that tell simulated operators apart, and the families that they come in."""

from typing import Literal

from pydantic import NonNegativeFloat, PositiveFloat

from copilot_core.config import Config, Vector, load_config
from copilot_core.errors import UserError
from copilot_core.paths import config_dir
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


class Families(Config):
    """One YAML file of `config/operators`: who performs a kind of task."""

    version: int = 1
    families: dict[str, dict[str, Habits]]


def load_families(task: Task) -> dict[str, dict[str, Habits]]:
    """Return the simulated operators of a task, by family and then by name."""
    path = config_dir() / "operators" / f"{task.parts.kind}.yaml"
    if not path.exists():
        raise UserError(f"no simulated operator knows {task.name}: give --pilot module:Class.")
    return load_config(Families, path).families
