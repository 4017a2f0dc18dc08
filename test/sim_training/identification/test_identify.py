"""`identify`, on bags of a simulated robot whose dynamics it is not told."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from copilot_cli.main import make_parser
from copilot_core.errors import UserError
from copilot_core.robot import load_robot
from copilot_data.bags.bag import Bag
from copilot_data.episodes.motion import RATE, read_motion
from sim_training.identification.arm import fit_arm
from sim_training.identification.gripper import fit_gripper
from sim_training.identification.identify import identify
from sim_training.identification.replay import dynamics_of

from support.bags import line, write_bag
from support.cli import snapshot
from support.trials import detuned, record

HIDDEN = dict(stiffness=650, damping=55, delay=0.08, friction=0.8, payload=0.15, mass=2.0)
HAND = dict(gripper_lag=0.2, gripper_speed=0.07, binary_gripper=True)
NOMINAL = load_robot("gripper")


def command(*words):
    arguments = make_parser().parse_args(["identify", *map(str, words)])
    return arguments.execute(arguments)


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    return record(tmp_path_factory.mktemp("bags"), detuned(**HIDDEN, **HAND), 3)


@pytest.fixture(scope="module")
def motions(bags):
    return [read_motion(Bag(path), {}) for path in bags]


def test_the_command_recovers_the_dynamics_into_a_profile(bags, tmp_path, capsys):
    (tmp_path / "lab.yaml").write_text("extends: gripper\nlimits: {speed: 0.3}\n")
    before, out = snapshot(bags[0].parent), tmp_path / "fit" / "robot.yaml"
    command(bags[0].parent, "--robot", tmp_path / "lab.yaml", "--out", out.parent, "--json")
    report, robot = json.loads(capsys.readouterr().out), load_robot(out)

    found = robot.dynamics
    for key, within in dict(stiffness=0.05, damping=0.15, friction=0.25, payload=0.2).items():
        assert getattr(found, key) == pytest.approx(HIDDEN[key], rel=within), key
    assert found.delay == pytest.approx(0.08, abs=0.015)
    assert found.gripper_lag == pytest.approx(0.2, abs=0.02)
    assert found.gripper_speed == pytest.approx(0.07, rel=0.05)
    errors = report["replay_error"]
    for key in ("position_mm", "force_n", "finger_mm"):
        assert errors["after"][key] < errors["before"][key] / 3, key
    assert report["held_out"] == [bags[-1].name]

    assert (robot.compliance, robot.limits.speed) == (NOMINAL.compliance, 0.3)
    assert Image.open(report["plot"]).size[1] > 500
    assert snapshot(bags[0].parent) == before
    with pytest.raises(UserError, match="already exists"):
        command(bags[0].parent, "--out", out)


def test_without_a_wrench_the_stiffness_is_not_claimed(motions):
    numb = [replace(motions[0].cut(3)[0], wrench=None)]
    values, notes = fit_arm(numb, dynamics_of(NOMINAL))
    assert values["stiffness"] == pytest.approx(1000)
    assert "stiffness is the profile's, not measured" in notes[0]


def test_a_wrench_of_the_wrong_sign_is_refused(motions):
    with pytest.raises(UserError, match="change its sign"):
        identify([replace(motion, wrench=-motion.wrench) for motion in motions], NOMINAL)


def test_an_offset_in_the_wrench_is_reported_and_taken_out(motions):
    pressing = max(motions, key=lambda motion: np.sum(motion.wrench[:, 2] > 5))
    found = identify([replace(pressing, wrench=pressing.wrench + 4 * np.eye(6)[2])], NOMINAL)
    assert any("reads 4.0 N with nothing touching" in note for note in found.report["notes"])
    assert found.dynamics.payload == pytest.approx(0.15, abs=0.08)


def test_a_gripper_that_rests_partway_is_not_binary(motions):
    seconds = np.arange(4 * RATE) / RATE
    sent, opening = np.where(seconds < 1, 1, 0.3), np.interp(seconds, [1.1, 1.8], [1, 0.3])
    values, _ = fit_gripper([replace(motions[0], gripper=sent, opening=opening)])
    expected = dict(gripper_lag=0.1, gripper_speed=0.04, binary_gripper=False)
    assert values == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize(
    ("streams", "labels", "words"),
    [
        ({"robot/pose": line(6)}, {}, "both a command and the robot's measured pose"),
        ({"robot/pose": line(6), "operator/pose": line(6)}, {}, "two different topics"),
        ({"robot/pose": line(2), "operator/pose": line(2, speed=0.02)}, {}, "too little data"),
        ({"robot/pose": line(6, speed=0), "operator/pose": line(6, speed=0.05)}, {}, "robot moves"),
        ({"robot/pose": line(1)}, {"robot": "lab"}, "give its file as --robot"),
        ({"robot/pose": line(1)}, {"generated": "true"}, "give --generated"),
    ],
)
def test_bags_that_show_no_dynamics_are_refused(tmp_path, streams, labels, words):
    with pytest.raises(UserError, match=words):
        command(write_bag(tmp_path, streams, **labels), "--out", tmp_path / "fit.yaml")
    assert not (tmp_path / "fit.yaml").exists()
