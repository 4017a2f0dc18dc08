"""Choosing a back end. The GPU, and what Warp makes of it, are faked."""

import sys
from types import SimpleNamespace

import pytest

from copilot_core.errors import UserError
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training import backends
from sim_training.backends import choose_backend
from sim_training.rig import Setup

SETUP = Setup(load_task("peg"), load_robot("gripper"))


def crash(*_):
    raise RuntimeError("CUDA error 700\nan illegal memory access")


@pytest.fixture
def machine(monkeypatch):
    def fit(gpu=True, installed=True, check=lambda *_: None):
        monkeypatch.setattr("sim_training.gpu.device.has_gpu", lambda: gpu)
        monkeypatch.setattr(backends, "find_spec", lambda name: installed)
        fake = SimpleNamespace(disagreement=check)
        monkeypatch.setitem(sys.modules, "sim_training.gpu.check", fake)

    return fit


@pytest.mark.parametrize(("asked", "gpu"), [("auto", False), ("auto", True), ("cpu", True)])
def test_the_cpu_is_taken_in_silence_and_without_trying_warp(machine, asked, gpu):
    machine(gpu, check=crash)
    assert choose_backend(asked, SETUP, pytest.fail) == "cpu"


def test_a_gpu_that_passes_the_check_is_taken_when_asked_for(machine):
    machine()
    assert choose_backend("warp", SETUP) == "warp"


@pytest.mark.parametrize(
    ("fitted", "robot", "why"),
    [
        ({"installed": False}, "gripper", "[gpu]"),
        ({"check": crash}, "gripper", "CUDA error 700"),
        ({"check": lambda *_: "its physics differs"}, "gripper", "differs"),
        ({}, "fr3", "only the floating gripper"),
    ],
)
def test_what_keeps_warp_from_running_is_said_in_one_line(machine, fitted, robot, why):
    machine(**fitted)
    setup, said = Setup(SETUP.task, load_robot(robot)), []
    with pytest.raises(UserError, match="--backend cpu") as refusal:
        choose_backend("warp", setup, said.append)
    assert why in str(refusal.value) and "\n" not in str(refusal.value)
