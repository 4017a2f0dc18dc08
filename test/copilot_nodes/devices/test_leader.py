"""Leader arms: the Dynamixel SDK on a serial port, a JointState topic, and their calibration."""

import json
import signal
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from copilot_cli.commands import calibrate_leader
from copilot_cli.main import main
from copilot_core.geometry import Pose
from copilot_core.robot.arm import load_arm
from copilot_core.robot.kinematics import Chain
from copilot_nodes.devices import plugged
from copilot_nodes.devices.preset import load_device

from support.hardware import Servos
from support.station import DT, Station, preset_file, soon

SIGNS = np.array([1, -1, 1, -1, 1, 1, 1])
OFFSETS = np.pi / 2 * np.array([2, 1, 0, -1, 2, 3, 1])
READY = np.array([0, 0.2, 0, -2.2, 0, 2.4, np.pi / 4])
CALIBRATION = np.pi / 2 * np.array([0, 0, 0, -1, 0, 1, 0])
OPEN, CLOSED = 3.4, 2.7  # either side of half a turn
TIPS = Chain(load_arm("fr3"), 0.1034).forward(READY[None]).position
TOOL = Pose(TIPS, np.array([[1.0, 0, 0, 0]]))


def readings(angles, trigger=OPEN, turns=0):
    return np.append(angles * SIGNS + OFFSETS, trigger) + 2 * np.pi * np.array(turns)


@pytest.fixture
def servos(tmp_path, monkeypatch):
    monkeypatch.setattr(plugged, "RETRY", 0.005)
    with Servos(tmp_path / "ttyUSB0", readings(READY)) as made:
        yield made


@pytest.fixture
def station(tmp_path, servos):
    settings = {"port": servos.path, "offsets": OFFSETS.tolist(), "trigger": [CLOSED, OPEN]}
    with Station(preset_file(tmp_path, extends="gello", settings=settings), tool=TOOL) as made:
        hold(made, servos, readings(READY))
        assert_allclose(made.press(), 0)
        assert made.following
        yield made


def hold(station, servos, radians):
    servos.radians = radians

    def seen():
        report = station.source.read()
        return report and np.allclose(report.axes, radians, atol=0.001)

    soon(seen, "the servos are read")


def turn_base(station, servos, **options):
    """Turn the first joint, and check that the arm swings about its base as far."""
    swung = Rotation.from_rotvec([0, 0, 0.05]).apply(station.position)
    hold(station, servos, readings(READY + np.eye(7)[0] * 0.05, **options))
    station.run(0.08)
    assert_allclose(station.position, swung, atol=0.001)


def test_the_arm_follows_the_leader_and_its_trigger_and_no_servo_is_written_to(station, servos):
    turn_base(station, servos)
    hold(station, servos, np.append(servos.radians[:7], (OPEN + 3 * CLOSED) / 4))
    station.run(0.02)
    assert station.fingers == pytest.approx(0.25, abs=0.01)
    assert set(servos.instructions) == {0x82}


def test_angles_that_shift_a_turn_after_a_power_cycle_change_nothing(station, servos):
    servos.unplug()
    soon(lambda: not station.source.alive, "the loss is noticed, with no time passing")
    assert station.seconds_to_stop() == pytest.approx(DT)
    turns = [1, -1, 0, 2, -1, -1, 0, -1]
    servos.radians = readings(READY, turns=turns)
    servos.plug()
    hold(station, servos, servos.radians)
    assert_allclose(station.press(), 0)
    turn_base(station, servos, turns=turns)
    assert station.fingers == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("fault", [{"mute": [3]}, {"garbled": True}])
def test_reads_that_fail_serve_no_old_angles(station, servos, fault):
    vars(servos).update(fault)
    asked = len(servos.instructions)
    soon(lambda: len(servos.instructions) > asked + 3, "no good answer is still on its way")
    soon(
        lambda: f"servo {3 if servos.mute else 1} " in station.source.trouble, "the servo is named"
    )
    assert station.seconds_to_stop() <= 0.15


def test_a_second_reader_is_kept_off_the_bus(station, tmp_path):
    with Station(str(tmp_path / "mine.yaml")) as second:
        soon(lambda: "another program is using" in second.source.trouble, "it is refused")


def test_a_leader_on_a_topic_takes_over_only_near_the_robots_pose_or_to_go_home():
    station = Station("leader", seat=180, tool=TOOL)

    def publish(angles):
        station.topics["gello/joint_states"] = SimpleNamespace(name=[], position=angles)
        station.run(0.15)

    publish(READY[:5])
    assert "it has 5 joints" in station.controls.trouble
    for joint, words in ((0, "cm right"), (6, "turn its hand, which is 40 degrees off")):
        publish(READY + np.eye(7)[joint] * 0.7)
        station.press()
        assert not station.following
        assert words in station.controls.trouble
    station.bridge.home()
    station.press()
    assert station.following
    station.keys()

    publish(READY + np.eye(7)[0] * 0.1)
    before = station.position
    assert_allclose(station.press(), 0)  # What is left of the gap is clutched away.
    for angle in (0.05, 0.0):
        publish(READY + np.eye(7)[0] * angle)
    assert (station.position - before)[1] == pytest.approx(-0.1 * TIPS[0, 0], rel=0.01)


@pytest.fixture
def calibrate(tmp_path, servos, monkeypatch, capsys):
    """Return a function that runs the command, and holds the leader as given at each prompt."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(calibrate_leader, "_PATIENCE", 60)

    def run(*holds, flags=()):
        poses = iter(holds)
        enter = SimpleNamespace(readline=lambda: setattr(servos, "radians", next(poses)) or "\n")
        monkeypatch.setattr(sys, "stdin", enter)
        words = ["--port", str(servos.path), "--out", str(tmp_path / "my.yaml"), "--json", *flags]
        return main(["calibrate-leader", *words]), *capsys.readouterr()

    return run


def test_calibration_rounds_away_an_unsteady_hand_and_its_preset_drives(
    calibrate, servos, tmp_path
):
    held = CALIBRATION + np.array([0.1, -0.2, 0.05, 0.15, -0.1, 0.2, 0])
    status, out, _ = calibrate(readings(held, turns=1), readings(held, CLOSED))
    assert status == 0
    assert_allclose(
        np.exp(1j * np.array(json.loads(out)["offsets"])), np.exp(1j * OFFSETS), atol=1e-5
    )
    servos.radians = readings(READY)
    with Station(str(tmp_path / "my.yaml"), tool=TOOL) as station:
        hold(station, servos, readings(READY))
        station.press()
        turn_base(station, servos, trigger=CLOSED)
        assert station.fingers == 0
    assert "already exists" in calibrate()[2]


def test_calibration_refuses_a_wrong_pose_and_a_still_trigger(calibrate, tmp_path):
    askew = CALIBRATION + np.eye(7)[3] * 0.6
    assert "joint 4 is 34 degrees off" in calibrate(readings(askew))[2]
    assert "did not move" in calibrate(readings(CALIBRATION), readings(CALIBRATION))[2]
    assert "no leader arm" in calibrate(flags=["--device", "joy"])[2]
    assert not (tmp_path / "my.yaml").exists()
    assert calibrate(readings(askew), readings(askew, CLOSED), flags=["--exact"])[0] == 0
    assert load_device(tmp_path / "my.yaml").settings["offsets"][3] == pytest.approx(
        -2.171, abs=0.002
    )
