"""The report's folder, filled one episode at a time so that memory stays small."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from markupsafe import Markup

from copilot_core.files.outputs import require_unused, scratch_folder, whole_folder
from copilot_data.curation.flags import worst
from copilot_data.curation.summary import Examined
from copilot_data.report.episode_page import episode_page, plots
from copilot_data.report.markup import TEMPLATES
from copilot_data.report.overview import Entry, overview, short_name
from copilot_data.report.tables import write_csv
from copilot_data.report.video import Video, write_videos

PAGE, VERSION = "index.html", 1
_LABELS = ("task", "robot", "operator", "copilot")
_FIGURES = ("seconds", "episode_seconds", "idle_seconds", "peak_force", "smoothness")
_OURS = re.compile(r"episode-\d{4,}(\.html|-\d+\.\w+)")  # Other names are in every report.


@contextmanager
def report_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder for a report, which takes the place of an earlier one in `folder`.

    Whatever else has been put beside that one stays.
    """
    if not _is_report(folder):
        require_unused(folder, "--report")
        with whole_folder(folder) as scratch:
            yield scratch
        return
    with scratch_folder(folder) as scratch:
        yield scratch
        new = sorted(scratch.iterdir())
        (folder / PAGE).unlink(missing_ok=True)  # Until the new one is there, it would mislead.
        for old in list(folder.iterdir()):
            if _OURS.fullmatch(old.name):
                old.unlink()
        for path in sorted(new, key=lambda path: path.name == PAGE):
            path.replace(folder / path.name)


def _is_report(folder: Path) -> bool:
    with suppress(OSError, ValueError, TypeError):
        return {"version", "episodes", "unfinished"} <= set(
            json.loads((folder / "report.json").read_bytes())
        )
    return False


class Report:
    """Writes into a folder that exists.

    Attributes:
        notes: What kept a video from being whole.
    """

    def __init__(self, folder: Path, bags: Path, video: bool = True) -> None:
        self._folder, self._bags, self._video = folder, bags, video
        self._entries: list[Entry] = []
        self._videos: list[list[Video]] = []
        self.notes: list[str] = []

    def add(self, examined: Examined) -> None:
        """Draw an episode's plots and video. Its page waits for the flags that its peers bring."""
        path, stem = examined.contents.bag.path, f"episode-{len(self._entries) + 1:04d}"
        name = short_name(path, self._bags)
        videos = write_videos(examined.contents, self._folder, stem) if self._video else []
        self.notes += [
            video.note for video in videos if video.note and video.note not in self.notes
        ]
        self._write(f"{stem}.html", plots(examined))
        self._entries.append(Entry(name, f"{stem}.html", examined.summary))
        self._videos.append(videos)

    def finish(self, figures: dict[str, Any], notes: list[str]) -> None:
        """Write the pages."""
        entries = self._entries
        for i, (name, page, summary) in enumerate(entries):
            links = {"All episodes": PAGE}
            links |= {"Previous": entries[i - 1].page} if i else {}
            links |= {"Next": entries[i + 1].page} if i + 1 < len(entries) else {}
            drawn = Markup((self._folder / page).read_text(encoding="utf-8"))
            self._write(page, episode_page(name, summary, drawn, self._videos[i], links))
        self._write(PAGE, overview(self._bags, entries, figures, notes))
        sheets = (TEMPLATES.get_template(name).render() for name in ("report.css", "episodes.css"))
        self._write("style.css", "\n".join(sheets))
        self._write("report.json", json.dumps({"version": VERSION, **figures}, indent=1))
        head = ("path", "outcome", *_LABELS, *_FIGURES, "assisted_share", "longest_gap", "skew_ms")
        tail = ("tags", "flags", "gain", "export", "export_reason")
        rows = [_row(entry.summary) for entry in entries]
        write_csv(self._folder / "episodes.csv", [(*head, *tail), *rows])

    def _write(self, name: str, content: str) -> None:
        (self._folder / name).write_text(content, encoding="utf-8", errors="backslashreplace")


def _row(summary: dict[str, Any]) -> list[object]:
    return [
        summary["path"],
        summary["outcome"],
        *(summary["labels"].get(key) for key in _LABELS),
        *(summary[key] for key in (*_FIGURES, "assisted_share")),
        *(worst(summary, key) for key in ("longest_gap", "skew_ms")),
        ", ".join(summary["tags"]),
        "; ".join(summary["flags"]),
        summary["gain"],
        *summary["export"].values(),
    ]
