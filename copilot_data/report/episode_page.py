"""The page of one episode."""

import shlex
from typing import Any

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import turn_between
from copilot_data.curation import figures
from copilot_data.curation.summary import Examined, step_times
from copilot_data.report.markup import Html, cards, document, notice, number, table, tag, text
from copilot_data.report.plots import Line, over_time
from copilot_data.report.video import Film
from copilot_data.resample import resample
from copilot_data.streams import Stream

_AXES = "xyz"


def plots(examined: Examined) -> Html:
    """Return the figures of an episode's streams, over seconds from its bag's first message."""
    _, contents, roles, episode = examined
    if episode is None:
        return Html()
    bag, command, tool = contents.bag, roles["operator/pose"], roles["robot/pose"]
    # Trims count in times of receipt, and the stamps may be of another clock.
    offset = 0 if command.received is None else int(np.median(command.stamps - command.received))
    origin, first = bag.start + offset, bag.later.trim[0] if bag.later.trim else 0
    extent = (first, first + max(contents.seconds, 0.1))
    steps = step_times(episode)
    idle = figures.runs(figures.idle_steps(episode.command, episode.gripper))
    shaded = [tuple((steps[run] - origin) / 1e9) for run in idle]

    def line(name: str, stamps: Array, values: Array, style: str) -> Line:
        return Line(name, (stamps - origin) / 1e9, values, style)

    def by_axis(stream: Stream, values: Array, style: str = "") -> list[Line]:
        return [
            line("" if style else axis, stream.stamps, values[:, i], f"{axis} {style}")
            for i, axis in enumerate(_AXES)
        ]

    moved, turned = [], []
    for stream, style in ((tool, ""), *([(command, "asked")] if command is not tool else [])):
        moved += by_axis(stream, 1000 * (stream.values[:, :3] - tool.values[0, :3]), style)
        turns = turn_between(tool.values[:1, 3:], stream.values[:, 3:])
        turned += by_axis(stream, np.degrees(turns), style)
    drawn = [
        ("Position, from the start", "mm", moved),
        ("Rotation, from the start", "degrees", turned),
    ]
    if len(steps) > 1:
        speeds = np.linalg.norm(np.diff(episode.command.position, axis=0), axis=1) / np.diff(steps)
        drawn.append(("Commanded speed", "mm/s", [line("", steps[1:], 1e12 * speeds, "z")]))
    if wrench := roles.get("robot/wrench"):
        drawn.append(("Force", "N", by_axis(wrench, wrench.values)))
    grips = [
        line(name, steps, resample(roles[role], steps)[:, 0], style)
        for name, role, style in (
            ("measured", "robot/gripper", "z"),
            ("commanded", "operator/gripper", "x asked"),
        )
        if role in roles
    ]
    if grips:
        drawn.append(("Gripper", "opening", grips))
    if (corrections := figures.corrections(roles, steps)) is not None:
        shift = line("mm", steps, 1000 * corrections[:, 0], "z")
        turn = line("degrees", steps, np.degrees(corrections[:, 1]), "x")
        drawn.append(("The copilot's correction", "mm or degrees", [shift, turn]))
    return tag("div", *(Html(over_time(*one, extent, shaded)) for one in drawn), style="figures")


def episode_page(
    name: str, summary: dict[str, Any], drawn: Html, films: list[Film], links: dict[str, str]
) -> str:
    """Return the page, with links by their words."""
    headline = {
        "Outcome": summary["outcome"],
        "Duration": number(summary["episode_seconds"] or summary["seconds"], 1, " s"),
        "Idle": number(summary["idle_seconds"], 1, " s"),
        "Peak force": number(summary["peak_force"], 1, " N"),
        "Smoothness": number(summary["smoothness"], 2),
        "Assisted": number(summary["assisted_share"], 0, " %", 100),
    }
    if summary["labels"].get("copilot"):
        headline["Gain"] = number(summary["gain"], 2)
    verdict, reason = summary["export"].values()
    fate = {"left out": "An export leaves it out.", "refused": "An export stops here."}
    why = reason[:1].upper() + reason[1:] if reason.startswith(("it ", "the ")) else reason
    about = (
        "Solid lines are the robot's and dashed ones the command. Idle stretches are shaded. "
        "Seconds count from the bag's first message, as those of a trim do:"
    )
    trim = tag("code", f"teleop-copilot label {shlex.quote(summary['path'])} --trim FROM:TO")
    motion = [
        tag("h2", "Motion"),
        tag("p", about, style="soft"),
        tag("p", trim, style="soft"),
        drawn,
    ]
    facts = {"path": summary["path"], **summary["labels"]}
    if summary["trim"]:
        facts["trim"] = "{:g} s to {}".format(summary["trim"][0], _end(summary["trim"][1]))
    if summary["excluded"]:
        facts["excluded"] = "yes"
    return document(
        name,
        tag("nav", *(tag("a", words, href=link) for words, link in links.items())),
        tag("h1", name),
        cards(headline),
        tag("p", f"{fate[verdict]} {why.removesuffix('.')}." if reason else "An export takes it."),
        notice(summary["flags"]),
        *_films(films, summary["trim"][0] if summary["trim"] else 0),
        *(motion if drawn else []),
        tag("h2", "Streams"),
        _streams(summary["topics"]),
        *(tag("p", f"Assumed: {note}.", style="soft") for note in summary["assumed"]),
        tag("h2", "Labels"),
        tag("dl", *(Html(tag("dt", k) + tag("dd", text(v))) for k, v in facts.items())),
    )


def _end(seconds: float | None) -> str:
    return "the end" if seconds is None else f"{seconds:g} s"


def _films(films: list[Film], first: float) -> list[Html]:
    if not films:
        return []
    shown = [
        tag(
            "figure",
            tag("video", src=film.file, controls="", preload="metadata") if film.file else "",
            tag("figcaption", film.topic, " ", tag("span", film.note, style="flag")),
        )
        for film in films
    ]
    late = [tag("p", f"They start at the trim, {first:g} s into the plots.", style="soft")]
    return [
        tag("h2", "Cameras"),
        *(late if first else []),
        tag("div", *shown, style="figures small"),
    ]


def _streams(topics: dict[str, dict[str, Any]]) -> Html:
    rows = [
        (
            name,
            topic["type"].rpartition("/")[2],
            f"{topic['messages']:,}",
            number(topic["rate"], 1),
            topic["gaps"],
            number(topic["longest_gap"] or None, 0, factor=1000),
            number(topic["skew_ms"], 1),
        )
        for name, topic in topics.items()
    ]
    return table(("Topic", "Type", "Messages", "Hz", "Gaps", "Longest, ms", "Skew, ms"), rows)
