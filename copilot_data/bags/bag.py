"""Finding rosbag2 bags, and reading one through all of its storage files."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped, unused-ignore]
import zstandard

from copilot_core.errors import UserError
from copilot_core.files.size_limits import METADATA_BYTES, read_up_to, require_few_values
from copilot_data.bags.assistance import of_messages
from copilot_data.bags.edits import (
    Edit,
    History,
    add_up,
    locked,
    read_history,
    sidecar,
    write_history,
)
from copilot_data.bags.reading.lerobot import is_dataset
from copilot_data.bags.reading.messages import Definition, RawMessage
from copilot_data.bags.reading.splits import is_numbered, recordings, require_complete
from copilot_data.bags.reading.storage import SUFFIXES, UNFINISHED, peek, read_storage
from copilot_data.bags.reading.trimming import within

METADATA = "metadata.yaml"
DISCARDED = ".discarded"
LABELS_VERSION = 1
VERSION_LABEL = "teleop_copilot_format"
_FOR_EVER = 2**63 - 1
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


class Bag:
    """A bag folder, or a bare storage file, as its later labels have it.

    The metadata only says which files to read and how many messages to expect. Topics come from
    the files themselves, since the two can disagree. A split recording that has lost its metadata
    goes by its folder, or by its first file if the folder holds more than it.

    Attributes:
        recorded: The labels that the bag itself carries.
        labels: Those with the later ones over them, and `tags`, joined by commas, if it has any.
        later: The later labels, the tags, the trim, and whether the bag is excluded.
        definitions: Of its message types, as far as it carries them: complete once it is read.
        unread_cameras: Those of a LeRobot dataset, whose pictures are not among the messages.
    """

    unread_cameras: Sequence[str] = ()

    def __init__(self, path: Path) -> None:
        self.path = path
        self.recorded: dict[str, str] = {}
        self.labels: dict[str, str] = {}
        self.definitions: dict[str, Definition] = {}
        self._expected = 0
        self._topics: list[str] | None = None  # if the metadata lists them
        self._start: int | None = None
        # One file of a bag shares the later labels of the whole.
        part = path.is_file() and _lists(path.parent, path.name)
        self._whole = Bag(path.parent) if part else self
        self._sidecar = sidecar(self._whole.path)
        self.files = [path]
        if (path / METADATA).is_file():
            self._read_metadata()
        else:
            if not part:
                self._find_files()
            if mcaps := [file for file in self.files if ".mcap" in file.suffixes]:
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
    def native(self) -> bool:
        """Whether our recorder or simulator made it, which keep to our conventions."""
        return VERSION_LABEL in self.recorded and "device" in self.recorded

    @property
    def assisted(self) -> bool:
        """Whether a copilot's correction was applied within the trim. A later label overrules."""
        labels = self._applied | self._overruled
        if labels.get("assisted"):
            return _is_true(labels["assisted"])
        idle = self.gain in ("0", "0.0") or _is_true(self.labels.get("shadow", ""))
        return bool(self.labels.get("copilot")) and not idle

    @property
    def gain(self) -> str:
        """The copilot's gain, as a label has it; empty if the bag tells of none."""
        return (self._applied | self._overruled).get("gain", "")

    @property
    def _overruled(self) -> dict[str, str]:
        return {key: value for key, value in self.later.labels.items() if value}

    @cached_property
    def _applied(self) -> dict[str, str]:
        """The recorded labels, with `assisted` and `gain` as the messages have them.

        Recorders used to store the gain of the episode's last moment, and no `assisted`.
        """
        heard = self._topics is None or any("copilot/" in topic for topic in self._topics)
        if not heard or ("assisted" in self.recorded and not self.later.trim):
            return self.recorded
        if (found := of_messages(self.messages())).assisted is None:
            return self.recorded
        labels = found.labels(shadow=_is_true(self.labels.get("shadow", "")))
        return self.recorded | (
            labels if found.gain is not None else {"assisted": labels["assisted"]}
        )

    def count(self) -> int:
        """Return how many messages it holds, trimmed or not."""
        return self._expected or sum(1 for _ in self._messages())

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
        count, whole = 0, self.path if len(self.files) > 1 and self.path.is_dir() else None
        for file in self.files:
            for message in read_storage(file, self.recorded, self.definitions, whole):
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
        vars(self).pop("_applied", None)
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

    def _find_files(self) -> None:
        if self.path.is_dir():
            found = recordings(self.path)
        elif is_numbered(self.path):
            found = [files for files in recordings(self.path.parent) if files[0] == self.path]
        else:
            return
        if len(found) == 1:
            require_complete(found[0])
        self.files = [file for files in found for file in files] or self.files
        # Its files may have been labelled one by one, while they passed for episodes.
        labelled = {file: read_history(sidecar(file)) for file in self.files}
        if len(self.files) < 2 or not any(
            history and history.edits for history in labelled.values()
        ):
            return
        first, *others = (add_up(history.edits if history else ()) for history in labelled.values())
        as_one = not any(other != add_up(()) for other in others) and self.path.is_file()
        if not as_one and (first.trim or any(other != first for other in others)):
            raise UserError(
                f"{self.files[0]} to {self.files[-1].name} are one recording, but are labelled "
                "apart: delete their .labels.json files and label it again, or give each file a "
                "folder of its own."
            )
        if not self._sidecar.exists():
            self._sidecar = sidecar(self.files[0])

    def _read_metadata(self) -> None:
        try:
            info = _information(self.path)
            # Before version 4, the paths start with the bag's own folder.
            self.files = [self.path / Path(name).name for name in info["relative_file_paths"]]
            self._expected = int(info["message_count"])
            if topics := info.get("topics_with_message_count"):
                self._topics = [topic["topic_metadata"]["name"] for topic in topics]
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
        if is_dataset(path):
            raise UserError(f"{path} is a LeRobot dataset, which is only read: give bags.")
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
    found = recordings(path)
    continuations = {file for files in found for file in files[1:]}
    bags = [bag for child in visible if child not in continuations for bag in _search(child, seen)]
    # A folder that has lost its metadata is still the bag that its later labels speak of.
    if len(found) == 1 and bags == found[0][:1] and (continuations or sidecar(path).exists()):
        return [path]
    return bags
