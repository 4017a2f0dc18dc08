"""Boards of markers as a PDF that prints at true scale."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from copilot_core.errors import UserError
from copilot_core.perception.markers import Board, marker_cells

PAPERS = {"a4": (0.21, 0.297), "letter": (0.2159, 0.2794)}  # m
_DOTS = 20_000  # to the metre, which is 508 to the inch
_MARGIN = 0.012  # m that printers leave, with a marker's own white border
_RULER = 0.1  # m


class Page(NamedTuple):
    """One board, and what to do with it."""

    board: Board
    title: str
    lines: list[str]
    cross: bool  # whether to mark its origin and axes


def draw_page(page: Page, paper: str) -> Image.Image:
    """Return a page in black and white, with the board's origin at its centre."""
    (width, height), board = PAPERS[paper], page.board
    reach = np.abs(list(board.centres.values())).max() + board.size / 2
    if reach > width / 2 - _MARGIN:
        raise UserError(
            f"{page.title} is {2000 * reach:.0f} mm wide, and {paper} holds "
            f"{1000 * (width - 2 * _MARGIN):.0f}: make its markers smaller, or closer."
        )
    image = Image.new("1", (round(width * _DOTS), round(height * _DOTS)), 1)
    pen = ImageDraw.Draw(image)

    def at(x: float, y: float) -> tuple[int, int]:
        return round((width / 2 + x) * _DOTS), round((height / 2 - y) * _DOTS)

    def write(x: float, y: float, text: str, size: float = 0.0036, anchor: str = "mm") -> None:
        pen.text(at(x, y), text, 0, ImageFont.load_default(round(size * _DOTS)), anchor)

    def line(*points: tuple[float, float]) -> None:
        pen.line([at(*point) for point in points], 0, 4)

    for number, (x, y) in board.centres.items():
        cells, side = Image.fromarray(marker_cells(number)), round(board.size * _DOTS)
        corner = at(x - board.size / 2, y + board.size / 2)
        image.paste(cells.resize((side, side), Image.Resampling.NEAREST).convert("1"), corner)
    if page.cross:
        line((-reach, 0), (reach, 0))
        line((0, -reach), (0, reach))
        write(reach + 0.003, 0, "x")
        write(0, reach + 0.003, "y")
        clear = np.abs(list(board.centres.values())).min() - 0.75 * board.size
        for radius in np.arange(0.005, clear * 2**0.5, 0.005):  # to centre a round base by
            pen.ellipse([*at(-radius, radius), *at(radius, -radius)], outline=0, width=2)

    top = height / 2 - _MARGIN
    write(0, top - 0.004, page.title, 0.007)
    for row, text in enumerate(page.lines):
        write(0, top - 0.013 - 0.0055 * row, text)
    low, half = 0.014 - top, _RULER / 2
    line((-half, low), (half, low))
    for tick in np.linspace(-half, half, 11):
        line((tick, low), (tick, low + 0.003))
    write(0, low - 0.006, "Print at 100 %, on matt paper. This line must measure 100 mm.")
    return image


def write_sheets(pages: list[Page], paper: str, path: Path) -> None:
    """Write the pages as one PDF."""
    first, *others = (draw_page(page, paper) for page in pages)
    first.save(path, "PDF", save_all=True, append_images=others, resolution=_DOTS * 0.0254)
