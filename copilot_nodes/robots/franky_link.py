"""Connecting to a Franka and its Hand through franky, and what to say when that fails."""

import re
import socket
import threading
from importlib.metadata import version
from typing import Any

import franky

from copilot_core.errors import UserError, first_line
from copilot_core.robot import RobotProfile
from copilot_nodes.robots import Steps, wait

ERRORS = (
    franky.Exception,
    franky.CommandException,
    franky.ControlException,
    franky.GripperException,
    franky.InvalidOperationException,
    franky.ModelException,
    franky.NetworkException,
    franky.ProtocolException,
    franky.RealtimeException,
    RuntimeError,
)
"""franky's exceptions have no common base of their own."""

_PORT = 1337
_LIBRARIES = {
    5: "0.9",
    6: "0.10 to 0.12",
    7: "0.13.3",
    8: "0.14.1",
    9: "0.15 to 0.17",
    10: "0.18 or newer",
}
_CURE = "check the gripper, then work it the other way and back"


def open_link(profile: RobotProfile) -> tuple[Any, Any]:
    """Return franky's robot, and its gripper if the profile has one."""
    assert profile.franka
    address, modes = profile.franka.address, franky.RealtimeConfig
    unreachable = (
        f"cannot reach the robot at {address} (%s): check the cable and `franka.address`, open "
        "the brakes and activate FCI in Desk, and stop any other program that is connected."
    )
    try:  # libfranka would wait for a minute.
        socket.create_connection((address, _PORT), profile.timeouts.answer).close()
    except (OSError, UnicodeError) as error:
        raise UserError(unreachable % (getattr(error, "strerror", "") or error)) from error
    try:
        mode = modes.Enforce if profile.franka.realtime else modes.Ignore
        robot = franky.Robot(address, realtime_config=mode)
    except franky.IncompatibleVersionException as error:
        raise UserError(_mismatch(str(error))) from error
    except franky.RealtimeException as error:
        raise UserError(
            f"this computer cannot run in real time ({first_line(error)}): boot a PREEMPT_RT "
            "kernel and join the realtime group, or risk reflexes with `franka: {realtime: false}`."
        ) from error
    except ERRORS as error:
        raise UserError(unreachable % first_line(error)) from error
    try:
        return robot, franky.Gripper(address) if profile.gripper.kind == "franka" else None
    except (*ERRORS, franky.IncompatibleVersionException) as error:
        raise UserError(
            f"cannot reach the Franka Hand ({first_line(error)}): choose it as the end effector "
            "in Desk, or set `gripper: {kind: none}`."
        ) from error


def _mismatch(complaint: str) -> str:
    found = re.search(r"server version: (\d+), library version: (\d+)", complaint)
    theirs, ours = found.groups() if found else ("0", "another")
    library = _LIBRARIES.get(int(theirs), "of that protocol")
    return (
        f"the robot's firmware speaks protocol {theirs} and franky {version('franky-control')} "
        f"speaks {ours}: install franky's build for libfranka {library}, or update the robot."
    )


class FrankyHand:
    """A Franka Hand. Reading it blocks until its next report, so a thread does that."""

    def __init__(self, gripper: Any, profile: RobotProfile) -> None:
        self._gripper, self._hand = gripper, profile.gripper
        self._seconds, self._closing = profile.timeouts.answer, threading.Event()
        self.opening, self.trouble = 1.0, ""
        self._look()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def move(self, opened: bool) -> Steps:
        """Open, or grasp whatever lies between the fingers."""
        hand, gripper = self._hand, self._gripper
        done = []

        def work() -> None:
            try:
                if opened:
                    done.append(
                        "" if gripper.move(2 * hand.open, hand.speed) else "it stopped short"
                    )
                else:
                    held = gripper.grasp(2 * hand.closed, hand.speed, hand.force, 0.1, 0.1)
                    done.append("" if held else "it did not grasp")
            except ERRORS as error:
                done.append(first_line(error))

        # franky's own asynchronous calls wait for the one before, which may never end.
        threading.Thread(target=work, daemon=True).start()
        late = f"the gripper does not finish: {_CURE}"
        yield from wait(lambda: done, self._seconds, "moving the gripper", late)
        if done[0]:
            raise UserError(f"the gripper failed ({done[0]}): {_CURE}")

    def close(self) -> None:
        """Stop reading. The fingers keep their grip."""
        self._closing.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._closing.wait(0.02):
            self._look()

    def _look(self) -> None:
        hand = self._hand
        try:
            self.opening = (self._gripper.width / 2 - hand.closed) / (hand.open - hand.closed)
            self.trouble = ""
        except ERRORS as error:
            self.trouble = f"the gripper is silent ({first_line(error)})"
