"""Turns a stream of gripper commands into a few goals."""

from collections.abc import Callable

from copilot_core.command import CLOSED_BELOW
from copilot_core.errors import UserError
from copilot_nodes.robots import Steps

_BAND = 0.05  # on either side of the threshold, so that a trembling trigger asks for nothing


class GripperGoals:
    """One goal per change of mind, and one at a time.

    A Franka Hand queues every goal, and a second grasp spoils the first. So a request that comes
    while the fingers move waits, and only the newest is carried out.
    """

    def __init__(self, move: Callable[[bool], Steps]) -> None:
        """`move` opens the gripper if given True, and closes it otherwise."""
        self._move = move
        self._moving: Steps | None = None
        self._request: bool | None = None
        self.opened: bool | None = None  # as last told
        self.trouble = ""

    def ask(self, opening: float | None) -> None:
        """Take a command. None withdraws a request that is still waiting."""
        if opening is None:
            self._request = None
        elif abs(opening - CLOSED_BELOW) > _BAND:
            self._request = opening > CLOSED_BELOW
        self.poll()

    def poll(self) -> None:
        """Follow the goal that is under way. A failed one is reported, and not repeated."""
        if self._moving is None and self._request not in (None, self.opened):
            self.opened, self.trouble = self._request, ""
            self._moving = self._move(bool(self._request))
        try:
            if self._moving is not None and next(self._moving, None) is None:
                self._moving = None
        except UserError as error:
            self._moving, self.trouble = None, str(error)
