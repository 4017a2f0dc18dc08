"""Robots, behind one protocol. A profile's `driver` names a module of `drivers`."""

import time
from collections.abc import Callable, Generator, Iterator
from typing import NamedTuple, Protocol, TypeVar

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.geometry import Pose

T = TypeVar("T")

Steps = Iterator[str]
"""Work that never blocks: it yields what it is doing until it is done, or raises a UserError."""


class RobotState(NamedTuple):
    """One robot's state, as a batch of one."""

    tool: Pose
    wrench: Array  # (1, 6); zeros while `blind`
    gripper: Array  # (1, 1)
    time: float  # when it was measured, on the bridge's monotonic clock
    angles: Array | None = None  # (1, joints)
    speeds: Array | None = None
    blind: bool = False  # whether the robot gives no wrench just now
    fault: str = ""  # why it cannot be moved
    warning: str = ""


class Robot(Protocol):
    """An arm under Cartesian compliance. It keeps its last target until it gets another."""

    def read(self) -> RobotState:
        """Return the newest state, without waiting."""

    def send(self, target: Pose, gripper: float | None) -> None:
        """Set the target. With None, the gripper goes on as it is."""


class Hardware(Robot, Protocol):
    """A real robot. `send` is called only after `start` has run to its end."""

    def start(self) -> Steps:
        """Check the robot, set it up, and bring it under control where it is."""

    def recover(self) -> Steps:
        """Clear the robot's error. If it had been started, take control again where it is."""

    def close(self) -> None:
        """Let go of the robot."""


def wait(
    ready: Callable[[], T],
    seconds: float,
    doing: str,
    complaint: str,
    clock: Callable[[], float] = time.monotonic,
) -> Generator[str, None, T]:
    """Yield `doing` until `ready` gives something, and return that. Complain after `seconds`."""
    until = clock() + seconds
    while not (result := ready()):
        if clock() > until:
            raise UserError(complaint)
        yield doing
    return result
