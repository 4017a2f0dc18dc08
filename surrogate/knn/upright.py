"""Episodes of any approach, turned so that the part goes down, as it does in the simulator."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import to_matrix
from copilot_core.task.cell_frame import CellFrame
from copilot_data.episodes.episode import Episode
from surrogate.knn.anchors import carrying_steps, gripping
from surrogate.knn.demonstrations import shows_pick

_LEVEL = np.cos(np.radians(3))  # for a fixture, whose pose is measured
_BY_EYE = np.cos(np.radians(15))  # for a wrist
_ALONG = np.cos(np.radians(45))
_LAST_STRETCH = 0.008  # m


def upright(episodes: list[Episode]) -> list[Episode]:
    """Return episodes in a frame whose z leaves the fixture. Those from above stay as they are.

    The axis is the fixture's where the wrist agrees with that, and otherwise the wrist's.
    """
    picks = [episode for episode in episodes if shows_pick(episode)]
    picks = [episode for episode in picks if episode.succeeded is not False]
    if not picks:
        return episodes
    wrists, paths = zip(*map(_ways_out, picks), strict=True)
    axis, within = _median(wrists), _BY_EYE
    if axis @ _median(paths) < _ALONG:  # Another lab's tool frame need not point where it goes.
        return episodes
    shown = [to_matrix(e.fixed.orientation[0])[:, 2] for e in picks if e.fixed]
    if shown and _median(shown) @ axis > _BY_EYE:
        axis, within = _median(shown), _LEVEL
    if axis[2] > within:
        return episodes
    return [in_cell(episode, CellFrame(axis)) for episode in episodes]


def in_cell(episode: Episode, frame: CellFrame) -> Episode:
    """Return an episode, which is in the base frame, in a cell's."""
    return replace(
        episode,
        command=frame.to_cell(episode.command),
        tool=frame.to_cell(episode.tool),
        wrench=None if episode.wrench is None else frame.pairs_to_cell(episode.wrench),
        fixed=episode.fixed and frame.to_cell(episode.fixed),
        held=episode.held and frame.to_cell(episode.held),
    )


def _ways_out(episode: Episode) -> tuple[Array, Array]:
    """Return the directions back up the tool and back along its path, as it last held the part."""
    last = np.flatnonzero(gripping(episode, carrying_steps(episode)))[-1]
    back = episode.tool.position[last::-1] - episode.tool.position[last]
    came = back[np.argmax(np.linalg.norm(back, axis=1) > _LAST_STRETCH)]
    return -to_matrix(episode.tool.orientation[last])[:, 2], came


def _median(axes: Sequence[Array]) -> Array:
    axis = np.median(axes, axis=0)
    return axis / (np.linalg.norm(axis) + 1e-12)
