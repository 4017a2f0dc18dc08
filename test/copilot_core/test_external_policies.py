"""A user's class as a policy, in a process of its own."""

import time

import numpy as np
import pytest

from copilot_core.errors import UserError
from copilot_core.geometry import Pose
from copilot_core.pilot import View
from copilot_core.policies import open_policy
from copilot_core.task_file import load_task

from support import commands

TOOL = Pose(np.array([[0.5, 0, 0.2]]), np.array([[1.0, 0, 0, 0]]))
VIEW = View(TOOL, np.ones((1, 1)), np.zeros((1, 6)), TOOL, TOOL, np.zeros((1, 6)), (0.05, 0.5))
POLICIES = """
import os, time
class Rises:
    def reset(self): self.steps = 0
    def act(self, seen):
        self.steps += 1
        assert seen["task"].startswith("Pick up")
        return seen["observation.state"] + [0, 0, 0.001 * self.steps, 0, 0, 0, 0, -1]
class Leaps(Rises):
    def act(self, seen): return seen["observation.state"] + [0.1, 0, 0, 0, 0, 0, 0, 0]
class Millimetres(Rises):
    def act(self, seen): return seen["observation.state"] * [1e3, 1e3, 1e3, 1, 1, 1, 1, 1]
class Short(Rises):
    def act(self, seen): return [0.0] * 7
class Raises(Rises):
    def act(self, seen): return 1 / 0
class Dies(Rises):
    def act(self, seen): os._exit(1)
class Hangs(Rises):
    def act(self, seen): time.sleep(60)
class Joints(Rises):
    inputs = {"observation.state": (6,)}
"""


@pytest.fixture(autouse=True)
def module(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(POLICIES)
    monkeypatch.chdir(tmp_path)


def opened(name, python=""):
    return open_policy(name, python, load_task("peg"))


def driver_of(policy, live):
    driver = policy.driver(1, np.random.default_rng(0), live=live)
    driver.reset(np.ones(1, bool), VIEW)
    return driver


def test_it_sees_the_exports_features_and_starts_afresh_at_a_reset():
    with opened("mine:Rises") as policy:
        for _ in range(2):
            driver = driver_of(policy, live=False)
            heights = [driver.act(VIEW).pose.position[0, 2] for _ in range(2)]
            assert heights == pytest.approx([0.201, 0.202]) and driver.command.gripper == 0


def test_its_command_moves_no_faster_than_a_hand():
    with opened("mine:Leaps") as policy:
        assert driver_of(policy, False).act(VIEW).pose.position[0, 0] == pytest.approx(
            0.5 + 0.25 / 15
        )


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Millimetres", "from the tool"),
        ("Short", "8 finite numbers"),
        ("Raises", "ZeroDivisionError at mine.py"),
        ("Dies", "has ended"),
        ("Hangs", "not answered"),
    ],
)
def test_one_that_goes_wrong_live_moves_nothing_and_is_named(name, words):
    with opened(f"mine:{name}") as policy, pytest.raises(UserError, match=words):
        driver, deadline = driver_of(policy, live=True), time.monotonic() + 30
        while time.monotonic() < deadline:
            assert (driver.act(VIEW).pose.position == TOOL.position).all()


@pytest.mark.parametrize(
    ("name", "python", "words"),
    [
        ("mine:Joints", "", r"reads observation.state \[6\]"),
        ("absent:Policy", "", "No module named 'absent'"),
        ("mine:Rises", "/no/python", "cannot run /no/python"),
        ("mine.py", "", "is not a policy"),
    ],
)
def test_one_that_cannot_drive_is_refused(name, python, words):
    with pytest.raises(UserError, match=words), opened(name, python):
        pass


def test_it_is_evaluated_alone_and_with_a_copilot(tmp_path):
    (tmp_path / "brief.yaml").write_text(
        "parts: {kind: round, length: 0.04, depth: 0.01, dimensions: "
        "{diameter: 0.01, hole_diameter: 0.0101, chamfer: 0.001}}\nrules: {time_limit: 1}"
    )
    words = ("evaluate", "mine:Rises", "--task", "brief.yaml", "--robot", "gripper", "--trials", 2)
    report = commands.report(*words, "--copilot", "any")
    assert report["assisted"]["failures"]["timeout"] == report["unassisted"]["trials"] == 2
    assert "is no policy" in commands.refusal("evaluate", "peg", "--copilot", "any")
