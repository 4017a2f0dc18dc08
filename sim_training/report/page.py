"""An evaluation as one HTML page, with no script and nothing to fetch."""

from base64 import b64encode
from html import escape
from typing import Any

from copilot_data.report.style import STYLE
from sim_training.evaluation.trust import HEADINGS, trust_rows
from sim_training.report.words import CAUSES, WAYS, percent, verdict

Summary = dict[str, Any]
_FIGURES = {  # key: heading, factor, decimals, unit
    "success": ("Success", 100, 1, " %"),
    "seconds": ("Time to finish", 1, 1, " s"),
    "peak_force": ("Peak force", 1, 1, " N"),
}


def page(report: Summary, clip: bytes | None, caption: str) -> str:
    """Return the page. Without a clip, `caption` says why there is none."""
    title = escape(f"Copilot evaluation: {report['task']} on {report['robot']}")
    trials, conditions = report["assisted"]["trials"], report["conditions"]["name"]
    operators = [(escape(name), group) for name, group in report["pilots"].items()]
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title><style>{STYLE}</style></head><body>
<h1>{title}</h1>
<p style="font-size:1.3rem"><b>{verdict(report)}</b></p>
<p class="soft">{trials:,} trials without the copilot and {trials:,} with it, in the same scenes.
Pilot: {escape(report["pilot"])}. Conditions: {escape(conditions)}.</p>
<p class="notice"><b>This is simulation, with simulated operators.</b> No person and no real robot
took part, so it does not show how either would do.</p>
<div class="cards">{"".join(_card(report, key) for key in _FIGURES)}</div>
<p class="soft">Ranges are 95 % intervals. Time is the mean of the trials that succeeded; peak force
is the mean of every trial's highest.</p>
{_clip(clip, caption)}
<h2>Operator by operator</h2>
{_comparison("Operator", operators + [("All", report)] * (len(operators) > 1))}
{_trust(report)}
{_sweep(report["sweep"])}
{_provenance(report)}
</body></html>
"""


def _value(summary: Summary, key: str) -> str:
    _, factor, decimals, unit = _FIGURES[key]
    return "&ndash;" if summary[key] is None else f"{factor * summary[key]:.{decimals}f}{unit}"


def _interval(summary: Summary, key: str) -> str:
    _, factor, decimals, _ = _FIGURES[key]
    ends = [f"{factor * end:.{decimals}f}" for end in summary[f"{key}_interval"] or ()]
    return f"<small>{' to '.join(ends)}</small>"


def _figure(summary: Summary, key: str) -> str:
    return f"{_value(summary, key)} {_interval(summary, key)}"


def _card(report: Summary, key: str) -> str:
    halves = "".join(
        f'<div class="{way}">{word}<b>{_value(report[way], key)}</b>'
        f"{_interval(report[way], key)}</div>"
        for way, word in WAYS.items()
    )
    return f'<div class="card"><h3>{_FIGURES[key][0]}</h3>{halves}</div>'


def _clip(clip: bytes | None, caption: str) -> str:
    if clip is None:
        return f'<p class="notice">{escape(caption)}</p>'
    source = f"data:image/webp;base64,{b64encode(clip).decode()}"
    return (
        f'<figure><img src="{source}" alt="One trial without and with the copilot, side by side">'
        f"<figcaption>{escape(caption)}</figcaption></figure>"
    )


def _plot(summary: Summary, way: str) -> str:
    low, high = summary["success_interval"]
    return (
        f'<div class="plot {way}"><i style="left:{low:.1%};width:{high - low:.1%}"></i>'
        f'<b style="left:{summary["success"]:.1%}"></b></div>'
    )


def _causes(summary: Summary) -> str:
    counts = [
        f"<span>{CAUSES.get(cause, cause)}: {n}</span>"
        for cause, n in summary["failures"].items()
        if n
    ]
    return ", ".join(counts) or "none"


def _table(headings: list[str], bodies: list[str]) -> str:
    head = "".join(f"<th>{heading}</th>" for heading in headings)
    body = "".join(f"<tbody>{rows}</tbody>" for rows in bodies)
    return f'<div class="scroll"><table><thead><tr>{head}</tr></thead>{body}</table></div>'


def _comparison(heading: str, groups: list[tuple[str, Summary]]) -> str:
    """Return a table with two rows for each group. The groups' names are HTML."""
    bodies = []
    for name, group in groups:
        first = f'<th rowspan="2">{name}<small>{group["assisted"]["trials"]:,} trials</small></th>'
        rows = ""
        for way, word in WAYS.items():
            figures = "".join(f"<td>{_figure(group[way], key)}</td>" for key in _FIGURES)
            rows += (
                f'<tr>{"" if rows else first}<td class="{way}">{word}</td>'
                f"<td>{_plot(group[way], way)}</td>{figures}"
                f'<td class="causes">{_causes(group[way])}</td></tr>'
            )
        bodies.append(rows)
    axis = '<span class="axis"><span>0</span><span>100 %</span></span>'
    figures_headings = [figure[0] for figure in _FIGURES.values()]
    return _table([heading, "Copilot", axis, *figures_headings, "Failures"], bodies)


def _share(check: Summary) -> str:
    if check["success"] is None:
        return "-"
    low, high = check["success_interval"]
    return f"{percent(check['success'])} ({100 * low:.1f} to {100 * high:.1f})"


def _trust(report: Summary) -> str:
    rows = "".join(
        f"<tr><th>{escape(check)}</th>{''.join(f'<td>{escape(cell)}</td>' for cell in cells)}</tr>"
        for check, *cells in trust_rows(report, _share)
    )
    about = """In further trials the operator stops, backs out or goes elsewhere, the copilot's
inputs go wrong, or its gain is switched. An autopilot would carry on."""
    return f"""<h2>Does the operator stay in charge?</h2>
<p class="soft">{about if "hold_still" in report["assisted"] else "Most checks were skipped."}</p>
{_table([heading.capitalize() for heading in HEADINGS], [rows])}"""


def _sweep(cases: list[Summary]) -> str:
    if not cases:
        return ""
    robots = list(dict.fromkeys(case["robot"] for case in cases))
    html = """<h2>Other robots and conditions</h2>
<p class="soft">The same copilot, operators and seed. It is told nothing of the change.</p>"""
    if len(robots) == len(cases):
        return html + _comparison("Robot", [(escape(case["robot"]), case) for case in cases])
    for robot in robots:
        own = [(escape(c["conditions"]["name"]), c) for c in cases if c["robot"] == robot]
        html += _comparison(f"On <b>{escape(robot)}</b>", own)
    return html


def _provenance(report: Summary) -> str:
    facts = {
        "Copilot": report["copilot"],
        "Policy SHA-256": report["policy_sha256"],
        "Seed": report["seed"],
        "MuJoCo": report["mujoco"],
    }
    items = "".join(f"<dt>{key}</dt><dd>{escape(str(value))}</dd>" for key, value in facts.items())
    return f"<h2>What was run</h2><dl>{items}</dl>"
