"""Tracked poses, from the message to the bridge's target."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from copilot_core.geometry import turn_between

from support.station import DT, Station, X, Y, Z, pose, preset_file


class Hand(Station):
    def __init__(self, device="tracker", topic="tracker/pose", **options):
        super().__init__(device, **options)
        self.hand, self.wrist, self.topic = np.array([3.0, -2, 1]), Rotation.from_rotvec(X), topic
        self.track()
        assert_allclose(self.press(), 0)

    def track(self):
        self.topics[self.topic] = lambda: pose(self.hand, self.wrist.as_quat())

    def move(self, offset, turn=(0, 0, 0)):
        """Return the target's translation and rotation."""

        def step():
            self.hand = self.hand + np.divide(offset, 20)
            self.wrist = Rotation.from_rotvec(np.divide(turn, 20)) * self.wrist

        before = self.target.orientation
        return self.run(0.2, step), turn_between(before, self.target.orientation)[0]


def test_the_hand_is_scaled_clutched_and_slowed_without_a_jump():
    station = Hand("webxr", "console/pose")
    assert_allclose(station.move(0.05 * X, 0.2 * Z), [0.035 * X, 0.2 * Z], atol=1e-9)
    station.keys(0, 2)
    assert_allclose(station.move(0.05 * X, 0.2 * Z), [0.007 * X, 0.04 * Z], atol=1e-9)
    station.keys()
    assert_allclose(station.move(-0.5 * X, Y), 0, atol=1e-9)
    assert_allclose(station.press(), 0)
    assert_allclose(station.move(0.05 * Y)[0], 0.035 * Y, atol=1e-9)


def test_a_trackers_own_axes_and_the_seat_both_count(tmp_path):
    path = preset_file(tmp_path, extends="tracker", settings={"frame": ["-z", "-x", "y"]})
    station = Hand(path, seat=90)
    assert_allclose(station.move(-0.02 * Z, 0.1 * Y), [0.02 * Y, 0.1 * Z], atol=1e-9)


BAD = {
    "at the origin": pose([0, 0, 0]),
    "flipped": pose([3, -2, 1], [0, 1, 0, 0]),
    "no rotation": pose([3, -2, 1], [0, 0, 0, 0]),
    "not a number": pose([np.nan] * 3),
}


@pytest.mark.parametrize("bad", BAD.values(), ids=BAD)
def test_bad_poses_on_losing_tracking_never_reach_the_arm(bad):
    station = Hand()
    start = station.target
    station.topics["tracker/pose"] = bad
    station.run(2 * DT)
    assert "being rejected" in station.source.trouble
    station.track()
    station.run(0.05)
    assert station.following  # A glitch costs nothing.

    station.topics["tracker/pose"] = bad
    assert station.seconds_to_stop() <= 0.15
    station.run(0.3)
    station.hand = station.hand + 0.4 * Y
    station.track()
    station.run(0.3)
    assert not station.following
    assert "press it again" in station.controls.trouble
    station.press()
    assert_allclose(np.hstack(station.target), np.hstack(start), atol=1e-12)
    assert_allclose(station.move(0.02 * Z)[0], 0.02 * Z, atol=1e-9)


def test_a_change_of_frame_stops_the_arm_until_a_new_press():
    station = Hand()
    start = station.position
    station.topics["tracker/pose"] = pose(station.hand + 0.02 * X, station.wrist.as_quat(), "map")
    station.run(0.3)
    assert not station.following
    assert "changed its frame from 'room' to 'map'" in station.controls.trouble
    station.press()
    assert station.following
    assert_allclose(station.position, start)


@pytest.mark.parametrize(("offset", "turn"), [(0.8 * X, 0 * X), (0 * X, 8 * Z)])
def test_a_jump_in_small_steps_stops_the_arm_however_it_is_scaled(tmp_path, offset, turn):
    station = Hand(preset_file(tmp_path, extends="tracker", scale=0.1, angular_scale=0.1))
    moved, turned = station.move(offset, turn)
    assert not station.following
    assert "jumped" in station.controls.trouble
    assert np.linalg.norm(moved) < 0.005 and np.linalg.norm(turned) < 0.05


def test_a_closed_tab_releases_the_deadman_though_poses_go_on():
    station = Hand()
    del station.topics["console/joy"]
    assert station.seconds_to_stop() <= 0.15
    assert "open the console" in station.controls.trouble


def test_a_lever_sets_the_gripper_but_drops_nothing_after_a_pause(tmp_path):
    lever = {"topic": "width", "type": "sensor_msgs/JointState", "ends": [0, 0.08]}
    station = Hand(preset_file(tmp_path, extends="tracker", settings={"lever": lever}))

    def fingers_at(width):
        station.topics["width"] = SimpleNamespace(position=[width])
        station.run(0.03)
        return station.fingers

    assert [fingers_at(width) for width in (0.1, 0.06, 0.0)] == [1, 0.75, 0]
    station.press()
    station.keys()
    fingers_at(0.08)
    station.press()
    assert [fingers_at(width) for width in (0.08, 0.02, 0.08)] == [0, 0.25, 1]
