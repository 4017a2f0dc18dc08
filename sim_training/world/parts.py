"""What a kind of part must provide to be simulated."""

from importlib import import_module
from typing import Protocol

import mujoco

from copilot_core.arrays import Array
from copilot_core.geometry import Pose
from copilot_core.task import Task

# Collision bits, as contype and conaffinity. Only pairs that can matter are ever tested.
HELD = {"contype": 0b001, "conaffinity": 0b000}  # meets the fixed part and the table
GRIPPED = {"contype": 0b000, "conaffinity": 0b010}  # the held part, as the fingers meet it
FINGER = {"contype": 0b010, "conaffinity": 0b000}
TABLE = {"contype": 0b000, "conaffinity": 0b011}
FIXED = {"contype": 0b000, "conaffinity": 0b001}
OBSTACLE = GRIPPED  # the fixed part, as the fingers meet it
DECOR = {"contype": 0, "conaffinity": 0}


class Parts(Protocol):
    """The geometry of a task, and what assembled means for it."""

    mouth_height: float  # m from the table to the fixed part's frame

    def build(self, spec: mujoco.MjSpec, fixed: mujoco.MjsBody, held: mujoco.MjsBody) -> None:
        """Add geoms to the two bodies. Those of `held` set the friction between them."""

    def seated(self, held: Pose) -> Array:
        """Return an (n,) mask of the parts that are assembled. `held` is in the fixed frame."""


def parts_of(task: Task) -> Parts:
    """Return the model of a task's parts: the class `Model` of the module named by their kind."""
    model: Parts = import_module(f"sim_training.world.{task.parts.kind}").Model(task)
    return model
