"""A task's layout, corrected by what the demonstrations show of the lab's."""

from collections.abc import Callable
from typing import Any

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import CLOSED_BELOW
from copilot_core.errors import UserError
from copilot_core.geometry import to_matrix, wrapped
from copilot_core.task import Task
from surrogate.knn.model import Surrogate

_MOVED, _TURNED = 0.01, 0.03  # m and rad that are worth a correction
_ASKEW = np.radians(10)


def as_recorded(task: Task, surrogate: Surrogate, say: Callable[[str], object]) -> Task:
    """Return the task with its holder and its heading where the surrogate expects them.

    The surrogate replays the wrist's heading as it was, and the way from the holder to the hole.
    """
    layout, steps, changes = task.layout, surrogate.steps, dict[str, Any]()
    if surrogate.manifest.lacks:
        return task
    held = layout.fixed + np.median(surrogate.starts[:, :2], axis=0)
    if layout.holder and np.linalg.norm(held - layout.held) > _MOVED:
        tool = np.add(layout.tool, [*(held - layout.held), 0])
        changes |= {"held": tuple(held.round(3).tolist()), "tool": tuple(tool.round(3).tolist())}
    if task.parts.symmetry:
        seated = _heading(steps.command[steps.remaining == 0])
        closed = steps.command[:, 7] < CLOSED_BELOW
        picked = _heading(steps.command[1:][closed[1:] & ~closed[:-1]])
        if abs(turn := wrapped(2 * (seated - picked)) / 2) > _ASKEW:
            raise UserError(
                f"in the bags the wrist turns {abs(np.degrees(turn)):.0f} degrees between the pick "
                "and the hole, which is not simulated: stand the holder square to the fixture, "
                "and record again."
            )
        if abs(wrapped(seated - layout.heading)) > _TURNED:
            changes["heading"] = round(seated, 3)
    for key in sorted(changes.keys() - {"tool"}):
        say(f"assumed: layout.{key} is {np.array(changes[key]).tolist()}, as in the bags")
    return task.model_copy(update={"layout": layout.model_copy(update=changes)})


def _heading(commands: Array) -> float:
    """Return the median heading of rows of position and quaternion."""
    side = to_matrix(commands[:, 3:7])[:, :2, 0]
    x, y = np.median(side, axis=0)
    return float(np.arctan2(y, x))
