"""The held part, from where it lies to where the gripper carries it and lets it go."""

import math

from copilot_core.command import OPEN_ABOVE
from copilot_core.geometry import Pose, compose, relative
from copilot_core.perception.parts_file import Fingers
from copilot_core.task.grasp import in_hand

_STILL, _SETTLED = 0.005, 0.1  # Fingers that move by less than this for so many s have stopped.
_LOOSENED = 0.03  # change in the opening that ends a grasp
_REACH = 0.02  # m from the part within which stopped fingers are taken to hold it
_HIDING = 0.1  # m from the part within which the hand may be what hides it
_AWAY = 0.06  # m from where it let go, beyond which the hand is not just taking a new grip
_FASTEST = 0.5  # m/s


def _apart(a: Pose, b: Pose) -> float:
    return math.dist(a.position[0], b.position[0])


class Grip:
    """Follows one gripper. Slip between its fingers does not show."""

    def __init__(self, length: float, fingers: Fingers, follows_part: bool) -> None:
        """Say how long the part is, and whether its source sees it wherever it goes.

        One that does not knows only the part's holder.
        """
        self._length, self._fingers, self._follows_part = length, fingers, follows_part
        self._in_hand: Pose | None = None
        self._last: tuple[Pose, Pose | None] | None = None  # the tool and the part
        self._left: tuple[Pose, Pose] | None = None  # those two, where it was let go
        self._hidden: Pose | None = None  # where it lay when the hand came close
        self._opening, self._moved_at, self._now = math.inf, 0.0, 0.0
        self._closed_at: Pose | None = None  # the tool as the fingers stopped, until that is judged
        self.state = "lying"  # or carried, left, or unknown: the fingers hold something else

    def update(
        self, now: float, tool: Pose, opening: float, closing: bool, lying: Pose | None
    ) -> Pose | None:
        """Return the part's pose, or None if it is not known.

        Args:
            now: Seconds.
            tool: Where the fingertips are.
            opening: The gripper's, as measured.
            closing: False if the gripper was last told to open.
            lying: Where the part's source has it, unless that is stale.
        """
        elapsed, self._now = now - self._now, now
        if self._last and _apart(self._last[0], tool) > _AWAY + _FASTEST * elapsed:  # a new scene
            self._in_hand = self._left = self._hidden = None
            self._opening = math.inf
        if self._in_hand and abs(opening - self._opening) > _LOOSENED:
            assert self._last and self._last[1]
            self._in_hand, self._left = None, (self._last[0], self._last[1])
        part = None if self._in_hand else self._rest(now, tool, opening, closing, lying)
        if self._in_hand:
            part, self.state = compose(tool, self._in_hand), "carried"
        self._last = (tool, part)
        return part

    def _rest(
        self, now: float, tool: Pose, opening: float, closing: bool, lying: Pose | None
    ) -> Pose | None:
        empty = opening < self._fingers.empty_below
        if self._left and (empty or _apart(self._left[0], tool) > _AWAY):
            self._left = self._hidden = None
        part = self._left[1] if self._left else lying
        self._hidden = part or self._hidden
        if self._hidden and _apart(self._hidden, tool) > self._length + _HIDING:
            self._hidden = None
        if abs(opening - self._opening) > _STILL:
            self._opening, self._moved_at, self._closed_at = opening, now, tool
        holds = closing and not empty and opening < OPEN_ABOVE and now - self._moved_at >= _SETTLED
        if holds and self._closed_at:
            if self._hidden and self._reaches(self._closed_at, self._hidden):
                self._in_hand = in_hand(self._closed_at, self._hidden, self._fingers.axis)
                self._left = self._hidden = None
            self._closed_at = None
        # A gripper that only echoes its command cannot tell something from nothing.
        if holds and self._fingers.empty_below and not self._follows_part:
            self.state = "unknown"
            return None
        self.state = "left" if self._left else "lying"
        return part

    def _reaches(self, tool: Pose, part: Pose) -> bool:
        x, y, z = relative(part, tool).position[0]
        return bool(math.hypot(x, y) < _REACH and -_REACH < z < self._length + _REACH)
