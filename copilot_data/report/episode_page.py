"""The page of one episode."""

import shlex
from typing import Any

import numpy as np
from markupsafe import Markup

from copilot_core.arrays import Array
from copilot_core.geometry import turn_between
from copilot_data.bags.resample import resample
from copilot_data.bags.streams import Stream
from copilot_data.curation import figures
from copilot_data.curation.summary import Examined, step_times
from copilot_data.report.markup import TEMPLATES
from copilot_data.report.plots import Line, over_time
from copilot_data.report.video import Video

_AXES = "xyz"


def plots(examined: Examined) -> Markup:
    """Return the figures of an episode's streams, over seconds from its bag's first message."""
    _, contents, roles, episode = examined
    if episode is None:
        return Markup()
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
    return Markup().join(over_time(*one, extent, shaded) for one in drawn)


def episode_page(
    name: str, summary: dict[str, Any], drawn: Markup, videos: list[Video], links: dict[str, str]
) -> str:
    """Return the page, with links by their words."""
    verdict, reason = summary["export"].values()
    fate = {"left out": "An export leaves it out.", "refused": "An export stops here."}
    why = reason[:1].upper() + reason[1:] if reason.startswith(("it ", "the ")) else reason
    labels = {"path": summary["path"], **summary["labels"]}
    if summary["trim"]:
        first, last = summary["trim"]
        labels["trim"] = f"{first:g} s to " + ("the end" if last is None else f"{last:g} s")
    if summary["excluded"]:
        labels["excluded"] = "yes"
    return TEMPLATES.get_template("episode.html").render(
        name=name,
        summary=summary,
        links=links,
        export=f"{fate[verdict]} {why.removesuffix('.')}." if reason else "An export takes it.",
        videos=videos,
        plots=drawn,
        quoted_path=shlex.quote(summary["path"]),
        labels=labels,
    )
