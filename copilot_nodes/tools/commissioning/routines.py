"""The order of the checks on a robot. After a failure, nothing that depends on it is tried."""

from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager
from functools import partial

from copilot_core.robot import RobotProfile
from copilot_core.robot.hardware import Wrench
from copilot_nodes.tools.commissioning import Check, attempt
from copilot_nodes.tools.commissioning.robot_checks import (
    check_arming,
    check_gripper,
    check_motion,
    check_recovery,
    slowed,
)
from copilot_nodes.tools.commissioning.scripted_motion import Person, ScriptedMotion
from copilot_nodes.tools.commissioning.wrench_checks import WrenchSurvey, check_spring, unconverted

Connect = Callable[[RobotProfile], AbstractContextManager[ScriptedMotion]]
_ON_ROBOT = {
    "arming": check_arming,
    "motion": check_motion,
    "spring": check_spring,
    "gripper": check_gripper,
    "recovery": check_recovery,
}


class FirstRun:
    """Reads the wrench of an unarmed robot, and only then moves it. `wrench` is what it found."""

    def __init__(self, robot: RobotProfile, connect: Connect, person: Person) -> None:
        self._robot, self._connect, self._person = robot, connect, person
        self.wrench: Wrench = robot.wrench

    def checks(self) -> Iterator[Check]:
        """Yield each finding as it is made."""
        moving = ("arming", "motion", "spring", "gripper")
        with self._connect(unconverted(self._robot)) as motion:
            survey = WrenchSurvey(self._robot, motion, self._person)
            checks = {"wrench bias": survey.check_bias, "wrench sign": survey.check_directions}
            well = yield from _in_order(checks)
        if not well:
            yield from (Check(name, "skipped", "the wrench comes first") for name in moving)
            return
        self.wrench = survey.found
        corrected = self._robot.model_copy(update={"wrench": self.wrench})
        yield from on_robot(corrected, self._connect, self._person, *moving)


def on_robot(robot: RobotProfile, connect: Connect, person: Person, *names: str) -> Iterator[Check]:
    """Yield the findings of the named checks, at low speed."""
    if robot.unready:
        yield Check("profile", "failed", robot.unready)
        return
    if robot.gripper.kind == "none" and "gripper" in names:
        yield Check("gripper", "skipped", "the profile has none")
        names = tuple(name for name in names if name != "gripper")
    with connect(slowed(robot)) as motion:
        yield from _in_order({name: partial(_ON_ROBOT[name], motion, person) for name in names})


def _in_order(checks: dict[str, Callable[[], str]]) -> Generator[Check, None, bool]:
    blocker = ""
    for name, check in checks.items():
        found = Check(name, "skipped", f"{blocker} failed") if blocker else attempt(name, check)
        if found.result == "failed" and name != "gripper":
            blocker = name
        yield found
    return not blocker
