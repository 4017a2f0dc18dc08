"""Printed markers, as the simulated cameras see them."""

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import Pose, compose, relative
from copilot_core.perception.markers import CELLS, Board, marker_cells, part_board
from copilot_core.perception.parts_file import PartsFile, Place
from sim_training.world.views import Sticker, Views

MARKER_SIZE = (640, 480)  # pixels of a camera that must read markers
_FINE = 16  # texture pixels to a cell
_STANDING = 0.0005  # m above the table
_LAYER = 3e-5  # m from the table to the paper, and from that to the ink


def stickers(board: Board) -> list[Sticker]:
    """Return a board's paper, and its markers, each within a white margin of one cell."""
    side, block = board.size * (CELLS + 2) / CELLS, np.ones((_FINE, _FINE), np.uint8)
    width = 2 * np.abs(list(board.centres.values())).max() + 1.8 * board.size
    inked = {n: np.pad(marker_cells(n), 1, constant_values=255) for n in board.centres}
    return [
        Sticker(255 * block, (0.0, 0.0), width, _LAYER),
        *(
            Sticker(np.kron(inked[n], block), at, side, 2 * _LAYER)
            for n, at in board.centres.items()
        ),
    ]


class MarkerBoards:
    """Lays a parts file's boards where it says: under the fixture, and under the holder."""

    def __init__(self, parts: PartsFile) -> None:
        self.sheets = {
            part: stickers(part_board(marker_board)) for part, marker_board in parts.boards.items()
        }
        self._from_part = {
            part: relative(parts.sources[part].offset.pose, Place().pose) for part in self.sheets
        }

    def lay(self, views: Views, part: str, pose: Pose) -> None:
        """Put a part's board, if it has one, where it is when the part lies at `pose`."""
        if part in self.sheets:
            views.lay(part, compose(pose, self._from_part[part]))

    def show(self, views: Views, qpos: Array, fixed: Pose) -> None:
        """Show a state. The simulator has no holder, so that is wherever the part last stood."""
        self.lay(views, "fixed", fixed)
        held = views.held(qpos)
        position, orientation = views.on_board(held)
        if position[0, 2] < _STANDING and np.hypot(*orientation[0, :2]) < 0.002:
            self.lay(views, "held", held)
        views.show(qpos, fixed)
