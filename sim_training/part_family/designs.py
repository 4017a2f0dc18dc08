"""One generated insertion as a few numbers, how those are drawn, and the frozen sets of them."""

from pathlib import Path
from typing import Literal, get_args

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from copilot_core.files.config import Config, load_config
from copilot_core.files.paths import find_preset

Shape = Literal["round", "rectangular", "keyed", "polygon", "star", "pins", "sleeve"]
SHAPES: tuple[Shape, ...] = get_args(Shape)

_SIZE, _CLEARANCE = (3.0, 40.0), (0.03, 1.0)  # mm, drawn evenly in the logarithm
_LEAST_SIZE = {"keyed": 6.0, "star": 8.0, "pins": 8.0}
_COUNTS = {"polygon": (3, 8), "star": (4, 6), "pins": (2, 4)}
_APPROACHES = ("down",) * 5 + ("+y", "-y", "+x")


class Design(Config):
    """Lengths are in millimetres, and forces in newtons."""

    shape: Shape
    size: PositiveFloat  # across its widest
    clearance: PositiveFloat  # the hole's width less the part's
    chamfer: NonNegativeFloat
    depth: PositiveFloat
    ratio: PositiveFloat = 1.0  # a rectangle's short side over its long one
    count: PositiveInt = 1  # of corners, points or pins
    approach: str = "down"
    friction: PositiveFloat = 0.3
    retention: NonNegativeFloat = 0.0
    press_fit: NonNegativeFloat = 0.0


class PartSet(Config):
    """One YAML file of `config/part_sets`."""

    version: int = 1
    parts: dict[str, Design]


def load_part_set(name: str | Path) -> dict[str, Design]:
    """Return a shipped set by name, or the user's by path."""
    return load_config(PartSet, find_preset("part_sets", "set of parts", name)).parts


def draw_design(shape: Shape, rng: np.random.Generator) -> Design:
    """Return a random design of that shape."""

    def spread(low: float, high: float) -> float:
        return float(low * (high / low) ** rng.random())

    size = spread(_LEAST_SIZE.get(shape, _SIZE[0]), _SIZE[1])
    chamfer = min(rng.uniform(0.3, 1.0), size / 8) * (rng.random() > 0.25)
    resists, force = rng.random(), round(rng.uniform(3, 10), 1)
    return Design(
        shape=shape,
        size=round(size, 1),
        clearance=round(spread(*_CLEARANCE), 2),
        chamfer=round(chamfer, 2),
        depth=round(rng.uniform(6, 20), 1),
        ratio=round(rng.uniform(max(0.35, 3 / size), 1), 2) if shape == "rectangular" else 1.0,
        count=int(rng.integers(*_COUNTS.get(shape, (1, 1)), endpoint=True)),
        approach=str(rng.choice(_APPROACHES)),
        friction=round(rng.uniform(0.2, 0.4), 2),
        retention=force * (resists < 0.12),
        press_fit=force * (resists > 0.88),
    )
