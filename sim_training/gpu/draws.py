"""Random numbers that are drawn on the device."""

from typing import cast

import numpy as np
import torch

Size = int | tuple[int, ...]


class Draws:
    """The methods of NumPy's `Generator` that a rig's step uses. They return tensors."""

    def __init__(self, seeds: np.random.Generator, like: torch.Tensor) -> None:
        self._like = like
        self._source = torch.Generator(like.device).manual_seed(int(seeds.integers(2**63)))

    def as_generator(self) -> np.random.Generator:
        """Return itself, under the type that pilots and sensors ask for."""
        return cast(np.random.Generator, self)

    def random(self, size: Size) -> torch.Tensor:
        """Return numbers from 0 up to 1."""
        return self.uniform(0.0, 1.0, size)

    def uniform(self, low: float, high: float, size: Size) -> torch.Tensor:
        """Return numbers from `low` up to `high`."""
        return self._like.new_empty(size).uniform_(low, high, generator=self._source)

    def standard_normal(self, size: Size) -> torch.Tensor:
        """Return normal numbers of unit variance."""
        return self._like.new_empty(size).normal_(generator=self._source)

    def integers(
        self, low: int, high: int | None = None, size: Size = (), endpoint: bool = False
    ) -> torch.Tensor:
        """Return integers from `low` up to `high`, or from 0 up to `low`."""
        low, high = (0, low) if high is None else (low, high)
        empty = self._like.new_empty(size, dtype=torch.int64)
        return empty.random_(low, high + endpoint, generator=self._source)

    def gumbel(self, size: Size) -> torch.Tensor:
        """Return numbers of the standard Gumbel distribution."""
        return -self._like.new_empty(size).exponential_(generator=self._source).log()
