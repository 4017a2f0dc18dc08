"""One simulated person's attempt, written as a script that yields a velocity at each step."""

from collections.abc import Callable, Generator
from itertools import count
from typing import ClassVar

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import POLICY_RATE
from copilot_core.geometry import Pose, displace
from copilot_core.pilot import View
from copilot_core.task import Task
from surrogate.strategies.senses import Senses

Script = Generator[Array, None, None]
"""Yields (6,) velocities of the hand, in m/s and rad/s."""

DT = 1 / POLICY_RATE
UP = np.array([0, 0, 1.0, 0, 0, 0])
_INERTIA = 0.35  # share of the hand's velocity that is left after a step
_NOISE = 0.12  # share of the velocity, at each step
_LEVER = 0.06  # m that a radian of error counts for
_IN = 0.004  # m past the mouth, at which the part is plainly in
_TWIST, _TWIST_RATE = 0.15, 5.0  # rad, and rad/s of the to-and-fro


class Person:
    """Picks, lines up and pushes. A strategy replaces some of these steps."""

    DELAY: ClassVar[float] = 0.2  # s by which sight lags
    FRAME_STEPS: ClassVar[int] = 1  # for which each picture stands
    MISJUDGEMENT: ClassVar[float]  # m along the line of sight, as a standard deviation
    TILT_ERROR: ClassVar[float] = 0.012  # rad, likewise
    SPEED: ClassVar[float] = 0.16  # m/s when carrying
    PUSH: ClassVar[float] = 0.025  # m/s when inserting
    PATIENCE: ClassVar[float] = 0.5  # s of seeing no headway before they lift

    def __init__(self, task: Task, view: View, rng: np.random.Generator) -> None:
        self.task, self.rng, self.gripper = task, rng, 1.0
        errors = (self.MISJUDGEMENT, self.TILT_ERROR)
        self.senses = Senses(self.DELAY, self.FRAME_STEPS, errors, rng)
        self.hand, self._velocity, self._script = view.tool, np.zeros(6), self.attempt()

    def act(self, view: View) -> Array:
        """Return the next position, quaternion and gripper."""
        self.senses.take_in(view)
        self.hand = self.moved(next(self._script), view)
        return np.hstack([*self.hand, self.gripper])

    def moved(self, velocity: Array, view: View) -> Pose:
        """Return where a hand on a leader arm gets to."""
        self._velocity = velocity + _INERTIA * (self._velocity - velocity)
        sizes = np.repeat(np.linalg.norm(self._velocity.reshape(2, 3), axis=1), 3)
        return displace(self.hand, DT * self.rng.normal(self._velocity, _NOISE * sizes))

    def attempt(self) -> Script:
        """Do the whole task, and try again for ever."""
        yield from self.pick()
        yield from self.move(UP * (self.senses.seen.to_hole[2] + 0.015))
        while True:
            self.senses.look_again()
            yield from self.line_up()
            yield from self.insert()
            yield from self.back_off()

    def pick(self, carelessly: Array = 0.0) -> Script:
        """Take hold of the part, so many metres from where it should be held."""

        def to_grasp(height: float) -> Array:
            seen = self.senses.seen
            return np.r_[seen.to_part + carelessly, seen.tool_lean, 0] + height * UP

        yield from self.go(lambda: to_grasp(self.task.parts.length + 0.012), 0.008)
        yield from self.go(lambda: to_grasp(self.task.grasp.height), 0.003)
        self.gripper = 0.0
        yield from self.wait(0.5)

    def line_up(self, lean: Array = 0.0) -> Script:
        """Bring the part to just above the mouth."""

        def to_hover() -> Array:
            seen = self.senses.seen
            turn = np.append(seen.part_lean + lean, 0)
            hover = 0.015 if np.hypot(*seen.to_hole[:2]) > 0.03 else 0.006
            return np.r_[seen.to_hole - np.cross(turn, seen.to_part), turn] + hover * UP

        yield from self.go(to_hover, 0.0015)

    def insert(self) -> Script:
        """Push for as long as the part seems to go in."""
        yield from self.push(self.PATIENCE)

    def push(self, patience: float) -> Script:
        """Push until the part has stood still for so many seconds. A gear is then twisted."""
        deepest, stalled = -np.inf, -self.DELAY - 0.2
        while stalled < patience + 1.2 * self.meshing:
            if (depth := self.senses.seen.to_hole[2]) > deepest + 0.0005:
                deepest, stalled = depth, min(stalled, 0.0)
            stalled += DT
            yield self.twist(stalled) if self.meshing and stalled > 0.2 else -self.PUSH * UP

    def twist(self, seconds: float) -> Array:
        """Return the velocity of a gear that is turned to and fro on its neighbours' teeth."""
        turning = _TWIST * _TWIST_RATE * np.cos(_TWIST_RATE * seconds)
        return np.array([0, 0, -0.2 * self.PUSH, 0, 0, turning])

    def back_off(self) -> Script:
        """Lift until the part is seen to be clear."""
        while self.senses.seen.to_hole[2] > -0.002:
            yield 0.04 * UP

    @property
    def inside(self) -> bool:
        """Whether the part is seen to be in."""
        return bool(self.senses.seen.to_hole[2] > _IN)

    @property
    def meshing(self) -> bool:
        """Whether it is a gear that is on its shaft."""
        return self.inside and self.task.operators == "gear"

    def go(self, error: Callable[[], Array], tolerance: float) -> Script:
        """Move by the error that is seen, wait to see the result, and repeat until it is small."""
        for tries in count():
            left = error()
            size = max(np.linalg.norm(left[:3]), _LEVER * np.linalg.norm(left[3:]))
            if size < tolerance * (1 + 0.2 * tries):
                return
            yield from self.move(left)
            yield from self.wait(self.DELAY + DT * (self.FRAME_STEPS + 1))

    def move(self, offset: Array) -> Script:
        """Make one movement without looking."""
        steps = 2 + int(np.linalg.norm(offset[:3]) / self.SPEED / DT)
        for _ in range(steps):
            yield offset / (steps * DT)

    def wait(self, seconds: float) -> Script:
        """Keep still."""
        for _ in range(round(seconds / DT)):
            yield np.zeros(6)
