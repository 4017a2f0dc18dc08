"""The point that a recorded operator was working towards, at each step.

Motion is stored relative to these anchors, so that it carries over to other scenes.
"""

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import CLOSED_BELOW
from copilot_data.episodes.episode import Episode
from surrogate.knn.state import Carrying

_NEAR = 0.012  # m within which the tool counts as being at the fixed part
_LINGERS = 4  # steps


def carrying_steps(episode: Episode) -> Array:
    """Return the (steps,) mask of carrying. Without a gripper, the part is always in hand."""
    if episode.gripper is None:
        return np.ones(len(episode), bool)
    tracker = Carrying(1)
    steps = zip(episode.tool.position[:, None], episode.gripper[:, None], strict=True)
    return np.array([tracker.update(position, gripper)[0] for position, gripper in steps])


def gripping(episode: Episode, carrying: Array) -> Array:
    """Return the (steps,) mask of carrying with the fingers closed."""
    assert episode.gripper is not None
    return carrying & (episode.gripper[:, 0] < CLOSED_BELOW)


def perceived_anchors(episode: Episode, carrying: Array) -> Array:
    """Return (steps, 3) anchors that use nothing from the future: the parts as then perceived."""
    origin = np.zeros((len(episode), 3))
    fixed = episode.fixed.position if episode.fixed else origin
    held = episode.held.position if episode.held else fixed
    return np.where(carrying[:, None], fixed, held)


def pick_step(episode: Episode, carrying: Array) -> int:
    """Return the step at which the fingers had last closed before carrying the part off."""
    assert episode.gripper is not None
    opened = np.flatnonzero(episode.gripper[: np.argmax(carrying), 0] > 0.5)
    return int(min(opened[-1] + 3, np.argmax(carrying)))


def pick_point(episode: Episode, carrying: Array) -> Array:
    """Return where the fingertips were at that step."""
    return episode.tool.position[pick_step(episode, carrying)]


def hindsight_anchors(episodes: list[Episode], carrying: list[Array]) -> list[tuple[Array, Array]]:
    """Return where each episode's fingertips picked the part, and where they would seat it.

    Perception is off by more than a chamfer, and hides how the part sits in the hand. The
    motion itself is exact: a success ends seated, and a failure's tries scatter about the hole.
    Every episode must show a pick, and one at least must not have failed.
    """
    picks = [pick_point(e, c) for e, c in zip(episodes, carrying, strict=True)]
    carried = [e.tool.position[gripping(e, c)] for e, c in zip(episodes, carrying, strict=True)]
    seats = {
        i: seat_point(path) for i, path in enumerate(carried) if episodes[i].succeeded is not False
    }

    fixtures = {i: np.median(e.fixed.position, axis=0) for i, e in enumerate(episodes) if e.fixed}
    from_fixture = [seat - fixtures[i] for i, seat in seats.items() if i in fixtures]
    seated = np.array(list(seats.values()))
    above_pick = np.median([seat[2] - picks[i][2] for i, seat in seats.items()])
    for i in set(range(len(episodes))) - set(seats):
        if from_fixture and i in fixtures:
            seat = fixtures[i] + np.median(from_fixture, axis=0)
        else:
            seat = _tried_at(carried[i], picks[i], seated)
        near = carried[i][np.linalg.norm((carried[i] - seat)[:, :2], axis=1) < _NEAR]
        if len(near):
            seat[:2] = np.median(near[:, :2], axis=0)
        if abs(picks[i][2] + above_pick - seat[2]) < _NEAR:
            seat[2] = picks[i][2] + above_pick
        seats[i] = seat
    return [(pick, seats[i]) for i, pick in enumerate(picks)]


def seat_point(path: Array) -> Array:
    """Return the lowest point at the place where the fingertips' path ends."""
    there = path[np.linalg.norm((path - path[-1])[:, :2], axis=1) < _NEAR]
    return there[np.argmin(there[:, 2])]


def _tried_at(path: Array, pick: Array, seated: Array) -> Array:
    """Return a failure's seat: where it lingered lowest near the successes', or else amid them."""
    seat = np.median(seated, axis=0)
    from_seat, from_pick = (np.linalg.norm((path - p)[:, :2], axis=1) for p in (seat, pick))
    there = path[from_seat < from_pick]
    if len(there):
        low = there[there[:, 2] < there[:, 2].min() + _NEAR / 2]
        if len(low) >= _LINGERS:
            seat[:2] = np.median(low[:, :2], axis=0)
    return seat
