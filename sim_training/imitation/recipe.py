"""The sizes of a diffusion policy and of its training: one YAML file of `config/imitation`."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from copilot_core.files.config import Config, load_config
from copilot_core.files.paths import find_preset

Widths = Annotated[tuple[Annotated[int, Field(gt=0, multiple_of=8)], ...], Field(min_length=1)]
Side = Annotated[int, Field(ge=16, le=1024)]


class Vision(Config):
    """What differs for a policy that sees images."""

    size: tuple[Side, Side]  # width and height
    widths: Widths  # of a ResNet's stages
    blocks: PositiveInt  # in each
    patches: bool = False  # whether it begins with 4 x 4 patches, which costs far less
    batch: PositiveInt
    steps: PositiveInt


class Recipe(Config):
    """All that `imitate` needs besides the demonstrations."""

    version: int = 1
    denoiser: Literal["mlp", "unet"]
    widths: Widths  # of an MLP's blocks, or of a U-Net's levels
    predicts: Literal["action", "noise"]
    horizon: PositiveInt
    executed: PositiveInt
    batch: PositiveInt
    steps: PositiveInt
    learning_rate: PositiveFloat
    state_noise: NonNegativeFloat = 0.0  # on each input in training, in its standard deviations
    vision: Vision

    @property
    def seen(self) -> int:
        """How many numbers the senses are encoded into."""
        return self.widths[0]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.executed > self.horizon:
            raise ValueError("executed is over the horizon: lower it.")
        if self.denoiser == "unet" and self.horizon % (halved := 2 ** (len(self.widths) - 1)):
            raise ValueError(f"this U-Net halves its horizon: give a multiple of {halved}.")
        return self


def load_recipe(name: str | Path) -> Recipe:
    """Return a shipped recipe by name, or the user's by path."""
    return load_config(Recipe, find_preset("imitation", "size", name))
