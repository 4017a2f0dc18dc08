"""Limits on what is read whole, so that a wrong file is refused before it fills the memory."""

from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.files.inputs import refuse_lfs_pointer

_MB = 10**6
YAML_BYTES = 1 * _MB
JSON_BYTES = 32 * _MB  # A copilot's manifest may hold two meshes.
LOG_BYTES = 500 * _MB
METADATA_BYTES = 16 * _MB
NETWORK_BYTES = 100 * _MB
POLICY_BYTES = 2000 * _MB  # The published U-Net has 1,000.
ARRAY_BYTES = 1000 * _MB  # unpacked
_VALUES = 10**6


def read_up_to(path: Path, most: int) -> bytes:
    """Return a file's content. A pipe or a device has no size, so none is asked for."""
    with path.open("rb") as file:
        content = file.read(most + 1)
    if len(content) > most:
        raise UserError(f"{path} is over the limit of {most // _MB} MB: check that it is the file.")
    refuse_lfs_pointer(path, content)
    return content


def require_few_values(data: Any, path: Path) -> None:
    """Refuse YAML whose aliases repeat beyond all use, or hold themselves."""
    waiting, count = [data], 0
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict | list):
            waiting += item.values() if isinstance(item, dict) else item
            if (count := count + len(item)) > _VALUES:
                raise UserError(f"{path} unfolds to over {_VALUES:,} values: take out its aliases.")


def read_arrays(source: Path | IO[bytes]) -> dict[str, Array]:
    """Return all of an `.npz`, which is never a pickle. One that is too large is a ValueError."""
    if isinstance(source, Path):
        refuse_lfs_pointer(source)
    with ZipFile(source) as archive:
        if sum(member.file_size for member in archive.infolist()) > ARRAY_BYTES:
            raise ValueError(f"its arrays are over {ARRAY_BYTES // _MB} MB")
        try:
            return {
                name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name))
                for name in archive.namelist()
            }
        except MemoryError:  # A damaged header can claim any shape.
            raise ValueError("it claims more than there is memory for") from None
