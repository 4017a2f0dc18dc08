"""A user's files: their text, and the pointers that Git LFS leaves in their place."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from copilot_core.errors import UserError

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
# A log has too few letters to tell code pages apart by: given all, chardet takes `[°]` for Chinese.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "cp1252", "latin-1"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
)


class Text(NamedTuple):
    """A file's text, and the name of the encoding that it was read in."""

    text: str
    encoding: str

    @property
    def is_unicode(self) -> bool:
        """Whether every character is certain. In a code page, only those of ASCII are."""
        return self.encoding.lower().startswith(("ascii", "utf"))


def to_text(content: bytes, path: Path) -> Text:
    """Decode the content of the file at `path`."""
    import chardet  # Slow to import, and `--help` reads no file.

    # A power cut pads a log with zeros. UTF-32 needs up to three of them for its last character.
    sample = content[: (len(content.rstrip(b"\0")) + 3) // 4 * 4]
    encoding = chardet.detect(sample, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS)[
        "encoding"
    ]
    if encoding is None:
        raise UserError(f"{path} cannot be parsed, since it is not text: check the path.")
    try:
        return Text(content.decode(encoding), encoding)
    except UnicodeDecodeError as error:
        raise UserError(
            f"{path} is not valid {encoding.upper()} at byte {error.start}: save it again as UTF-8."
        ) from error


def refuse_lfs_pointer(path: Path, content: bytes | None = None) -> None:
    """Refuse the few lines that stand for a file in a clone made without Git LFS.

    Without `content`, the file's start is read. One that cannot be is left to its own reader.
    """
    if content is None and path.is_file():  # Reading a pipe would empty it.
        with suppress(OSError), path.open("rb") as file:
            content = file.read(len(_LFS_POINTER))
    if content and content.startswith(_LFS_POINTER):
        raise UserError(
            f"{path} is a Git LFS pointer, not the file itself: run `git lfs pull` in its "
            "repository."
        )
