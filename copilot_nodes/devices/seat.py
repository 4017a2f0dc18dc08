"""Where the operator sits, as the turn about z from the base's axes to the operator's."""

import math

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError, suggest

SEATS = {"behind": 0.0, "right": 90.0, "front": 180.0, "left": -90.0}
"""The robot's own sides. From each, the operator faces it."""


def parse_seat(text: str) -> float:
    """Return the degrees of a named seat or a number. With none, the operator sits behind."""
    word = text.strip().lower() or "behind"
    try:
        degrees = SEATS[word] if word in SEATS else float(word)
    except ValueError:
        degrees = math.nan
    if not abs(degrees) <= 360:
        raise UserError(
            f"there is no seat {text}. {suggest(word, SEATS)} Degrees from -360 to 360 do too."
        )
    return degrees


def to_base(degrees: float) -> Array:
    """Return the matrix that, on their right, turns the operator's (n, 6) offsets to base axes."""
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.kron(np.eye(2), [[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]])
