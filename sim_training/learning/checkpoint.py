"""An unfinished training run, kept beside its output so that the same command carries it on."""

import json
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar
from zipfile import BadZipFile

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.files.outputs import whole_file
from copilot_core.files.size_limits import read_arrays

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_VERSION = 1
T = TypeVar("T", bound="DataclassInstance")


@dataclass
class Progress:
    """How far a run has come."""

    aim_error: float  # m, from calibration
    unassisted: dict[str, Any]  # the calibrated surrogate's summary
    check_seconds: float  # what that check took; the last check is allowed as much
    steps: int = 0
    seconds: float = 0.0  # of the time budget
    curve: list[tuple[int, float, int, int, float]] = field(default_factory=list)
    """Per iteration: steps, seconds, successes, ended trials, mean reward."""


class Checkpoint(Generic[T]):
    """One file of arrays, replaced whole at each save."""

    def __init__(self, out: Path, identity: dict[str, Any], kind: Any = Progress) -> None:
        """`identity` holds what must be the same for a run to go on; `kind` is its progress."""
        out, self._kind = out.resolve(), kind
        self.folder = out.with_name(f"{out.name}.checkpoint")
        self._file = self.folder / "state.npz"
        self._identity = json.loads(json.dumps(identity))

    def save(self, progress: T, arrays: dict[str, Array]) -> None:
        """Store the run."""
        about = {"version": _VERSION, "identity": self._identity, "progress": asdict(progress)}
        with whole_file(self._file) as scratch:
            np.savez(scratch, about=json.dumps(about), **arrays)

    def load(self) -> tuple[T, dict[str, Array]] | None:
        """Return what was last saved, or None if there is nothing to carry on."""
        if not self._file.exists():
            return None
        cure = f"remove {self.folder} to start again, or choose another --out."
        try:
            arrays = read_arrays(self._file)
            about = json.loads(str(arrays.pop("about")))
        except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
            raise UserError(f"an unfinished run's checkpoint is damaged: {cure}") from error
        if about["version"] != _VERSION:
            raise UserError(f"an unfinished run has format version {about['version']}: {cure}")
        for key, value in self._identity.items():
            if about["identity"].get(key) != value:
                raise UserError(
                    f"an unfinished run differs in its {key}: repeat its command, {cure}"
                )
        return self._kind(**about["progress"]), arrays

    def remove(self) -> None:
        """Delete the checkpoint, once the bundle is in place."""
        shutil.rmtree(self.folder, ignore_errors=True)
