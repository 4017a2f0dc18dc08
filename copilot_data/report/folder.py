"""The report's folder, filled one episode at a time so that memory stays small."""

import json
from pathlib import Path
from typing import Any

from copilot_data.curation.flags import worst
from copilot_data.curation.summary import Examined
from copilot_data.report.episode_page import episode_page, plots
from copilot_data.report.markup import OWN_STYLE, Html
from copilot_data.report.overview import Entry, overview
from copilot_data.report.style import STYLE
from copilot_data.report.tables import write_csv
from copilot_data.report.video import Film, write_films

PAGE, VERSION = "index.html", 1
_LABELS = ("task", "robot", "operator", "copilot")
_FIGURES = ("seconds", "episode_seconds", "idle_seconds", "peak_force", "smoothness")


class Report:
    """Writes into a folder that exists.

    Attributes:
        notes: What kept a video from being whole.
    """

    def __init__(self, folder: Path, bags: Path, video: bool = True) -> None:
        self._folder, self._bags, self._video = folder, bags, video
        self._entries: list[Entry] = []
        self._films: list[list[Film]] = []
        self.notes: list[str] = []

    def add(self, examined: Examined) -> None:
        """Draw an episode's plots and video. Its page waits for the flags that its peers bring."""
        path, stem = examined.contents.bag.path, f"episode-{len(self._entries) + 1:04d}"
        inside = path != self._bags and path.is_relative_to(self._bags)
        name = str(path.relative_to(self._bags)) if inside else path.resolve().name
        films = write_films(examined.contents, self._folder, stem) if self._video else []
        self.notes += [film.note for film in films if film.note and film.note not in self.notes]
        self._write(f"{stem}.html", plots(examined))
        self._entries.append(Entry(name, f"{stem}.html", examined.summary))
        self._films.append(films)

    def finish(self, figures: dict[str, Any], notes: list[str]) -> None:
        """Write the pages."""
        entries = self._entries
        for i, (name, page, summary) in enumerate(entries):
            links = {"All episodes": PAGE}
            links |= {"Previous": entries[i - 1].page} if i else {}
            links |= {"Next": entries[i + 1].page} if i + 1 < len(entries) else {}
            drawn = Html((self._folder / page).read_text(encoding="utf-8"))
            self._write(page, episode_page(name, summary, drawn, self._films[i], links))
        self._write(PAGE, overview(self._bags.resolve().name, entries, notes))
        self._write("style.css", STYLE + OWN_STYLE)
        self._write("report.json", json.dumps({"version": VERSION, **figures}, indent=1))
        head = ("path", "outcome", *_LABELS, *_FIGURES, "assisted_share", "longest_gap", "skew_ms")
        rows = [_row(entry.summary) for entry in entries]
        write_csv(self._folder / "episodes.csv", [(*head, "tags", "flags"), *rows])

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
    ]
