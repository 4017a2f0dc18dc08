"""Part poses for bags that have none, from where grasps and successes happen."""

from dataclasses import replace

import numpy as np

from copilot_core.arrays import Array, select
from copilot_core.geometry import Pose, compose
from copilot_core.task.grasp import UPRIGHT, in_hand
from copilot_data.episodes.episode import Episode
from surrogate.knn.anchors import carrying_steps, hindsight_anchors, pick_step


def with_inferred_parts(episodes: list[Episode]) -> list[Episode]:
    """Return episodes in which each missing part pose is filled in.

    No task says how long the part is, so the positions are those of the fingertips: as they grasp
    it, and as they seat it. See `hindsight_anchors` for what the episodes must show.
    """
    if all(episode.fixed and episode.held for episode in episodes):
        return episodes
    carrying = [carrying_steps(episode) for episode in episodes]
    anchors = hindsight_anchors(episodes, carrying)
    # A fixture that some bags do show lies below the fingertips, and all must mean one point.
    pairs = zip(episodes, anchors, strict=True)
    shown = [np.median(e.fixed.position, axis=0) - seat for e, (_, seat) in pairs if e.fixed]
    below = np.median(shown, axis=0) if shown else 0.0
    return [
        replace(
            episode,
            fixed=episode.fixed or _standing(seat + below, len(episode)),
            held=episode.held or _carried(episode, pick, pick_step(episode, mask)),
        )
        for episode, mask, (pick, seat) in zip(episodes, carrying, anchors, strict=True)
    ]


def _standing(position: Array, steps: int) -> Pose:
    return Pose(np.tile(position, (steps, 1)), np.tile(UPRIGHT, (steps, 1)))


def _carried(episode: Episode, pick: Array, step: int) -> Pose:
    tool, steps = episode.tool, len(episode)
    grasp = in_hand(Pose(tool.position[[step]], tool.orientation[[step]]), _standing(pick, 1))
    return select(np.arange(steps) < step, _standing(pick, steps), compose(tool, grasp))
