"""The files of a split recording, where no metadata lists them."""

import os
import re
from collections import defaultdict
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from copilot_core.errors import UserError
from copilot_data.bags.reading.storage import SUFFIXES, extent

# rosbag2 writes NAME_0.mcap. ROS 1 may put the time at which each file begins before its number.
_NUMBERED = re.compile(r"(.*?)(?:_?\d{4}(?:-\d\d){5})?_(0|[1-9]\d*)(\.[a-z][\w.]*)")
_SEAM = (-0.05e9, 0.25e9)  # ns from one file's last message to the next one's first


def recordings(folder: Path) -> list[list[Path]]:
    """Return a folder's storage files, in a list for each recording.

    Files that are numbered under one name are one recording if any begins as the one before it
    ends. Episodes that somebody numbered have pauses between them.
    """
    return _recordings(folder, frozenset(os.listdir(folder)), folder.stat().st_ctime_ns)  # noqa: PTH208


@lru_cache(maxsize=4)  # Each bare file of a folder asks about all the others.
def _recordings(folder: Path, names: frozenset[str], _changed: int) -> list[list[Path]]:
    found, numbered = [], defaultdict[tuple[str, str], list[Path]](list)
    for file in (folder / name for name in names if name.endswith(SUFFIXES)):
        if not file.name.startswith(".") and not file.is_dir():
            if match := _NUMBERED.fullmatch(file.name):
                numbered[match[1], match[3]].append(file)
            else:
                found.append([file])
    for files in numbered.values():
        # Several ROS 1 recordings may share a name. Their times, and a new 0, tell them apart.
        dated = len(set(map(_number, files))) < len(files)
        series: list[list[Path]] = []
        for file in sorted(files) if dated else sorted(files, key=_number):
            if not series or _number(file) <= _number(series[-1][-1]):
                series.append([])
            series[-1].append(file)
        for each in series:
            joined = len(each) > 1 and any(
                _continues(*pair) for pair in pairwise(map(extent, each))
            )
            found += [each] if joined else [[file] for file in each]
    return sorted(found)


def is_numbered(file: Path) -> bool:
    """Return whether a file is named as a part of a split recording is."""
    return bool(_NUMBERED.fullmatch(file.name))


def require_complete(files: list[Path]) -> None:
    """Refuse a recording that lacks a file between two others."""
    for before, after in pairwise(files):
        if _number(after) != _number(before) + 1:
            raise UserError(
                f"{before} and {after.name} are parts of one recording, and the part between them "
                "is missing: restore it, or move the later parts to a folder of their own."
            )


def _number(file: Path) -> int:
    match = _NUMBERED.fullmatch(file.name)
    return int(match[2]) if match else 0


def _continues(one: tuple[int, int] | None, other: tuple[int, int] | None) -> bool:
    if not (one and other) or one[0] >= other[0]:
        return False
    return _SEAM[0] <= other[0] - one[1] <= _SEAM[1]
