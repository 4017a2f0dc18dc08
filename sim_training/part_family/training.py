"""The cells in which a copilot for any insertion trains: many parts, robots and operators."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import cycle

import numpy as np

from copilot_core.pilot import PilotFactory
from copilot_core.robot import load_robot
from copilot_core.task import Task
from copilot_core.task_file import load_task
from sim_training.checking.reach import can_start
from sim_training.part_family.designs import SHAPES, draw_design
from sim_training.part_family.tasks import to_task
from sim_training.rig import Setup
from sim_training.world.own_parts.model import OwnParts
from sim_training.world.parts import parts_of
from surrogate.knn.borrowing import borrowed
from surrogate.knn.model import Surrogate
from surrogate.knn.pilot import KnnPilot
from surrogate.mixed_pilots import MixedPilots
from surrogate.pilots import find_habits, simulated

_STREAM = 17  # sets these draws apart from those of the frozen sets
_GEAR_EVERY = 12  # parts. No generated one has teeth to mesh.
_SCRIPTED = 3  # operators in a cell, who share it with the surrogate
_VARIED = ("delay", "misjudgement", "tilt_error", "speed", "insert_speed", "tolerance", "patience")
_SPREAD = 0.25  # of the logarithm of each of those habits
_LEAST_AIM = 0.001  # m


def training_cells(
    setup: Setup, surrogate: Surrogate, count: int, seed: int, for_a_lab: bool
) -> Iterator[tuple[Setup, PilotFactory]]:
    """Yield `count` setups, each with who drives it.

    Args:
        setup: Gives the robot, and the task that the surrogate is of.
        surrogate: Drives some of each cell's trials, and scripted operators the rest.
        count: How many parts.
        seed: Of the parts and the operators.
        for_a_lab: Whether to keep to this robot, and to give the surrogate most of the trials.
    """
    rng, floating = np.random.default_rng([seed, _STREAM]), setup.robot.floating()
    other = setup.robot if for_a_lab else load_robot("xarm7")
    robots = cycle([setup.robot, floating, setup.robot, other, floating])
    aim = max(surrogate.manifest.aim_error or 0.0, _LEAST_AIM)
    for number, task in zip(range(1, count + 1), _tasks(rng), strict=False):
        cell = replace(setup, task=task, robot=next(robots), starts=None, backend="cpu")
        if geared := number % _GEAR_EVERY == 0:
            cell = replace(cell, task=load_task("gear"))
        if not can_start(cell):
            cell = replace(cell, robot=floating)
        replayed = borrowed(surrogate, setup.task.parts.depth, cell.task)
        knn = [partial(KnnPilot, replayed, aim_error=aim)] * (not geared) * (1 + 4 * for_a_lab)
        (usual,) = find_habits("demonstrator", cell.task).values()
        members: list[PilotFactory] = [*knn]
        for _ in range(_SCRIPTED):
            habits = usual.scaled({name: rng.lognormal(0, _SPREAD) for name in _VARIED})
            control = {"control": str(rng.choice(["position", "rate"]))}
            members.append(simulated(habits.model_copy(update=control), cell.task))
        yield cell, partial(MixedPilots, members)


def _tasks(rng: np.random.Generator) -> Iterator[Task]:
    """Yield each shape in turn, but for a design that the collision model cannot follow."""
    for shape in cycle(SHAPES):
        parts = parts_of(task := to_task(shape, draw_design(shape, rng)))
        if isinstance(parts, OwnParts) and not parts.pair.misfit:
            yield task
