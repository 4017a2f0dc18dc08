"""The library, as somebody with a control loop of their own uses it."""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from copilot_core.bundle import Copilot as Bundle
from teleop_copilot import Copilot, UserError

from support.contact import PRESSING

ROOT = Path(__file__).resolve().parents[2]
GIVEN = {
    "command": PRESSING["operator/pose"],
    "pose": PRESSING["robot/pose"],
    "wrench": PRESSING["robot/wrench"],
    "fixed": PRESSING["scene/fixed_pose"],
    "held": PRESSING["scene/held_pose"],
}


def press(copilot, seconds, rate, start=0.0, **changes):
    times = start + np.arange(round(seconds * rate)) / rate
    return [copilot.step(**GIVEN | changes, time=time) for time in times]


def test_the_example_seats_a_peg_that_jams_without_the_copilot():
    insert = runpy.run_path(str(ROOT / "examples/own_loop.py"))["insert"]
    (jammed, pressed), (seated, eased) = insert(0.0), insert(1.0)
    assert jammed < 2 < 22 < seated and eased < pressed


def test_a_step_imports_neither_ros_nor_torch_nor_a_simulator():
    program = f"""import sys, teleop_copilot
teleop_copilot.Copilot().step(**{GIVEN})
assert not {{"rclpy", "torch", "mujoco"}} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_without_contact_the_command_comes_back_as_it_is():
    target, status = press(Copilot("peg"), 1, 100, wrench=np.zeros(6), command=GIVEN["pose"])[-1]
    assert_array_equal(target, GIVEN["pose"])
    assert status[:2] == ("waiting for contact", True)


@pytest.mark.parametrize("rate", [10, 20, 100, 1000])
def test_at_any_rate_the_correction_keeps_to_its_bounds_and_its_speed(rate, monkeypatch):
    monkeypatch.setattr(Bundle, "infer", lambda self, seen: np.ones((1, 6)))  # its very most
    steps = press(Copilot("peg"), 2, rate)
    shifts = np.array([status.correction[:3] for _, status in steps])
    assert steps[-1][1].reason == "assisting"
    assert 0.009 < np.hypot(*shifts[-1, :2]) <= 0.01
    assert np.linalg.norm(np.diff(shifts, axis=0), axis=1).max() <= 1.001 * 0.2 / rate
    assert_allclose(steps[-1][0][:3], GIVEN["command"][:3] + shifts[-1])


def test_it_makes_the_live_nodes_input_checks():
    copilot = Copilot("peg")
    assert press(copilot, 1, 50)[-1][1].correction.any()
    moved = np.add(GIVEN["fixed"], [0.012, 0, 0, 0, 0, 0, 0])
    _, status = press(copilot, 0.8, 50, start=1, fixed=moved)[-1]
    assert status[:2] == ("the fixture's pose jumped", False)
    assert abs(status.correction).max() < 1e-5


def test_after_a_pause_the_correction_does_not_jump_and_a_reset_drops_it():
    copilot = Copilot("peg")
    before = press(copilot, 1, 50)[-1][1].correction
    assert_array_equal(copilot.step(**GIVEN, time=60)[1].correction, before)
    copilot.reset()
    assert not copilot.step(**GIVEN, time=0)[1].correction.any()


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"command": np.zeros((1, 7))}, r"command has the shape \(1, 7\): give \(7,\)"),
        ({"pose": [0.5, 0, 0.1, 0, 0, 0, 0]}, "pose is unusable.*unit length"),
        ({"pose": [500, 70, 60, 1, 0, 0, 0]}, "in metres"),
        ({"wrench": [np.nan] * 6}, "wrench holds NaN"),
        ({"wrench": None}, "needs `wrench`"),
        ({"fixed": None}, "needs `fixed`"),
        ({"held": "here"}, "not an array of numbers"),
        ({"gripper": np.nan}, "from 0 to 1"),
        ({"time": np.inf}, "give seconds"),
    ],
)
def test_bad_input_is_named(changes, words):
    with pytest.raises(UserError, match=words):
        Copilot("peg").step(**GIVEN | changes)


def test_settings_are_checked():
    with pytest.raises(UserError, match="gain is 2"):
        Copilot(gain=2)
    with pytest.raises(UserError, match="positive"):
        Copilot(stiffness=-1)
    with pytest.warns(UserWarning, match="stiffness is 9000"):
        Copilot(stiffness=9000, damping=200)
