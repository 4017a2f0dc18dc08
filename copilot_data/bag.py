"""Finding rosbag2 bags, and reading one through all of its storage files."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped, unused-ignore]
import zstandard

from copilot_core.errors import UserError
from copilot_core.sizes import METADATA_BYTES, read_up_to, require_few_values
from copilot_data.edits import (
    Edit,
    History,
    add_up,
    locked,
    read_history,
    sidecar,
    write_history,
)
from copilot_data.reading.messages import Definition, RawMessage
from copilot_data.reading.storage import SUFFIXES, UNFINISHED, peek, read_storage
from copilot_data.reading.trimming import within

METADATA = "metadata.yaml"
DISCARDED = ".discarded"
LABELS_VERSION = 1
VERSION_LABEL = "teleop_copilot_format"
_FOR_EVER = 2**63 - 1
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


class Bag:
    """A bag folder, or a bare storage file, as its later labels have it.

    The metadata only says which files to read and how many messages to expect. Topics come from
    the files themselves, since the two can disagree.

    Attributes:
        recorded: The labels that the bag itself carries.
        labels: Those with the later ones over them, and `tags`, joined by commas, if it has any.
        later: The later labels, the tags, the trim, and whether the bag is excluded.
        definitions: Of its message types, as far as it carries them: complete once it is read.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.recorded: dict[str, str] = {}
        self.labels: dict[str, str] = {}
        self.definitions: dict[str, Definition] = {}
        self.files = [path] if path.is_file() else _storage_files(path)
        self._expected = 0
        self._start: int | None = None
        # One file of a bag shares the later labels of the whole.
        part = path.is_file() and _lists(path.parent, path.name)
        self._whole = Bag(path.parent) if part else self
        self._sidecar = sidecar(self._whole.path)
        if (path / METADATA).is_file():
            self._read_metadata()
        elif mcaps := [file for file in self.files if ".mcap" in file.suffixes]:
            starts = [peek(file, self.recorded) for file in mcaps]
            self._start = min(starts) if mcaps == self.files else None
        self._read_edits()

    @property
    def start(self) -> int:
        """When the first message was received, in ns. Trims count from here."""
        if self._whole is not self:
            return self._whole.start
        if self._start is None:
            self._start = min((peek(file, {}) for file in self.files), default=0)
        return self._start

    @property
    def window(self) -> tuple[int, int] | None:
        """The trim, as times of receipt in ns."""
        if self.later.trim is None:
            return None
        first, last = self.later.trim
        end = _FOR_EVER if last is None else self.start + round(last * 1e9)
        return self.start + round(first * 1e9), end

    @property
    def generated(self) -> bool:
        """Whether a program made the episode out of others."""
        return _is_true(self.labels.get("generated", ""))

    @property
    def policy(self) -> str:
        """The name of the policy that could drive in its session; empty if there was none."""
        return self.labels.get("policy", "").strip()

    @property
    def assisted(self) -> bool:
        """Whether a copilot's correction was applied. A label `assisted` has the last word."""
        if self.labels.get("assisted"):
            return _is_true(self.labels["assisted"])
        idle = self.labels.get("gain") in ("0", "0.0") or _is_true(self.labels.get("shadow", ""))
        return bool(self.labels.get("copilot")) and not idle

    @property
    def gain(self) -> str:
        """The copilot's gain, as a label has it; empty if the bag tells of none."""
        return self.labels.get("gain", "")

    def messages(self, trimmed: bool = True) -> Iterator[RawMessage]:
        """Yield the messages, and then refuse the bag if some are missing.

        Of a trimmed bag, those are the messages within the trim, and each topic's last before it.
        """
        window = self.window
        return within(self._messages(), *window) if trimmed and window else self._messages()

    def edit(self, change: Edit) -> bool:
        """Add to the later labels, and return whether that changed anything."""
        with locked(self._sidecar):
            self._read_edits()
            if add_up((*self.edits, change)) == self.later:
                return False
            self._write_edits((*self.edits, change))
        return True

    def undo(self, time: str) -> None:
        """Take back the edits of that time."""
        with locked(self._sidecar):
            self._read_edits()
            self._write_edits(tuple(edit for edit in self.edits if edit.time != time))

    def _messages(self) -> Iterator[RawMessage]:
        count = 0
        for file in self.files:
            for message in read_storage(file, self.recorded, self.definitions):
                count += 1
                # No CDR message starts as a zstd frame does.
                yield self._inflate(message) if message[3][:4] == _ZSTD_MAGIC else message
        if count < self._expected:
            raise UserError(
                f"{self.path} is cut off: it holds {count} of the {self._expected} messages that "
                "its metadata lists. Copy it again, or leave it out with `teleop-copilot label "
                "--exclude`."
            )
        self._merge_labels()
        version = self.recorded.get(VERSION_LABEL, "1")
        if not version.isdigit() or int(version) > LABELS_VERSION:
            raise UserError(f"{self.path} has format version {version}: upgrade teleop_copilot.")

    def _read_edits(self) -> None:
        history = read_history(self._sidecar)
        self.edits = history.edits if history else ()
        if history and history.edits and history.bag_start != self.start:
            raise UserError(
                f"{self._sidecar} labels an earlier bag of the name {self.path.name}: delete that "
                "file, or put it beside its own bag."
            )
        self.later = add_up(self.edits)
        self._merge_labels()

    def _write_edits(self, edits: tuple[Edit, ...]) -> None:
        write_history(self._sidecar, History(bag_start=self.start, edits=edits))
        self._read_edits()

    def _merge_labels(self) -> None:
        tags = {"tags": ",".join(sorted(self.later.tags))} if self.later.tags else {}
        self.labels = self.recorded | self.later.labels | tags

    def sha256(self) -> str:
        """Return a hash of the storage files."""
        digest = hashlib.sha256()
        for file in self.files:
            with file.open("rb") as stream:
                while block := stream.read(1 << 20):
                    digest.update(block)
        return digest.hexdigest()

    def _inflate(self, message: RawMessage) -> RawMessage:
        try:
            data = zstandard.ZstdDecompressor().decompressobj().decompress(message.data)
        except zstandard.ZstdError as error:
            raise UserError(f"{self.path} holds a damaged message: copy it again.") from error
        return message._replace(data=data)

    def _read_metadata(self) -> None:
        try:
            info = _information(self.path)
            # Before version 4, the paths start with the bag's own folder.
            self.files = [self.path / Path(name).name for name in info["relative_file_paths"]]
            self._expected = int(info["message_count"])
            if isinstance(labels := info.get("custom_data"), dict):
                self.recorded = {str(key): str(value) for key, value in labels.items()}
            if self._expected and "starting_time" in info:
                self._start = int(info["starting_time"]["nanoseconds_since_epoch"])
        except (KeyError, TypeError, ValueError, AttributeError, yaml.YAMLError) as error:
            raise UserError(
                f"{self.path / METADATA} is not complete rosbag2 metadata: restore it, or name "
                "the bag's storage file instead of its folder."
            ) from error
        if unknown := [file.name for file in self.files if not file.name.endswith(SUFFIXES)]:
            raise UserError(f"{self.path} is stored as {unknown[0]}: convert it to MCAP.")


def _information(folder: Path) -> Any:
    """Return a bag's metadata, with every value as text.

    The parser that reads our configs would take longer over this than the rest of a short bag does.
    """
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        data = yaml.load(read_up_to(folder / METADATA, METADATA_BYTES), loader)
    except OSError as error:
        raise UserError(f"cannot read {folder / METADATA} ({error.strerror}): check it.") from error
    require_few_values(data, folder / METADATA)
    return data["rosbag2_bagfile_information"]


def _is_true(label: str) -> bool:
    return label.strip().lower() not in ("", "false", "no", "0")


def _lists(folder: Path, name: str) -> bool:
    """Return whether the folder is a readable bag, and the file of that name a part of it."""
    try:
        info = _information(folder)
        return "message_count" in info and any(
            Path(listed).name == name for listed in info["relative_file_paths"]
        )
    except (UserError, KeyError, TypeError, yaml.YAMLError):
        return False


def _storage_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.name.endswith(SUFFIXES))


def find_bags(path: Path) -> list[Path]:
    """Return the bags at `path`: a bag, a storage file, or a folder with them at any depth."""
    if not path.exists():
        raise UserError(f"{path} does not exist: give a bag, or a folder of bags.")
    found = _search(path.parent if path.name == METADATA else path, set())
    if not found:
        if find_unfinished(path):
            raise UserError(
                f"{path} holds no finished bag. If its recorder was killed, save the open episode "
                f"with `teleop-copilot recover {path}`."
            )
        raise UserError(
            f"{path} holds no ROS 2 bag (no {METADATA}, .mcap or .db3 file) and no ROS 1 .bag: "
            "check the path, or record some with `teleop-copilot run --record`."
        )
    return found


def find_unfinished(path: Path) -> list[Path]:
    """Return the episodes at any depth that are being recorded, or were cut off."""
    return sorted(found for found in path.glob(f"**/{UNFINISHED}/ep_*") if found.is_dir())


def _search(path: Path, seen: set[Path]) -> list[Path]:
    if path.resolve() in seen:
        return []
    seen.add(path.resolve())
    if not path.is_dir():
        return [path] if path.name.endswith(SUFFIXES) else []
    if (path / METADATA).is_file():
        return [path]
    visible = sorted(child for child in path.iterdir() if not child.name.startswith("."))
    return [bag for child in visible for bag in _search(child, seen)]
