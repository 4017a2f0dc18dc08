"""A surrogate of one insertion, made to drive another."""

from dataclasses import replace

import numpy as np

from copilot_core.arrays import Array
from copilot_core.bundle import Copilot
from copilot_core.errors import UserError
from copilot_core.files.paths import presets
from copilot_core.task import ANY, Task
from surrogate.knn.model import SURROGATE_FOLDER, Surrogate, load_surrogate
from surrogate.knn.state import GROUPS
from surrogate.simulated.habits import load_operators

_GROUP = np.repeat(list(GROUPS), list(GROUPS.values()))  # of each number in a state
_SHIPPED = {"insert": "peg", "mesh": "gear", "thread": "nut"}
_PRESSING, _SHORT = 0.004, 0.003  # m of tracking error, and m short of the seat


def shipped_surrogate(task: Task) -> Surrogate:
    """Return the shipped surrogate that has the task's skill, made to drive that task."""
    if (skill := load_operators(task).skill) not in _SHIPPED:
        raise UserError(f"no shipped surrogate has the skill {skill}: give bags of {task.name}.")
    copilot = Copilot(presets("copilots")[_SHIPPED[skill]])
    surrogate = load_surrogate(copilot.folder / SURROGATE_FOLDER)
    theirs, ours = copilot.manifest.task.layout, task.layout
    starts = surrogate.starts.copy()  # Its holder and its hand start where this task has them.
    starts[:, :4] += np.tile(np.subtract(ours.held, ours.fixed) - theirs.held + theirs.fixed, 2)
    return borrowed(replace(surrogate, starts=starts), copilot.manifest.task.parts.depth, task)


def borrowed(surrogate: Surrogate, depth: float, task: Task) -> Surrogate:
    """Return a surrogate whose hole was `depth` metres deep, for a task with another depth.

    Its steps are stored from the seat, but what it does depends on where the mouth is.
    """
    steps, wanted = surrogate.steps, task.parts.depth
    height, state, anchor = steps.state[:, 2], steps.state.copy(), steps.anchor.copy()
    inside = np.clip(height / depth, 0, 1) if wanted > depth else 1.0
    higher = (wanted - depth) * inside * _carrying(surrogate)
    state[:, 2] += higher
    anchor[:, 2] -= higher
    manifest = surrogate.manifest.model_copy(update={"tasks": (task.name,)})
    return replace(surrogate, manifest=manifest, steps=steps._replace(state=state, anchor=anchor))


def for_task(surrogate: Surrogate, task: Task) -> Surrogate:
    """Return a lab's own surrogate as a task needs it. `any` does not say how deep its hole was."""
    if task.name != ANY or surrogate.manifest.lacks:
        return surrogate
    return borrowed(surrogate, _felt_depth(surrogate) or task.parts.depth, task)


def _felt_depth(surrogate: Surrogate) -> float | None:
    """Return how far above the seat its operators met the mouth; None if they never did."""
    state = surrogate.steps.state
    pressing = state[:, _GROUP == "lead"][:, 2] < -_PRESSING
    heights = state[pressing & _carrying(surrogate) & (state[:, 2] > _SHORT), 2]
    return float(np.median(heights)) if len(heights) else None


def _carrying(surrogate: Surrogate) -> Array:
    return surrogate.steps.state[:, _GROUP == "carrying"][:, 0] > 0
