"""The report's first page: every episode, those to look at, and where they started."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import turn_between
from copilot_data.curation.flags import worst
from copilot_data.report.export_list import headline, not_taken
from copilot_data.report.markup import TEMPLATES
from copilot_data.report.plots import Dot, scatter


class Entry(NamedTuple):
    """One episode of the report."""

    name: str
    page: str
    summary: dict[str, Any]

    @property
    def style(self) -> str:
        """The class that colours its outcome."""
        outcome: str = self.summary["outcome"]
        return outcome if outcome in ("success", "failure") else "other"

    @property
    def tags(self) -> list[str]:
        """Its tags, and whether it is trimmed, excluded or generated."""
        marks = [key for key in ("trim", "excluded", "generated") if self.summary[key]]
        return [*self.summary["tags"], *marks]


def short_name(bag: Path, bags: Path) -> str:
    """Return what the report of `bags` calls one of them."""
    inside = bag != bags and bag.is_relative_to(bags)
    return str(bag.relative_to(bags)) if inside else bag.resolve().name


def overview(bags: Path, entries: list[Entry], figures: dict[str, Any], notes: list[str]) -> str:
    """Return the page. `figures` are what `inspect --json` prints."""
    outcomes = Counter(entry.summary["outcome"] or "unlabelled" for entry in entries)
    links = {entry.summary["path"]: (entry.name, entry.page) for entry in entries}
    tasks = defaultdict(list)
    for entry in entries:
        if entry.summary["start"]:
            tasks[entry.summary["labels"].get("task", "")].append(entry)
    return TEMPLATES.get_template("overview.html").render(
        source=bags.resolve().name,
        entries=entries,
        seconds=round(sum(entry.summary["seconds"] for entry in entries)),
        outcomes=outcomes.most_common(3),
        notes=notes,
        headline=headline(figures),
        not_taken={
            why: [links.get(path) or (short_name(Path(path), bags), None) for path in paths]
            for why, paths in not_taken(figures).items()
        },
        starts={task: _scatters(own) for task, own in tasks.items()},
        worst=worst,
    )


def _scatters(entries: list[Entry]) -> list[str]:
    def poses(*names: str) -> tuple[list[Entry], Array]:
        own = [e for e in entries if all(name in e.summary["start"] for name in names)]
        return own, np.array([[e.summary["start"][name] for e in own] for name in names])

    def plot(title: str, axes: str, unit: str, own: list[Entry], values: Array) -> str:
        dots = [
            Dot(x, y, entry.name, entry.page, entry.style)
            for entry, (x, y) in zip(own, values[:, ["xyz".index(a) for a in axes]], strict=True)
        ]
        return scatter(title, unit.format(axes[0]), unit.format(axes[1]), dots)

    own, (tool,) = poses("tool")
    # The leading eigenvector is the mean of quaternions, whatever their signs.
    usual = np.linalg.eigh(tool[:, 3:].T @ tool[:, 3:])[1][:, -1]
    turns = np.degrees(turn_between(usual[None], tool[:, 3:]))
    drawn = [
        plot("Tool, from above", "xy", "{}, mm", own, 1000 * tool),
        plot("Tool, from the side", "xz", "{}, mm", own, 1000 * tool),
        plot("Tool's tilt from its mean", "xy", "degrees about {}", own, turns),
        plot("Tool's heading from its mean", "zx", "degrees about {}", own, turns),
    ]
    for name in ("fixed", "held"):
        own, (part,) = poses(name)
        if own:
            drawn.append(plot(f"{name.title()} part, from above", "xy", "{}, mm", own, 1000 * part))
    return drawn
