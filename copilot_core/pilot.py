"""The protocol of anything that stands in for a person at the controls."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import Command
from copilot_core.geometry import Pose
from copilot_core.task import Task


class View(NamedTuple):
    """The true state of n scenes. A pilot adds its own delay and misjudgement."""

    tool: Pose
    gripper: Array  # (n, 1): 0 closed, 1 open
    wrench: Array  # (n, 6)
    fixed: Pose
    held: Pose
    residual: Array  # (n, 6): the correction being applied, which a rate device must allow for
    lead: tuple[float, float]  # the largest tracking error that the robot allows: metres, radians


class Pilot(Protocol):
    """Drives n robots at once, 15 times a second."""

    def reset(self, which: Array, view: View) -> None:
        """Start a new trial on the robots where `which`, an (n,) mask, is true."""

    def act(self, view: View) -> Command:
        """Return the commands to reach by the next step. They move there at an even pace."""


PilotFactory = Callable[[Task, int, np.random.Generator], Pilot]
"""Makes a pilot from the task, the number of robots, and its only source of chance."""
