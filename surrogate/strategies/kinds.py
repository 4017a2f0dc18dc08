"""The six strategies.

Each one's `MISJUDGEMENT` puts its unassisted success on the peg, with the floating gripper, within
0.1 of the 0.72 that people reached in the published study.
"""

from collections.abc import Callable

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import integrate_rate
from copilot_core.geometry import Pose
from copilot_core.pilot import View
from surrogate.strategies.person import DT, UP, Person, Script


class Feeler(Person):
    """Has force feedback, keeps a light touch, and sweeps ever wider until the part drops in."""

    MISJUDGEMENT = 0.0019

    def insert(self) -> Script:
        """Search for three seconds."""
        while self.senses.felt < 2 and not self.inside:
            yield -0.7 * self.PUSH * UP
        phase, was = self.rng.uniform(0, 2 * np.pi), np.zeros(2)
        for seconds in np.arange(0, 3, DT):
            if self.inside:
                yield from self.push(self.PATIENCE)
                return
            at = 0.0015 * seconds * np.sin(np.array([7.0, 4.3]) * seconds + [0, phase])
            yield np.r_[(at - was) / DT, 0.002 * (self.senses.felt - 6), 0, 0, 0]
            was = at


class Tapper(Person):
    """Never presses on: lifts at the first touch, and tries again a little to one side."""

    MISJUDGEMENT = 0.002

    def insert(self) -> Script:
        """Tap three times before taking another look."""
        for _ in range(3):
            while self.senses.felt < 3 and not self.inside:
                yield -self.PUSH * UP
            if self.inside:
                yield from self.push(self.PATIENCE)
                return
            yield from self.move(0.009 * UP)
            yield from self.move(np.r_[self.rng.normal(0, 0.001, 2), 0, 0, 0, 0])


class Tilter(Person):
    """Leads with an edge of the part, and stands it up while pushing."""

    MISJUDGEMENT = 0.002

    def line_up(self, lean: Array = 0.0) -> Script:
        """Come in five to eight degrees from upright."""
        way = self.rng.uniform(0, 2 * np.pi)
        yield from super().line_up(self.rng.uniform(0.09, 0.14) * np.sin([way, way + np.pi / 2]))

    def insert(self) -> Script:
        """Touch, and then turn about the leading end."""
        yield from self.move((self.senses.seen.to_hole[2] - 0.003) * UP)
        yield from self.wait(self.DELAY)
        seen = self.senses.seen
        turning = np.append(seen.part_lean, 0) / 0.6
        for _ in range(round(0.6 / DT)):
            yield np.r_[-np.cross(turning, seen.to_part), turning] - 0.3 * self.PUSH * UP
        yield from self.push(self.PATIENCE)


class Typist(Person):
    """Holds one key at a time, which moves the arm along one axis at one of two speeds."""

    MISJUDGEMENT = 0.0016
    _FAST, _FINE, _TURNING = 0.12, 0.015, 0.15  # m/s, m/s and rad/s
    _PRESS = 0.025  # m by which the command may lead the tool

    def moved(self, velocity: Array, view: View) -> Pose:
        """Return the command of a rate device."""
        one = velocity * (np.arange(6) == np.argmax(abs(velocity) * [1, 1, 1, 0.1, 0.1, 0.1]))
        lead = (min(self._PRESS, view.lead[0]), view.lead[1])
        return integrate_rate(self.hand, DT * one, view.tool, view.residual, lead)

    def go(self, error: Callable[[], Array], tolerance: float) -> Script:
        """A key is down for at least a step, so they settle for less."""
        yield from super().go(error, max(tolerance, 0.0018))

    def move(self, offset: Array) -> Script:
        """Go up first, or down last."""
        for axis in (2, 3, 4, 1, 0) if offset[2] > 0 else (3, 4, 1, 0, 2):
            far = abs(offset[axis]) > 0.012
            speed = self._TURNING if axis > 2 else self._FAST if far else self._FINE
            for _ in range(round(abs(offset[axis]) * self.rng.normal(1, 0.06) / speed / DT)):
                yield np.eye(6)[axis] * np.sign(offset[axis]) * speed


class Webcam(Person):
    """Watches a picture that is late and comes 7.5 times a second, and so pushes slowly."""

    MISJUDGEMENT = 0.0014
    DELAY, FRAME_STEPS, PUSH, PATIENCE = 0.45, 2, 0.02, 0.3


class Mender(Person):
    """Picks in a hurry, notices a grasp that is too low or too high, and takes hold again."""

    MISJUDGEMENT = 0.002

    def pick(self, carelessly: Array = 0.0) -> Script:
        """The second pick is careful."""
        yield from super().pick(self.rng.normal(0, [0.002, 0.002, 0.005]))
        if abs(self.senses.seen.to_part[2] + self.task.grasp.height) > 0.003:
            self.gripper = 1.0
            yield from self.wait(0.3)
            yield from super().pick()


KINDS: dict[str, type[Person]] = {
    "feeler": Feeler,
    "tapper": Tapper,
    "tilter": Tilter,
    "keyboard": Typist,
    "webcam": Webcam,
    "mender": Mender,
}
