"""What every kind of part has in common: how it collides, and what counts as assembled."""

from typing import TypeVar

import mujoco
import numpy as np
from pydantic import ValidationError

from copilot_core.arrays import Array, namespace, norm
from copilot_core.errors import UserError
from copilot_core.files.config import Config, explain
from copilot_core.geometry import Pose
from copilot_core.task import Task

# Collision bits, as contype and conaffinity. Only pairs that can matter are ever tested.
HELD = {"contype": 0b001, "conaffinity": 0b000}  # meets the fixed part and the table
GRIPPED = {"contype": 0b000, "conaffinity": 0b010}  # the held part, as the fingers meet it
FINGER = {"contype": 0b010, "conaffinity": 0b000}
TABLE = {"contype": 0b000, "conaffinity": 0b011}
FIXED = {"contype": 0b000, "conaffinity": 0b001}
OBSTACLE = GRIPPED  # the fixed part, as the fingers meet it
SOLID = {"contype": 0b010, "conaffinity": 0b010}  # meets the fingers, the table and obstacles
HOLDER = {"contype": 0b1000000, "conaffinity": 0b1000000}  # and the part, as that meets it
DECOR = {"contype": 0, "conaffinity": 0}

_NO_PROGRESS = 0.15  # m from seated

DimensionsT = TypeVar("DimensionsT", bound=Config)


class Parts:
    """The geometry of a task, and what assembled means for it."""

    mouth_height: float  # m from the table to the fixed part's frame
    play: float  # m off the axis beyond which the held part cannot be on or in the fixed one
    apart = 0.085  # m between the parts at least, so that an open gripper at one clears the other
    winds_up = False  # whether it is turned in contact, so that a correction can build up in it
    memory_size = 0  # numbers per trial that `assess` keeps from one call to the next

    def __init__(self, task: Task) -> None:
        self.task = task
        self.symmetry: int = task.parts.symmetry  # equivalent headings; 0 if any will do

    def dimensions(self, kind: type[DimensionsT]) -> DimensionsT:
        """Return the task's `parts.dimensions`, checked."""
        try:
            return kind.model_validate(self.task.parts.dimensions)
        except ValidationError as error:
            raise self.refusal(explain(error)) from error

    def refusal(self, problem: str) -> UserError:
        """Return the error for dimensions that make no sense."""
        return UserError(f"the task {self.task.name}, parts.dimensions: {problem}")

    def build(self, spec: mujoco.MjSpec, fixed: mujoco.MjsBody, held: mujoco.MjsBody) -> None:
        """Add geoms to the two bodies. Those of `held` set the friction between them."""
        raise NotImplementedError

    def assess(self, held: Pose, memory: Array) -> tuple[Array, Array]:
        """Return the (n,) masks of parts that are assembled, and of those that are cross-threaded.

        Args:
            held: The held parts, in the fixed parts' frames.
            memory: (n, memory_size), zero when a trial starts, and updated in place.
        """
        inside = norm(held.position[:, :2])[:, 0] < self.play
        deep = held.position[:, 2] < self.task.rules.seated_within - self.task.parts.depth
        return inside & deep, namespace(inside).zeros_like(inside)

    def progression(self, held: Pose, memory: Array) -> Array:
        """Return how far along n assemblies are, from 0 to 1, as the paper measures that."""
        seated = np.array([0, 0, -self.task.parts.depth])
        return np.clip(1 - norm(held.position - seated)[:, 0] / _NO_PROGRESS, 0, 1)
