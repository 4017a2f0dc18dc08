"""The report's first page: every episode, those to look at, and where they started."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import turn_between
from copilot_data.curation.flags import worst
from copilot_data.report import markup
from copilot_data.report.export_list import headline, not_taken
from copilot_data.report.markup import Html, number, outcome_style, tag
from copilot_data.report.plots import Dot, scatter


class Entry(NamedTuple):
    """One episode of the report."""

    name: str
    page: str
    summary: dict[str, Any]


def short_name(bag: Path, bags: Path) -> str:
    """Return what the report of `bags` calls one of them."""
    inside = bag != bags and bag.is_relative_to(bags)
    return str(bag.relative_to(bags)) if inside else bag.resolve().name


def overview(bags: Path, entries: list[Entry], figures: dict[str, Any], notes: list[str]) -> str:
    """Return the page. `figures` are what `inspect --json` prints."""
    source = bags.resolve().name
    summaries = [entry.summary for entry in entries]
    outcomes = Counter(summary["outcome"] or "unlabelled" for summary in summaries)
    flagged = [entry for entry in entries if entry.summary["flags"]]
    seconds = round(sum(summary["seconds"] for summary in summaries))
    counts: dict[str, object] = {
        "Episodes": len(entries),
        "Recorded": f"{seconds // 60} min {seconds % 60} s" if seconds >= 60 else f"{seconds} s",
        **{outcome.capitalize(): count for outcome, count in outcomes.most_common(3)},
        "To look at": len(flagged),
    }
    reasons = [
        (_link(entry), tag("span", "; ".join(entry.summary["flags"]), style="wraps"))
        for entry in flagged
    ]
    downloads = (tag("a", name, href=name) for name in ("episodes.csv", "report.json"))
    return markup.document(
        f"Episodes of {source}",
        tag("h1", f"Episodes of {source}"),
        markup.cards(counts),
        markup.notice(notes),
        *_export(bags, entries, figures),
        *([tag("h2", "To look at"), markup.table(("Episode", "Why"), reasons)] if flagged else []),
        *_coverage(entries),
        tag("h2", "Every episode"),
        _episodes(entries),
        tag(
            "p",
            "Smoothness is the spectral arc length of the commanded speed: about -1.4 for one "
            "smooth reach, and lower for motion in pieces. Assisted is the share of the time in "
            "which a copilot corrected the command, and gain the highest at which it did. "
            "Gap and skew are those of the worst stream.",
            style="soft",
        ),
        tag("nav", *downloads),
    )


def _link(entry: Entry) -> Html:
    return tag("a", entry.name, href=entry.page)


def _export(bags: Path, entries: list[Entry], figures: dict[str, Any]) -> list[Html]:
    links = {entry.summary["path"]: _link(entry) for entry in entries}
    rows = []
    for (verdict, reason), paths in not_taken(figures).items():
        names = [links.get(path) or short_name(Path(path), bags) for path in paths]
        listed = [part for name in names for part in (name, ", ")][:-1]
        rows.append(
            (
                _verdict(verdict),
                tag("span", *listed, style="wraps"),
                tag("span", reason, style="wraps"),
            )
        )
    table = [markup.table(("Export", "Episodes", "Why"), rows)] if rows else []
    return [tag("h2", "What an export takes"), tag("p", headline(figures)), *table]


def _verdict(verdict: str) -> Html:
    return tag(
        "span", verdict, style={"taken": "success", "refused": "failure"}.get(verdict, "other")
    )


def _episodes(entries: list[Entry]) -> Html:
    headings = ("Episode", "Outcome", "Export", "Task", "Operator", "Seconds", "Idle, s", "Peak, N")
    rows = [
        (
            _link(entry),
            tag("span", markup.text(s["outcome"]), style=outcome_style(s["outcome"])),
            _verdict(s["export"]["verdict"]),
            s["labels"].get("task"),
            s["labels"].get("operator"),
            number(s["episode_seconds"] or s["seconds"], 1),
            number(s["idle_seconds"], 1),
            number(s["peak_force"], 1),
            number(s["smoothness"], 2),
            number(s["assisted_share"], 0, " %", 100),
            number(s["gain"] if s["labels"].get("copilot") else None, 2),
            number(worst(s, "longest_gap") or None, 0, factor=1000),
            number(worst(s, "skew_ms"), 0),
            ", ".join([*s["tags"], *(k for k in ("trim", "excluded", "generated") if s[k])]),
        )
        for entry in entries
        for s in [entry.summary]
    ]
    return markup.table(
        (*headings, "Smoothness", "Assisted", "Gain", "Gap, ms", "Skew, ms", "Tags"), rows
    )


def _coverage(entries: list[Entry]) -> list[Html]:
    tasks = defaultdict(list)
    for entry in entries:
        if entry.summary["start"]:
            tasks[entry.summary["labels"].get("task", "")].append(entry)
    if not tasks:
        return []
    key = (
        tag("span", "● success", style="success"),
        " ",
        tag("span", "○ failure", style="failure"),
        " ● other. Each dot leads to its episode. No episode starts where these are empty.",
    )
    parts = [tag("h2", "Starting poses"), tag("p", *key, style="soft")]
    for task, own in tasks.items():
        parts += [tag("h3", task or "No task")] if len(tasks) > 1 else []
        parts.append(tag("div", *map(Html, _scatters(own)), style="figures small"))
    return parts


def _scatters(entries: list[Entry]) -> list[str]:
    def poses(*names: str) -> tuple[list[Entry], Array]:
        own = [e for e in entries if all(name in e.summary["start"] for name in names)]
        return own, np.array([[e.summary["start"][name] for e in own] for name in names])

    def plot(title: str, axes: str, unit: str, own: list[Entry], values: Array) -> str:
        dots = [
            Dot(x, y, entry.name, entry.page, outcome_style(entry.summary["outcome"]))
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
