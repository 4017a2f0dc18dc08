"""Small scripted motions through the bridge, for a person who stands by. Runs without ROS."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.geometry import Pose
from copilot_core.inbox import Clock, Sample
from copilot_core.robot import RobotProfile
from copilot_nodes.robot_bridge.bridge import Bridge, Mode

SLOW = 0.02  # m/s
ARRIVED = 0.005  # m. Joint friction holds a real arm a few millimetres short.
_ATTENTION = 120.0  # s that a person gets to do what is asked


class Person(Protocol):
    """Whoever stands by the robot."""

    def tell(self, line: str) -> None:
        """Show a line."""

    def agreed(self) -> bool:
        """Return whether they have said to go on since the last line, without waiting."""


class ScriptedMotion:
    """Plays the operator's device. `spin` lets about 10 ms pass, in which the bridge ticks."""

    def __init__(
        self, bridge: Bridge, profile: RobotProfile, clock: Clock, spin: Callable[[], object]
    ) -> None:
        self.bridge, self.profile, self.clock, self._spin = bridge, profile, clock, spin
        self.command: Pose | None = None  # The deadman is down while there is one.
        self.gripper: float | None = None

    @property
    def position(self) -> Array:
        """The fingertips', (3,)."""
        return self.bridge.state.tool.position[0]

    def step(self) -> None:
        """Let a moment pass."""
        self._spin()
        bridge = self.bridge
        pose = np.hstack(self.command or bridge.state.tool)[0].tolist()
        if self.gripper is not None:
            bridge.gripper.offer(Sample([self.gripper]))
        bridge.on_command(Sample(pose, frame=self.profile.base_frame))
        bridge.on_heartbeat(self.command is not None)

    def until(self, done: Callable[[], object], seconds: float | None = None) -> bool:
        """Wait, by default for as long as a robot may take to answer. Return whether it came."""
        end = self.clock() + (self.profile.timeouts.answer if seconds is None else seconds)
        while not done():
            if self.clock() > end:
                return False
            self.step()
        return True

    def pause(self, seconds: float) -> None:
        """Wait."""
        self.until(lambda: False, seconds)

    def await_person(self, done: Callable[[], object], what: str) -> None:
        """Wait for something that a person does."""
        if not self.until(done, _ATTENTION):
            raise UserError(f"saw no {what} in {_ATTENTION:g} s: start again.")

    def confirm(self, person: Person, line: str) -> None:
        """Ask, and wait until the person agrees."""
        person.tell(f"{line} Then press Enter.")
        self.until(person.agreed, np.inf)

    def arm(self) -> float:
        """Arm the robot, and return the metres that it moved by itself."""
        moved = self._take_control(self.bridge.arm)
        if not self.bridge.armed:
            raise UserError(f"{self.bridge.reason}.")
        return moved

    def recover(self) -> float:
        """Recover the robot, and return the metres that it moved once it could be seen again."""
        return self._take_control(self.bridge.recover)

    def press(self) -> None:
        """Press the deadman, with the command at the fingertips."""
        self.release()
        self.command = self.bridge.state.tool
        self.step()
        self._require_following()

    def release(self) -> None:
        """Let go of the deadman."""
        self.command = None
        self.step()
        self.step()

    def move_target(self, offset: Array, speed: float = SLOW) -> None:
        """Move the command in a straight line. The deadman must be down."""
        assert self.command
        start, length, gone = self.command, float(np.linalg.norm(offset)), 0.0
        while gone < length:
            before = self.clock()
            self.step()
            self._require_following()
            gone = min(gone + speed * min(self.clock() - before, 0.05), length)
            self.command = start._replace(position=start.position + offset * gone / length)

    def move(self, offset: Array, speed: float = SLOW) -> float:
        """Move the fingertips, and return the metres by which they missed."""
        assert self.command
        goal = self.command.position[0] + offset
        self.move_target(offset, speed)
        arrived = self.until(lambda: np.linalg.norm(self.position - goal) < ARRIVED)
        self._require_following()
        missed = float(np.linalg.norm(self.position - goal))
        if not arrived:
            raise UserError(
                f"the fingertips stopped {1000 * missed:.0f} mm from their target: check that the "
                "controller is active, the way is free, and the arm is inside `limits.workspace_*`."
            )
        return missed

    def _take_control(self, ask: Callable[[], tuple[bool, str]]) -> float:
        bridge, asked, path = self.bridge, self.clock(), []

        def watch() -> None:
            if bridge.state.time > asked and not bridge.state.fault:
                path.append(self.position)

        ask()
        while bridge.busy:
            self.step()
            watch()
        if bridge.mode != Mode.HOLDING:
            raise UserError(f"{bridge.reason}.")
        self.until(watch, 1.0)
        return float(np.linalg.norm(np.array(path) - path[0], axis=1).max()) if path else 0.0

    def _require_following(self) -> None:
        if self.bridge.mode != Mode.FOLLOWING:
            raise UserError(f"the bridge is {self.bridge.mode}: {self.bridge.reason}.")
