"""The shipped peg copilot, told of an operator who presses the peg on the hole's rim."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from copilot_core.assistant import Assistant
from copilot_core.bundle import Copilot
from copilot_core.command import POLICY_RATE
from copilot_core.inbox import Sample
from copilot_core.robot import load_robot

from support.clock import Clock
from support.contact import PRESSING

PERIOD = 1 / POLICY_RATE


class Bench:
    def __init__(self, gain=1.0):
        self.clock = Clock()
        self.assistant = Assistant(Copilot("peg"), load_robot("gripper"), self.clock, gain)
        self.samples = {topic: Sample(values, 1, 0.0, "base") for topic, values in PRESSING.items()}

    def run(self, steps, following=True):
        for _ in range(steps):
            report = self.assistant.step(self.samples.get, following)
            self.clock.now += PERIOD
        return report

    @property
    def size(self):
        return np.abs(self.assistant.residual()).max()


@pytest.fixture
def bench():
    made = Bench()
    assert made.run(5).reason == "assisting"
    assert made.size > 1e-4
    return made


def test_it_does_nothing_before_contact():
    bench = Bench()
    bench.samples["robot/wrench"] = Sample([0.0] * 6, 1, 0.0, "base")
    report = bench.run(5)
    assert (report.reason, report.values["effective_gain"]) == ("waiting for contact", "0.0")
    assert bench.size < 1e-12


def test_the_residual_ramps_from_one_policy_step_to_the_next(bench):
    start = bench.assistant.residual()
    bench.assistant.step(bench.samples.get, True)
    assert_allclose(bench.assistant.residual(), start)
    bench.clock.now += PERIOD / 2
    assert bench.assistant.overdue() < 0
    middle = bench.assistant.residual()
    bench.clock.now += PERIOD
    assert bench.assistant.overdue() > 0
    assert np.abs(bench.assistant.residual() - start).max() > 1e-6
    assert_allclose(middle, (start + bench.assistant.residual()) / 2, atol=1e-12)


@pytest.mark.parametrize("gain", [0.0, 0.5])
def test_the_gain_scales_the_residual(bench, gain):
    scaled = Bench(gain)
    assert scaled.run(5).values["effective_gain"] == str(gain)
    assert_allclose(scaled.assistant.residual(), gain * bench.assistant.residual(), atol=1e-12)


@pytest.mark.parametrize(
    ("topic", "changes", "words"),
    [
        ("scene/fixed_pose", None, "nothing has come on scene/fixed_pose"),
        ("scene/held_pose", {"age": 0.6}, "scene/held_pose is stale"),
        ("robot/pose", {"age": 0.2}, "robot/pose is stale"),
        ("robot/wrench", {"values": [np.nan] * 6}, "NaN"),
        ("scene/fixed_pose", {"frame": "camera"}, "frame 'camera'"),
    ],
)
def test_it_fades_out_and_says_why_when_an_input_is_bad(bench, topic, changes, words):
    before, good = bench.size, bench.samples[topic]
    bench.samples[topic] = changes and good._replace(**changes)
    report = bench.run(1)
    assert words in report.reason
    assert not report.healthy
    assert 0 < bench.size < before
    bench.run(20)
    assert bench.size < 1e-12
    bench.samples[topic] = good
    assert bench.run(17).reason == "assisting"


def test_it_says_so_when_a_pose_jumps(bench):
    sample = bench.samples["scene/fixed_pose"]
    moved = [sample.values[0] + 0.012, *sample.values[1:]]
    bench.samples["scene/fixed_pose"] = sample._replace(values=moved)
    assert bench.run(4)[:2] == ("the fixture's pose jumped", False)


@pytest.mark.parametrize("change", [{"enabled": False}, {"gain": 0.0}])
def test_switching_off_and_on_moves_the_correction_gradually(bench, change, monkeypatch):
    monkeypatch.setattr(Copilot, "infer", lambda self, seen: np.ones((1, 6)))  # its very most
    bench.run(30)
    sizes = [bench.size]
    for settings in (change, {"enabled": True, "gain": 1.0}):
        vars(bench.assistant).update(settings)
        for _ in range(10):
            bench.run(1)
            sizes.append(bench.size)
    assert sizes[10] < 0.01 * sizes[0] < 0.1 * sizes[-1]
    assert abs(np.diff(sizes)).max() < 0.25 * sizes[0]


def test_it_fades_out_when_switched_off(bench):
    bench.assistant.enabled = False
    assert bench.run(20)[:2] == ("switched off", True)
    assert bench.size < 1e-12


def test_it_drops_the_residual_at_once_when_the_bridge_stops_following(bench):
    assert bench.assistant.step(bench.samples.get, False).reason == "the robot is not following"
    assert bench.size < 1e-12


def test_it_says_that_it_carries_on_without_a_wrench_that_is_reversed():
    bench = Bench()
    copilot = Copilot("peg")
    bench.assistant.take(copilot.under(copilot.spec.model_copy(update={"copes_blind": True})))
    for force, steps in ((0.0, 1), (-5.0, 8)):
        bench.samples["robot/wrench"] = Sample([0, 0, force, 0, 0, 0], 1, 0.0, "base")
        report = bench.run(steps)
    assert report[:2] == ("assisting without force: the wrench is reversed", False)
