"""Plots as SVG, coloured by the page's style sheet."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from copilot_core.arrays import Array
from copilot_data.report.markup import TEMPLATES

_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 540, 52, 12, 8, 36
_POINTS = 500  # columns that a long line is reduced to


class Line(NamedTuple):
    """Values over time. `style` names classes of the style sheet."""

    name: str
    seconds: Array
    values: Array
    style: str


class Dot(NamedTuple):
    """One episode in a scatter plot."""

    x: float
    y: float
    name: str
    link: str
    style: str


class _Axes:
    def __init__(self, xs: Sequence[float], ys: Sequence[float], width: int, height: int) -> None:
        self.xs, self.ys, self.width, self.height = xs, ys, width, height
        self.left, self.right, self.top, self.floor = _LEFT, width - _RIGHT, _TOP, height - _BOTTOM

    def x(self, value: Array) -> Array:
        return np.interp(value, self.xs, (self.left, self.right))

    def y(self, value: Array) -> Array:
        return np.interp(value, self.ys, (self.floor, self.top))

    def points(self, line: Line) -> str:
        seconds, values = _thinned(line)
        pairs = zip(self.x(seconds), self.y(values), strict=True)
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in pairs)

    def figure(self, title: str, across: str, up: str, **marks: object) -> Markup:
        marks = {"lines": (), "shaded": (), "dots": (), **marks}
        plot = TEMPLATES.get_template("plot.html")
        return Markup(
            plot.render(marks, axes=self, ticks=_ticks, title=title, across=across, up=up)
        )


def _ticks(low: float, high: float) -> list[float]:
    rough = (high - low) / 6
    step = next(s for n in (1, 2, 5, 10) if (s := n * 10 ** np.floor(np.log10(rough))) >= rough)
    return [
        round(n * step, 9) + 0.0 for n in range(int(np.ceil(low / step)), int(high // step) + 1)
    ]


def _limits(low: float, high: float, least: float) -> tuple[float, float]:
    half = 0.55 * max(high - low, least)
    return (low + high) / 2 - half, (low + high) / 2 + half


def _thinned(line: Line) -> tuple[Array, Array]:
    """Keep the lowest and the highest of each stretch, so that no peak is lost."""
    if len(line.values) <= 2 * _POINTS:
        return line.seconds, line.values
    stretches = np.array_split(np.arange(len(line.values)), _POINTS)
    kept = np.unique(
        [s[pick(line.values[s])] for s in stretches for pick in (np.argmin, np.argmax)]
    )
    return line.seconds[kept], line.values[kept]


def over_time(
    title: str,
    unit: str,
    lines: list[Line],
    extent: tuple[float, float],
    shaded: Sequence[tuple[float, float]] = (),
) -> Markup:
    """Return a figure of lines over those seconds, with some stretches shaded."""
    values = np.concatenate([line.values for line in lines])
    axes = _Axes(extent, _limits(values.min(), values.max(), 1), _WIDTH, 190)
    return axes.figure(title, "s", unit, lines=lines, shaded=shaded)


def scatter(title: str, across: str, up: str, dots: list[Dot]) -> Markup:
    """Return a figure of dots that link to their episodes, on two axes of one scale."""
    points = np.array([(dot.x, dot.y) for dot in dots])
    side = max(np.ptp(points, axis=0).max(), 2)
    xs, ys = (_limits(axis.min(), axis.max(), side) for axis in points.T)
    axes = _Axes(xs, ys, 270 + _LEFT + _RIGHT, 270 + _TOP + _BOTTOM)
    return axes.figure(title, across, up, dots=dots)
