"""Making whole bags of the episodes that a killed recorder or a full disk left cut off."""

import shutil
from pathlib import Path
from typing import Literal, NamedTuple

from copilot_core.errors import UserError
from copilot_core.files.config import read_mapping
from copilot_core.files.inputs import refuse_lfs_pointer
from copilot_core.files.outputs import whole_folder
from copilot_data.bags.bag import LABELS_VERSION, METADATA, VERSION_LABEL
from copilot_data.bags.reading.storage import UNFINISHED
from copilot_data.bags.writing.bag_file import BagFile
from copilot_data.bags.writing.episode_store import Claim
from copilot_data.bags.writing.salvage import Salvage

UNREAD = "unread.bin"


class Recovery(NamedTuple):
    """What became of one unfinished episode."""

    state: Literal["recovered", "empty", "in use", "failed"]
    path: Path  # where it is now
    sentence: str


def unfinished(folder: Path) -> list[Path]:
    """Return the episodes of a folder of bags that are open, or were cut off."""
    return sorted(path for path in (folder / UNFINISHED).glob("ep_*") if path.is_dir())


def recover(scratch: Path) -> Recovery:
    """Recover an unfinished episode, unless a live recorder holds it.

    The cut file is only read, until a whole copy is on the disk. So this too can be killed.
    """
    name = scratch.name
    try:
        if (claim := Claim.take(scratch)) is None:
            return Recovery("in use", scratch, f"{name} is held by a running recorder")
        with claim.file:
            return _recover(claim)
    except OSError as error:
        size = sum(path.stat().st_size for path in scratch.glob("*.mcap")) / 1e6
        cure = f"it needs {size + 1:.0f} MB free in {scratch.parents[1]}, and leave to write there"
        return Recovery("failed", scratch, f"cannot recover {name} ({error.strerror}): {cure}")
    except UserError as error:
        return Recovery("failed", scratch, str(error).removesuffix("."))


def recover_copy(cut: Path, out: Path) -> Recovery:
    """Make a new bag of what can be read of anybody's MCAP bag or bare file, which stays as is."""
    files = sorted(cut.glob("*.mcap"), key=lambda p: (len(p.name), p)) if cut.is_dir() else [cut]
    if not files or files[0].suffix != ".mcap":
        raise UserError(
            f"{cut} is no MCAP bag, and only those are recovered: copy it again from its source, "
            "or try `ros2 bag reindex`."
        )
    for file in files:
        refuse_lfs_pointer(file)
    with whole_folder(out) as draft:
        if not (count := _copy(files, draft / f"{out.resolve().name}.mcap")):
            raise UserError(f"{cut} holds no readable message: copy it again from its source.")
    return Recovery("recovered", out, f"recovered {count:,} messages into {out}")


def _recover(claim: Claim) -> Recovery:
    name = claim.scratch.name
    claim.reserve.unlink(missing_ok=True)
    if not claim.ready.is_dir():
        if next(Salvage(claim.path).messages(), None):
            claim.prepare(lambda draft: _copy([claim.path], draft / claim.path.name))
        elif claim.path.stat().st_size:
            path = claim.publish(discard=True)
            return Recovery("empty", path, f"{name} holds no readable message: moved to {path}")
        elif set(claim.scratch.glob("*.mcap")) != {claim.path}:  # as in a copy made by hand
            claim.path.unlink()
            raise UserError(
                f"{claim.scratch} has been renamed: move it out, and recover it by --out."
            )
        else:
            shutil.rmtree(claim.scratch)
            return Recovery("empty", claim.scratch, f"{name} was empty, and is removed")
    metadata = read_mapping(claim.ready / METADATA)["rosbag2_bagfile_information"]
    outcome = metadata["custom_data"].get("outcome") or "unlabelled"
    path = claim.publish(discard=outcome == "discarded")
    return Recovery("recovered", path, f"recovered {path}: {outcome}")


def _copy(files: list[Path], target: Path) -> int:
    target.parent.mkdir(exist_ok=True)
    labels = {"outcome": "interrupted"}  # A true outcome is stored only after the last message.
    with target.open("xb") as file:
        bag = BagFile(target, file)
        for salvage in map(Salvage, files):
            bag.channels = salvage.channels
            for message in salvage.messages():
                bag.write(message)
            labels |= salvage.labels
            if salvage.unread:
                with target.with_name(UNREAD).open("ab") as copy:
                    salvage.copy_unread(copy)
        if (version := labels.get(VERSION_LABEL, "1")) != str(LABELS_VERSION):
            raise UserError(f"{files[0]} has format version {version}: upgrade teleop_copilot.")
        bag.close(labels | {"recovered": "true"})
    return bag.count
