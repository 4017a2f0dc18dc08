"""Finding rosbag2 bags, and reading one through all of its storage files."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import zstandard

from copilot_core.config import read_mapping
from copilot_core.errors import UserError
from copilot_data.storage import SUFFIXES, RawMessage, read_storage

METADATA = "metadata.yaml"
UNFINISHED = ".recording"  # the folder that holds an episode until it has an outcome
DISCARDED = ".discarded"
LABELS_VERSION = 1
VERSION_LABEL = "teleop_copilot_format"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


class Bag:
    """A bag folder, or a bare storage file.

    The metadata only says which files to read and how many messages to expect. Topics come from
    the files themselves, since the two can disagree.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.labels: dict[str, str] = {}  # of a bare file: complete once it has been read
        self.files = [path] if path.is_file() else _storage_files(path)
        self._expected = 0
        if (path / METADATA).is_file():
            self._read_metadata()

    def messages(self) -> Iterator[RawMessage]:
        """Yield every message, and then refuse the bag if some are missing."""
        count = 0
        for file in self.files:
            for message in read_storage(file, self.labels):
                count += 1
                # No CDR message starts as a zstd frame does.
                yield self._inflate(message) if message.data[:4] == _ZSTD_MAGIC else message
        if count < self._expected:
            raise UserError(
                f"{self.path} is cut off: it holds {count} of the {self._expected} messages that "
                "its metadata lists. Copy it again, or move it out of the folder."
            )
        version = self.labels.get(VERSION_LABEL, "1")
        if not version.isdigit() or int(version) > LABELS_VERSION:
            raise UserError(f"{self.path} has format version {version}: upgrade teleop_copilot.")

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
            info = read_mapping(self.path / METADATA)["rosbag2_bagfile_information"]
            # Before version 4, the paths start with the bag's own folder.
            self.files = [self.path / Path(name).name for name in info["relative_file_paths"]]
            self._expected = int(info["message_count"])
            self.labels = {str(k): str(v) for k, v in (info.get("custom_data") or {}).items()}
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise UserError(
                f"{self.path / METADATA} is not complete rosbag2 metadata: restore it, or name "
                "the bag's storage file instead of its folder."
            ) from error
        if unknown := [file.name for file in self.files if not file.name.endswith(SUFFIXES)]:
            raise UserError(f"{self.path} is stored as {unknown[0]}: convert it to MCAP.")


def _storage_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.name.endswith(SUFFIXES))


def find_bags(path: Path) -> list[Path]:
    """Return the bags at `path`: a bag, a storage file, or a folder with them at any depth."""
    if not path.exists():
        raise UserError(f"{path} does not exist: give a bag, or a folder of bags.")
    found = _search(path.parent if path.name == METADATA else path, set())
    if not found:
        raise UserError(
            f"{path} holds no ROS 2 bag (no {METADATA}, .mcap or .db3 file): check the path, or "
            "record some with `teleop-copilot run --record`."
        )
    return found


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
