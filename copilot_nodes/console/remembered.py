"""What the console keeps from one session to the next, in the folder of the episodes."""

from pathlib import Path

from copilot_core.files.config import Config, load_config
from copilot_core.files.outputs import whole_file

_FILE = ".console.json"


class Remembered(Config):
    """The file."""

    version: int = 1
    operator: str = ""


def recall(record: str) -> Remembered:
    """Return what was kept in a folder, which may be nothing."""
    path = Path(record).expanduser() / _FILE
    return load_config(Remembered, path) if path.exists() else Remembered()


def remember(record: str, kept: Remembered) -> None:
    """Replace what is kept in a folder."""
    with whole_file(Path(record).expanduser() / _FILE) as scratch:
        scratch.write_text(kept.model_dump_json() + "\n", encoding="utf-8")
