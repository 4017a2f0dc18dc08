"""Finding a leader arm's offsets and the ends of its trigger."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml import YAML

from copilot_core.errors import UserError
from copilot_core.files.outputs import whole_file
from copilot_core.files.paths import presets
from copilot_core.geometry import wrapped
from copilot_nodes.devices.leader import LeaderSettings

_STEP = math.pi / 2  # A servo's horn goes on in quarter turns.
_ASKEW = math.radians(20)  # how far from the calibration pose a hand may hold a joint
_LEAST_TRAVEL = math.radians(5)


def fit_offsets(
    readings: Sequence[float], settings: LeaderSettings, exact: bool = False
) -> tuple[list[float], list[float]]:
    """Return each joint's offset, and the rad by which it was then held off the calibration pose.

    Rounding to quarter turns takes out the hand's error. With `exact`, the hand is believed.
    """
    count = len(settings.signs)
    found = np.array(readings[:count]) - np.multiply(settings.signs, settings.calibration_pose)
    offsets = found if exact else np.round(found / _STEP) * _STEP
    errors = (found - offsets) * settings.signs
    if abs(errors).max() > _ASKEW:
        worst = int(np.argmax(abs(errors)))
        raise UserError(
            f"joint {worst + 1} is {math.degrees(abs(errors[worst])):.0f} degrees off the "
            "calibration pose: hold it there and try again, or give --exact if its horn is not on "
            "at a quarter turn."
        )
    return [round(float(offset), 6) for offset in wrapped(offsets)], errors.tolist()


def fit_trigger(released: float, squeezed: float) -> list[float]:
    """Return the readings that close and open the gripper, a little inside the trigger's stops."""
    travel = wrapped(released - squeezed)
    if abs(travel) < _LEAST_TRAVEL:
        raise UserError("the trigger did not move: squeeze it fully when asked, and try again.")
    closed = wrapped(squeezed)
    return [round(closed + share * travel, 4) for share in (0.05, 0.95)]


def write_preset(path: Path, base: str, settings: dict[str, Any]) -> None:
    """Write a preset that is `base` with some of its settings replaced."""
    extends = base if base in presets("devices") else str(Path(base).expanduser().resolve())
    yaml = YAML()
    yaml.default_flow_style = None
    with whole_file(path) as scratch:
        yaml.dump({"version": 1, "extends": extends, "settings": settings}, scratch)
