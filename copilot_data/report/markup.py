"""The pieces that the pages share. Whatever is not marked as `Html` is escaped."""

from collections.abc import Iterable, Sequence
from html import escape

OWN_STYLE = """
:root { --x: #c2402f; --y: #22804a; --z: #1f62c4; --flag: #b45f1b; }
@media (prefers-color-scheme: dark) {
  :root { --x: #ff8f7e; --y: #62cf8f; --z: #72acff; --flag: #eda15c; } }
a { color: var(--assisted); }
nav { display: flex; gap: 1.25rem; margin-bottom: 1rem; font-size: .9rem; }
.cards { grid-template-columns: repeat(auto-fit, minmax(9.5rem, 1fr)); margin: 1.25rem 0; }
.card { display: block; color: var(--soft); font-size: .9rem; }
.card b { color: var(--ink); font-size: 1.5rem; }
.notice { border-color: var(--flag); }
.notice p { overflow-wrap: anywhere; }
.figures { display: grid; gap: 1rem 1.5rem; margin-top: .75rem;
  grid-template-columns: repeat(auto-fill, minmax(min(26rem, 100%), 1fr)); }
.figures.small { grid-template-columns: repeat(auto-fill, minmax(min(18rem, 100%), 1fr)); }
figure { margin: 0; }
figcaption { overflow-wrap: anywhere; }
figcaption b { color: var(--ink); margin-right: .4rem; }
figcaption span { margin-right: .4rem; font-weight: 600; }
svg, video { display: block; width: 100%; }
video { border-radius: .5rem; background: #000; }
.grid path { stroke: var(--line); }
.grid text { fill: var(--soft); font-size: 11px; }
polyline { fill: none; stroke: currentColor; stroke-width: 1.5; stroke-linejoin: round; }
polyline.asked { stroke-dasharray: 4 3; stroke-width: 1; }
.shade { fill: var(--soft); opacity: .14; }
circle { fill: currentColor; fill-opacity: .7; stroke: currentColor; }
circle.failure { fill-opacity: 0; stroke-width: 2; }
.x, .failure { color: var(--x); }
.y, .success { color: var(--y); }
.z { color: var(--z); }
.other { color: var(--soft); }
.flag { color: var(--flag); }
td:has(.wraps) { white-space: normal; min-width: 12rem; }
tbody tr + tr { border-top: 1px solid var(--line); }
tbody tr td, tbody tr:first-child td, tbody tr:last-child td { padding-block: .3rem; }
code { overflow-wrap: anywhere; }
"""


class Html(str):
    """Text that is markup already."""


def text(value: object) -> Html:
    """Return a value as markup. None is a dash."""
    if isinstance(value, Html):
        return value
    return Html("&ndash;" if value is None or value == "" else escape(str(value)))


def tag(name: str, *content: object, **attributes: str) -> Html:
    """Return an element. `style` stands for its class."""
    said = "".join(
        f' {"class" if key == "style" else key}="{escape(value)}"'
        for key, value in attributes.items()
    )
    inside = "".join(text(part) for part in content if part != "")
    return Html(f"<{name}{said}>{inside}</{name}>")


def number(value: float | None, digits: int, unit: str = "", factor: float = 1) -> str | None:
    """Return a figure with its unit."""
    return None if value is None else f"{factor * value:.{digits}f}{unit}"


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Html:
    """Return a table that scrolls sideways where the page is narrow."""
    head = tag("thead", tag("tr", *(tag("th", heading) for heading in headings)))
    body = tag("tbody", *(tag("tr", *(tag("td", text(cell)) for cell in row)) for row in rows))
    return tag("div", tag("table", head, body), style="scroll")


def cards(figures: dict[str, object]) -> Html:
    """Return a row of large figures."""
    each = (
        tag("div", name, tag("b", text(value)), style="card") for name, value in figures.items()
    )
    return tag("div", *each, style="cards")


def notice(lines: Sequence[object]) -> Html:
    """Return a box with a paragraph for each line, or nothing."""
    return tag("div", *(tag("p", line) for line in lines), style="notice") if lines else Html()


def outcome_style(outcome: str | None) -> str:
    """Return the class that colours an outcome."""
    return outcome if outcome in ("success", "failure") else "other"


def document(title: str, *body: Html) -> str:
    """Return a whole page."""
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
{tag("title", title)}<link rel="stylesheet" href="style.css"></head>
{tag("body", *body)}</html>
"""
