"""A fitted surrogate, and its folder on disk."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from zipfile import BadZipFile

import numpy as np
from pydantic import PositiveInt

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.files.config import Config, load_config
from copilot_core.files.size_limits import read_arrays
from surrogate.knn.demonstrations import Steps

MANIFEST, ARRAYS = "surrogate.json", "steps.npz"
SURROGATE_FOLDER = "surrogate"  # where a copilot bundle keeps the one that it was trained against


class Operator(Config):
    """One of the people whom a surrogate models."""

    name: str
    episodes: PositiveInt  # that are replayed
    successes: int = 0  # of those that are labelled and unassisted
    labelled: int = 0


class SurrogateManifest(Config):
    """What a surrogate says about itself."""

    version: int = 1
    kind: Literal["knn"] = "knn"
    weights: dict[str, float]
    kept: float
    episodes: int
    seconds: float
    successes: int | None  # None where the bags carry no outcomes
    labelled: int
    tasks: tuple[str, ...]  # those that the bags name
    error_mm: dict[str, float] = {}
    error_mm_interval: dict[str, tuple[float, float]] = {}
    assumed: tuple[str, ...]
    lacks: str | None  # why it cannot drive a simulation; None if it can
    source_bags: dict[str, str]
    aim_error: float | None = None  # m; set by calibration against a task
    operators: tuple[Operator, ...] = ()  # in the order of their steps; none listed means one


@dataclass(frozen=True)
class Surrogate:
    """A kNN model of one operator, or of several who each keep their own steps."""

    manifest: SurrogateManifest
    steps: Steps
    starts: Array  # (episodes, 9); see `in_hindsight`. Empty if it cannot drive.

    @property
    def owners(self) -> Array:
        """For each step, the number of the operator who took it."""
        remaining, operators = self.steps.remaining, self.manifest.operators
        if not operators:
            return np.zeros(len(remaining), int)
        ends = np.flatnonzero(remaining == 0)[np.cumsum([o.episodes for o in operators]) - 1]
        return np.searchsorted(ends, np.arange(len(remaining)))

    def cast(self, n: int) -> Array:
        """Return whom each of n pilots follows: all take turns, however much each recorded."""
        return np.arange(n) % max(len(self.manifest.operators), 1)

    def save(self, folder: Path) -> None:
        """Write both files into an existing folder."""
        arrays = {"starts": self.starts, **self.steps._asdict()}
        compact = {k: v.astype(np.float32) if v.dtype == float else v for k, v in arrays.items()}
        np.savez_compressed(folder / ARRAYS, **compact)
        (folder / MANIFEST).write_text(self.manifest.model_dump_json(indent=1) + "\n")


def is_surrogate(folder: Path) -> bool:
    """Return whether `folder` was made by `fit`."""
    return (folder / MANIFEST).is_file()


def load_surrogate(folder: Path) -> Surrogate:
    """Read a folder written by `Surrogate.save`."""
    manifest = load_config(SurrogateManifest, folder / MANIFEST)
    try:
        stored = read_arrays(folder / ARRAYS)
        arrays = {k: v.astype(float) if v.dtype == np.float32 else v for k, v in stored.items()}
        steps, starts = Steps(*(arrays[k] for k in Steps._fields)), arrays["starts"]
        if manifest.operators and sum(o.episodes for o in manifest.operators) != len(starts):
            raise ValueError("these are the steps of another surrogate")
        return Surrogate(manifest, steps, starts)
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise UserError(f"{folder / ARRAYS} is missing or damaged: fit it again.") from error
