"""The routines of `first-run` and `accept`, with a scripted person beside a robot on a spring."""

import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from copilot_cli.commands.first_run import in_workspace, write_profile
from copilot_core.errors import UserError
from copilot_core.robot import load_robot
from copilot_data.bags.bag import Bag
from copilot_nodes.tools.commissioning import ros_checks
from copilot_nodes.tools.commissioning.routines import FirstRun, on_robot

from support.bystander import push_for
from support.rehearsal import commissioned
from support.spring_arm import SpringArm

CORNERS = [0.3, -0.25, 0.005, 0.7, 0.25, 0.4]
FRANKA = in_workspace(load_robot("franka"), CORNERS)
OUTSIDE = SpringArm().rest._replace(position=np.array([[0.5, 0.4, 0.2]]))


class Person:
    def __init__(self, arm, turn=None):
        self.arm, self.turn, self.heard = arm, np.eye(3) if turn is None else turn, []

    def tell(self, line):
        self.heard.append(line)
        self.arm.push = self.turn @ push_for(line)
        if "Press the robot's own stop button" in line:
            self.arm.reflex()

    def agreed(self):
        return True


def results(checks):
    return {check.name: f"{check.result}: {check.detail}" for check in checks}


@pytest.mark.parametrize(("sign", "axes"), [(-1, "tool"), (1, "tool"), (-1, "base")])
def test_the_first_run_finds_the_wrench_and_writes_a_profile(sign, axes, tmp_path):
    arm = SpringArm(sign, axes)
    routine = FirstRun(FRANKA, arm.connect, Person(arm))
    found = results(routine.checks())
    assert [line[:6] for line in found.values()] == ["passed"] * 6, found
    assert ("corrects" in found["wrench sign"]) == ((sign, axes) != (-1, "tool"))
    assert "1000 N/m" in found["spring"]
    write_profile(tmp_path / "lab.yaml", "franka", routine.wrench, CORNERS)
    lab = load_robot(tmp_path / "lab.yaml")
    assert (lab.wrench.sign, lab.wrench.axes, lab.limits) == (sign, axes, FRANKA.limits)
    assert_allclose(lab.wrench.bias, arm.bias)
    assert not lab.unready


@pytest.mark.parametrize(
    ("corners", "words"),
    [
        (None, "only the simulator's workspace: .*--workspace X Y Z X Y Z"),
        ([300, -250, 5, 700, 250, 400], "looks like millimetres"),
        (CORNERS[::-1], "must be below"),
        ([np.nan, *CORNERS[1:]], "finite"),
    ],
)
def test_the_first_run_needs_the_cells_own_workspace(corners, words):
    with pytest.raises(UserError, match=words):
        in_workspace(load_robot("franka"), corners)


def test_the_first_run_bears_an_offset_that_changes_as_the_arm_is_pushed_about():
    arm = SpringArm()
    arm.wander = np.array([1.0, -0.8, 0.3, 0.5, -0.4, 0.2])
    found = results(FirstRun(FRANKA, arm.connect, Person(arm)).checks())
    assert [line[:6] for line in found.values()] == ["passed"] * 6, found


def test_the_first_run_clears_a_robot_that_was_left_stopped():
    arm = SpringArm()
    arm.read_fault = "a reflex has stopped the robot"
    person = Person(arm)
    found = results(FirstRun(FRANKA, arm.connect, person).checks())
    assert [line[:6] for line in found.values()] == ["passed"] * 6, found
    assert "as a reflex has stopped the robot. Its error will be cleared" in person.heard[0]


def test_acceptance_arms_nothing_that_has_not_had_its_first_run():
    arm = SpringArm()
    found = results(on_robot(FRANKA, arm.connect, Person(arm), "arming"))
    assert "teleop-copilot first-run" in found["profile"] and not arm.controlled


@pytest.mark.parametrize(
    ("flaw", "check", "words", "moves"),
    [
        ({"blind": True}, "wrench bias", "gives no wrench", False),
        ({"bias": np.array([0, 0, 20.0, 0, 0, 0])}, "wrench bias", "set the payload", False),
        ({"lever": np.array([0, 0, -0.2])}, "wrench sign", "20 cm from the fingertips", False),
        ({"rest": OUTSIDE}, "arming", "outside the workspace", False),
        ({"sag": 0.01}, "arming", "check the payload", True),
        ({"stuck": True}, "motion", "stopped 20 mm from their target", True),
        ({"stiffness": 3000.0}, "spring", "controller's stiffness", True),
        ({"jammed": True}, "gripper", "did not close", True),
    ],
)
def test_the_first_run_names_what_is_wrong(flaw, check, words, moves):
    arm = SpringArm()
    vars(arm).update(flaw)
    found = results(FirstRun(FRANKA, arm.connect, Person(arm)).checks())
    assert [name for name, line in found.items() if line.startswith("failed")] == [check], found
    assert words in found[check]
    assert arm.controlled == moves


def test_a_sensor_that_is_mounted_a_quarter_turn_off_is_not_guessed_at():
    arm = SpringArm()
    person = Person(arm, np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]]))
    assert (
        "wrench.orientation"
        in results(FirstRun(FRANKA, arm.connect, person).checks())["wrench sign"]
    )


def test_acceptance_works_the_gripper_and_recovers():
    arm = SpringArm()
    robot = commissioned("franka")
    found = results(on_robot(robot, arm.connect, Person(arm), "arming", "gripper", "recovery"))
    assert [line[:6] for line in found.values()] == ["passed"] * 3, found
    assert arm.goals == [True, False, True]
    assert arm.fastest <= 0.03 + 1e-9


def test_without_a_native_ros_each_check_fails_with_the_cure(monkeypatch):
    monkeypatch.setitem(sys.modules, "rosbag2_py", None)
    monkeypatch.setenv("PATH", "")
    found = results(ros_checks.ros_checks())
    assert len(found) == 3
    assert all(line.startswith("failed") and "setup.bash" in line for line in found.values())


@pytest.mark.parametrize("lost", [0, 1])
def test_a_reader_that_loses_a_message_fails(monkeypatch, lost):
    class Reader:
        def open(self, path, _):
            self.left = [(m.topic, m.data, m.received) for m in Bag(Path(path)).messages()][lost:]

        def has_next(self):
            return bool(self.left)

        def read_next(self):
            return self.left.pop(0)

    options = {"StorageOptions": lambda uri, _: uri, "ConverterOptions": lambda *_: None}
    monkeypatch.setitem(
        sys.modules, "rosbag2_py", SimpleNamespace(SequentialReader=Reader, **options)
    )
    assert next(ros_checks.ros_checks()).result == ("failed" if lost else "passed")
