"""What `parts.dimensions` holds for each kind. The fingers close along a part's y."""

from typing import Literal, Self

from pydantic import NonNegativeFloat, PositiveFloat, model_validator

from copilot_core.files.config import Config

Pair = tuple[PositiveFloat, PositiveFloat]
METRES_IN = {"m": 1.0, "cm": 0.01, "mm": 0.001, "inch": 0.0254}


def _require_room(part: str, size: float, hole: str, room: float) -> None:
    if size >= room:
        raise ValueError(
            f"the parts do not fit, since {part} is {1000 * size:g} mm and {hole} is "
            f"{1000 * room:g} mm: make the hole the larger. For a press fit, make it 0.04 mm "
            "larger, and give the force as parts.press_fit."
        )


class Round(Config):
    """A pin and its hole, in metres."""

    METRES = {"diameter": 0.3, "hole_diameter": 0.3, "chamfer": 0.02}

    diameter: PositiveFloat
    hole_diameter: PositiveFloat
    chamfer: NonNegativeFloat  # of the hole's mouth, at 45 degrees

    @model_validator(mode="after")
    def _fits(self) -> Self:
        _require_room("diameter", self.diameter, "hole_diameter", self.hole_diameter)
        return self


class Keyed(Round):
    """A shaft with a key on its +x side, along all that goes in."""

    METRES = Round.METRES | {"key": 0.1, "keyway": 0.1}

    key: Pair  # its width, and how far it stands out from the shaft
    keyway: Pair  # its width, and how far it goes beyond the hole

    @model_validator(mode="after")
    def _key_fits(self) -> Self:
        _require_room("the key's width", self.key[0], "the keyway's", self.keyway[0])
        tip, end = self.diameter / 2 + self.key[1], self.hole_diameter / 2 + self.keyway[1]
        _require_room("the key's reach from the axis", tip, "the keyway's", end)
        if self.keyway[0] >= self.diameter:
            raise ValueError("the keyway is as wide as the shaft: give [width, height] for each.")
        return self


class Rectangular(Config):
    """A bar and its socket, in metres."""

    METRES = {"size": 0.3, "hole_size": 0.3, "chamfer": 0.02}

    size: Pair  # along x, and along y between the fingers
    hole_size: Pair
    chamfer: NonNegativeFloat

    @model_validator(mode="after")
    def _fits(self) -> Self:
        for size, room in zip(self.size, self.hole_size, strict=True):
            _require_room("size", size, "hole_size", room)
        return self


class Meshes(Config):
    """Two STL or OBJ files that share one frame, in which the parts are assembled."""

    held: str  # from the task file's folder
    fixed: str
    units: Literal["m", "cm", "mm", "inch"] = "m"
    out: Literal["+x", "-x", "+y", "-y", "+z", "-z"] = "+z"  # the way that the held part comes out
    grip: Literal["x", "y", "z"] | None = (
        None  # the fingers close along it; by default, the thinner
    )
    shift: tuple[float, float, float] = (
        0.0,
        0.0,
        0.0,
    )  # in `units`: takes the held part to its seat

    @model_validator(mode="after")
    def _grips_across(self) -> Self:
        if self.grip == self.out[1]:
            raise ValueError("the fingers cannot close along the way out: give another grip.")
        return self


DIMENSIONS: dict[str, type[Config]] = {
    "round": Round,
    "rectangular": Rectangular,
    "keyed": Keyed,
    "mesh": Meshes,
}
