"""Plots as SVG, coloured by the page's style sheet."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array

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

    def x(self, value: Array) -> Array:
        return np.interp(value, self.xs, (_LEFT, self.width - _RIGHT))

    def y(self, value: Array) -> Array:
        return np.interp(value, self.ys, (self.height - _BOTTOM, _TOP))

    def figure(self, title: str, key: str, across: str, up: str, marks: str) -> str:
        floor, grid = self.height - _BOTTOM, ""
        for tick in _ticks(*self.xs):
            x = self.x(tick)
            grid += f'<path d="M{x:.1f} {_TOP}V{floor}"/>'
            grid += f'<text x="{x:.1f}" y="{floor + 15}" text-anchor="middle">{tick:g}</text>'
        for tick in _ticks(*self.ys):
            y = self.y(tick)
            grid += f'<path d="M{_LEFT} {y:.1f}H{self.width - _RIGHT}"/>'
            grid += f'<text x="{_LEFT - 6}" y="{y + 4:.1f}" text-anchor="end">{tick:g}</text>'
        middle = (_LEFT + self.width - _RIGHT) / 2
        grid += f'<text x="{middle}" y="{floor + 32}" text-anchor="middle">{escape(across)}</text>'
        grid += (
            f'<text transform="translate(10 {floor / 2}) rotate(-90)" text-anchor="middle">'
            f"{escape(up)}</text>"
        )
        return (
            f"<figure><figcaption><b>{escape(title)}</b> {key}</figcaption>"
            f'<svg viewBox="0 0 {self.width} {self.height}" role="img" '
            f'aria-label="{escape(title)}"><g class="grid">{grid}</g>{marks}</svg></figure>'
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
) -> str:
    """Return a figure of lines over those seconds, with some stretches shaded."""
    values = np.concatenate([line.values for line in lines])
    axes, marks = _Axes(extent, _limits(values.min(), values.max(), 1), _WIDTH, 190), ""
    for first, last in shaded:
        left, wide = axes.x(first), axes.x(last) - axes.x(first)
        marks += (
            f'<path class="shade" d="M{left:.1f} {_TOP}h{wide:.1f}V{190 - _BOTTOM}h{-wide:.1f}z"/>'
        )
    for line in lines:
        seconds, shown = _thinned(line)
        pairs = zip(axes.x(seconds), axes.y(shown), strict=True)
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in pairs)
        marks += f'<polyline class="{line.style}" points="{points}"/>'
    named = [line for line in lines if line.name]
    key = " ".join(f'<span class="{line.style}">{escape(line.name)}</span>' for line in named)
    return axes.figure(title, key, "s", unit, marks)


def scatter(title: str, across: str, up: str, dots: list[Dot]) -> str:
    """Return a figure of dots that link to their episodes, on two axes of one scale."""
    points = np.array([(dot.x, dot.y) for dot in dots])
    side = max(np.ptp(points, axis=0).max(), 2)
    xs, ys = (_limits(axis.min(), axis.max(), side) for axis in points.T)
    axes = _Axes(xs, ys, 270 + _LEFT + _RIGHT, 270 + _TOP + _BOTTOM)
    marks = "".join(
        f'<a href="{escape(dot.link)}"><circle class="{dot.style}" cx="{axes.x(dot.x):.1f}" '
        f'cy="{axes.y(dot.y):.1f}" r="4.5"><title>{escape(dot.name)}</title></circle></a>'
        for dot in dots
    )
    return axes.figure(title, "", across, up, marks)
