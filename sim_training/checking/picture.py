"""A drawing of a lab's own parts, seated and cut through. It needs no OpenGL."""

import numpy as np
from manifold3d import CrossSection, Manifold
from PIL import Image, ImageDraw, ImageFont

from copilot_core.arrays import Array
from sim_training.checking import mm
from sim_training.checking.shapes import gripper
from sim_training.world.own_parts.model import OwnParts

_PANE, _TEXT, _FINE = 440, 36, 2  # pixels, and the factor by which it is drawn too large
_PAPER, _INK = "#ffffff", "#1c2733"
_COLOURS = {
    "fixed part": "#b4bec9",
    "held part": "#e3ac45",
    "gripper": "#6c7683",
    "convex pieces": "#1668c7",
    "clash": "#e01e1e",
}
_ASIDE = 1e-5  # m from the axis, since pieces meet on it
_CUTS: dict[str, Array] = {  # the turn that lays each in the plane z = 0
    "along x": [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
    "along y, through the fingers": [[0, 1, 0], [0, 0, 1], [1, 0, 0]],
    "across, halfway in": np.eye(3),
}


def draw(parts: OwnParts) -> Image.Image:
    """Return three sections, in the fixed part's frame, with a legend."""
    pair, depth = parts.pair, parts.task.parts.depth
    held = pair.held.translate((0, 0, -depth))
    hand = gripper(parts)["fingers"].translate((0, 0, -depth))
    solids = {"fixed part": pair.fixed, "gripper": hand, "held part": held}
    solids["clash"] = (held + hand) ^ pair.fixed
    pieces = [*pair.fixed_pieces, *(p.translate((0, 0, -depth)) for p in pair.held_pieces)]

    side, text = _FINE * _PANE, _FINE * _TEXT
    page = Image.new("RGB", (len(_CUTS) * side, side + 2 * text), _PAPER)
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(text // 2.4)
    for number, (title, turn) in enumerate(_CUTS.items()):
        across = title.startswith("across")
        transform = np.column_stack([turn, [0, 0, depth / 2 if across else _ASIDE]])

        def cut(solid: Manifold, transform: Array = transform) -> CrossSection:
            return solid.transform(transform).slice(0)

        framed = held if across else held + pair.fixed
        box = np.reshape(framed.transform(transform).project().bounds(), (2, 2))
        span = (1.8 if across else 1.2) * np.ptp(box, axis=0).max()
        shown = {name: cut(solid) for name, solid in solids.items()}
        pane = _pane(shown, [cut(piece) for piece in pieces], box.mean(axis=0), span)
        page.paste(pane, (number * side, text))
        pen.text(((number + 0.5) * side, text / 2), f"{title} ({mm(span)})", _INK, font, "mm")
    for number, (name, colour) in enumerate(_COLOURS.items()):
        x, y = (number + 0.3) * page.width / len(_COLOURS), side + 1.5 * text
        pen.rectangle((x, y - text / 5, x + text / 2.5, y + text / 5), colour)
        pen.text((x + text / 1.7, y), name, _INK, font, "lm")
    return page.reduce(_FINE)


def _pane(
    sections: dict[str, CrossSection], pieces: list[CrossSection], centre: Array, span: float
) -> Image.Image:
    side = _FINE * _PANE
    pane = Image.new("RGB", (side, side), _PAPER)

    def pixels(polygon: Array) -> list[float]:
        return (((polygon - centre) / span * [1, -1] + 0.5) * side).ravel().tolist()

    for name, section in sections.items():
        inside = np.zeros((side, side), bool)
        for polygon in section.to_polygons():  # A hole's outline undoes the one around it.
            mask = Image.new("1", pane.size)
            ImageDraw.Draw(mask).polygon(pixels(polygon), 1)
            inside ^= np.array(mask)
        pane.paste(_COLOURS[name], mask=Image.fromarray(inside))
    pen = ImageDraw.Draw(pane)
    for polygon in (polygon for piece in pieces for polygon in piece.to_polygons()):
        pen.polygon(pixels(polygon), outline=_COLOURS["convex pieces"])
    pen.rectangle((0, 0, side - 1, side - 1), outline=_COLOURS["fixed part"], width=_FINE)
    return pane
