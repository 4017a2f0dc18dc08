"""Finding out how a robot's wrench is to be read, from pushes by hand."""

from collections.abc import Callable
from itertools import product
from typing import Literal

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.geometry import Pose
from copilot_core.robot import RobotProfile
from copilot_core.robot.hardware import Wrench
from copilot_nodes.robots.tool import Tool
from copilot_nodes.tools.commissioning.robot_checks import clear_fault
from copilot_nodes.tools.commissioning.scripted_motion import Person, ScriptedMotion

PUSHES = {
    "straight up": (0.0, 0.0, 1.0),
    "level, along the base's x axis (straight ahead of the robot)": (1.0, 0.0, 0.0),
    "level, along the base's y axis (to the robot's own left)": (0.0, 1.0, 0.0),
}
_FELT, _STEADY = 5.0, 1.0  # N, and s for which a push must last
_ASKEW = np.radians(35)  # by which a hand may miss the direction
_LEVER = 0.08  # m from the fingertips at which a push on them may seem to act
_STIFFER = 1.5  # times the profile's stiffness. Friction adds to what a hand feels.
_SIGNS: tuple[Literal[1, -1], ...] = (1, -1)
_AXES: tuple[Literal["tool", "base"], ...] = ("tool", "base")


def unconverted(robot: RobotProfile) -> RobotProfile:
    """Return the profile with which the bridge passes the robot's wrench on as it comes."""
    raw = Wrench(axes="base", position=robot.frames.fingertips, tare=0)
    return robot.model_copy(update={"wrench": raw})


class WrenchSurvey:
    """Needs scripted motion on an `unconverted` profile. `found` is the result so far."""

    def __init__(self, robot: RobotProfile, motion: ScriptedMotion, person: Person) -> None:
        self._robot, self._motion, self._person = robot, motion, person
        self.found = robot.wrench

    def check_bias(self) -> str:
        """Measure what the robot reads while nothing touches it."""
        motion, states = self._motion, []
        clear_fault(motion, self._person)
        motion.confirm(self._person, "Point the empty gripper down, in free air, and let go.")
        motion.until(lambda: states.append(motion.bridge.state), 2.0)
        if any(state.blind for state in states):
            raise UserError(
                "the robot gives no wrench: guide the arm away from a singularity, and check that "
                "its force sensor is on."
            )
        readings = np.vstack([state.wrench for state in states])
        bias, noise = readings.mean(axis=0), np.linalg.norm(readings[:, :3].std(axis=0))
        force = np.linalg.norm(bias[:3])
        if noise > _FELT / 3:
            raise UserError(
                f"the wrench wanders by {noise:.1f} N: keep off the arm and its cables."
            )
        if force > _FELT * 3:
            raise UserError(f"the wrench reads {force:.0f} N in free air: set the payload.")
        self.found = self.found.model_copy(update={"bias": tuple(bias.round(3).tolist())})
        return f"{force:.1f} N, with {noise:.2f} N of noise"

    def check_directions(self) -> str:
        """Find the sign and the axes with which three pushes point where they should."""
        pushes = [_await_push(self._motion, self._person, words) for words in PUSHES]
        given = self.found
        choices = [given] + [  # On a tie, the profile's own stays.
            given.model_copy(update={"sign": sign, "axes": axes})
            for sign, axes in product(_SIGNS, _AXES)
        ]
        best = min(choices, key=lambda choice: round(self._askew(choice, pushes), 1))
        if (askew := self._askew(best, pushes)) > _ASKEW:
            raise UserError(
                f"no sign or axes fit the pushes, which were {np.degrees(askew):.0f} degrees off "
                "at best: push straighter, or give the sensor's `wrench.orientation`."
            )
        wrenches = self._read(best, pushes)
        lever = (_length(wrenches[:, 3:]) / _length(wrenches[:, :3])).max()
        if lever > _LEVER:
            raise UserError(
                f"the pushes seem to act {100 * lever:.0f} cm from the fingertips: push on the "
                "tips, or correct `wrench.position` and `frames.fingertips`."
            )
        self.found = best.model_copy(update={"verified": True})
        verdict = "as the profile says" if best == given else "which corrects the profile"
        within = f"within {np.degrees(askew):.0f} degrees"
        return f"sign {best.sign} in {best.axes} axes, {verdict}; {within}"

    def _read(self, settings: Wrench, pushes: list[tuple[Pose, Array]]) -> Array:
        unbiased = settings.model_copy(update={"bias": (0.0,) * 6})
        tool = Tool(self._robot.model_copy(update={"wrench": unbiased}), self._motion.clock)
        return np.vstack([tool.state(pose, raw, 1.0, 0.0).wrench for pose, raw in pushes])

    def _askew(self, settings: Wrench, pushes: list[tuple[Pose, Array]]) -> float:
        forces = self._read(settings, pushes)[:, :3]
        cosines = (forces * list(PUSHES.values())).sum(axis=1) / _length(forces)
        return float(np.arccos(np.clip(cosines.min(), -1, 1)))


def check_spring(motion: ScriptedMotion, person: Person) -> str:
    """An armed robot must yield to a push, the way that its wrench says and as its profile says."""
    rest, limit = motion.position, motion.profile.compliance.stiffness
    pose, wrench = _await_push(motion, person, "aside, about 1 cm")
    force = float(np.linalg.norm(wrench[0, :3]))
    yielded = float((pose.position[0] - rest) @ wrench[0, :3]) / force
    said = f"the arm yielded {1000 * yielded:.1f} mm to {force:.1f} N"
    if yielded * _STIFFER * limit < force:
        raise UserError(
            f"{said}, where {limit:g} N/m gives {1000 * force / limit:.1f} mm: make the "
            "controller's stiffness that of the profile, or push harder if friction held it."
        )
    return f"{said}, which is {force / yielded:.0f} N/m"


def _await_push(motion: ScriptedMotion, person: Person, words: str) -> tuple[Pose, Array]:
    """Return the pose under a steady push, and the wrench that went away when it was let go.

    A push moves the arm, and the offset of a joint-torque estimate changes as the arm moves. So
    the push is held against the reading just after it, and not against the bias.
    """
    rest = _await_reading(motion, lambda force: True, "reading")[1][0, :3]
    person.tell(f"Push the fingertips {words}, with about 10 N (the weight of a litre), and hold.")
    pose, pushed = _await_reading(
        motion, lambda force: np.linalg.norm(force - rest) > _FELT, "push"
    )
    person.tell("Let go.")
    _, after = _await_reading(
        motion, lambda force: np.linalg.norm(force - pushed[0, :3]) > _FELT, "end of the push"
    )
    return pose, pushed - after


def _await_reading(
    motion: ScriptedMotion, fits: Callable[[Array], object], what: str
) -> tuple[Pose, Array]:
    """Return the pose and the mean wrench, once the force has fitted for long enough to settle."""
    bridge, felt = motion.bridge, []

    def steady() -> bool:
        felt.append(bridge.state)
        if bridge.state.blind or not fits(bridge.state.wrench[0, :3]):
            felt.clear()
        return bool(felt) and felt[-1].time - felt[0].time > _STEADY

    motion.await_person(steady, what)
    return felt[-1].tool, np.mean([state.wrench for state in felt[-len(felt) // 4 :]], axis=0)


def _length(rows: Array) -> Array:
    return np.linalg.norm(rows, axis=1)
