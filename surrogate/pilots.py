"""Pilots by name: a family of simulated operators, one of them, or a user's class."""

from copy import deepcopy
from functools import partial

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import Command
from copilot_core.errors import UserError, first_line, suggest
from copilot_core.files.user_classes import import_class
from copilot_core.geometry import Pose
from copilot_core.pilot import PilotFactory, View
from copilot_core.task import Task
from surrogate.simulated.gear_operator import GearOperator
from surrogate.simulated.habits import Habits, load_operators
from surrogate.simulated.nut_operator import NutOperator
from surrogate.simulated.operator import SimulatedOperator
from surrogate.simulated.over_reliance import SUFFIX, over_reliant
from surrogate.simulated.press_operator import PressOperator
from surrogate.strategies import FAMILY, NAMES, find_strategies

_SKILLS = {
    "insert": SimulatedOperator,
    "press": PressOperator,
    "mesh": GearOperator,
    "thread": NutOperator,
}


def find_pilots(name: str, task: Task) -> dict[str, PilotFactory]:
    """Return the pilots that `name` stands for: FAMILY, FAMILY.OPERATOR or module:Class.

    Every family also comes as FAMILY_leaning: its members, once they over-rely on a copilot.
    """
    if ":" in name:
        return {name: partial(_UserPilot, name, import_class("pilot", name, ("reset", "act")))}
    if name in (FAMILY, *NAMES) and FAMILY not in load_operators(task).families:
        return find_strategies(name, task)
    return {key: simulated(habits, task) for key, habits in find_habits(name, task).items()}


def find_habits(name: str, task: Task) -> dict[str, Habits]:
    """Return the habits of the simulated operators that `name` stands for."""
    families = load_operators(task).families
    everyone = {
        family + suffix + ("" if member == family else f".{member}"): (
            over_reliant(habits) if suffix else habits
        )
        for suffix in (SUFFIX, "")  # So a family that has such a name of its own keeps it.
        for family, members in families.items()
        for member, habits in members.items()
    }
    chosen = {key: habits for key, habits in everyone.items() if name in (key, key.split(".")[0])}
    if not chosen:
        names = {key.split(".")[0] for key in everyone} | {k for k in everyone if SUFFIX not in k}
        raise UserError(f"there is no pilot {name}. {suggest(name, names)}")
    return chosen


def quirky_pilots(task: Task) -> list[PilotFactory]:
    """Return the family `quirky`, for training. A thread has none, since it is pressed on."""
    operators = load_operators(task)
    members = operators.families.get("quirky", {}) if operators.skill != "thread" else {}
    return [simulated(habits, task) for habits in members.values()]


def simulated(habits: Habits, task: Task) -> PilotFactory:
    """Return what makes operators who have these habits, and the skill that the task needs."""
    return partial(_SKILLS[load_operators(task).skill], habits)


class _UserPilot:
    """Holds a user's pilot to the protocol, so that a slip gives a message, not wrong figures."""

    def __init__(
        self, name: str, factory: PilotFactory, task: Task, n: int, rng: np.random.Generator
    ) -> None:
        self._name, self._n = name, n
        try:
            self._pilot = factory(task, n, rng)
        except TypeError as error:
            raise UserError(
                f"the pilot {name} cannot be made ({first_line(error)}): take (task, n, rng)."
            ) from error

    def reset(self, which: Array, view: View) -> None:
        self._pilot.reset(which, deepcopy(view))

    def act(self, view: View) -> Command:
        command = self._pilot.act(deepcopy(view))
        try:
            fields = [np.array(field, float) for field in (*command.pose, command.gripper)]
        except (AttributeError, TypeError, ValueError):
            fields = []
        if [field.shape for field in fields] != [(self._n, size) for size in (3, 4, 1)]:
            raise UserError(
                f"the pilot {self._name} must return from act a Command(Pose((n, 3), (n, 4)), "
                "(n, 1))."
            )
        length = np.linalg.norm(fields[1], axis=1, keepdims=True)
        if not all(np.isfinite(field).all() for field in fields) or (length < 0.5).any():
            raise UserError(f"the pilot {self._name} returned NaN or a zero quaternion: mend act.")
        return Command(Pose(fields[0], fields[1] / length), fields[2])
