"""Tracked poses, from the message to the bridge's target."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from copilot_core.geometry import turn_between

from support.desk import DT, Desk, X, Y, Z, pose, preset_file


class Hand(Desk):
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
    desk = Hand("webxr", "console/pose")
    assert_allclose(desk.move(0.05 * X, 0.2 * Z), [0.035 * X, 0.2 * Z], atol=1e-9)
    desk.keys(0, 2)
    assert_allclose(desk.move(0.05 * X, 0.2 * Z), [0.007 * X, 0.04 * Z], atol=1e-9)
    desk.keys()
    assert_allclose(desk.move(-0.5 * X, Y), 0, atol=1e-9)
    assert_allclose(desk.press(), 0)
    assert_allclose(desk.move(0.05 * Y)[0], 0.035 * Y, atol=1e-9)


def test_a_trackers_own_axes_and_the_seat_both_count(tmp_path):
    path = preset_file(tmp_path, extends="tracker", settings={"frame": ["-z", "-x", "y"]})
    desk = Hand(path, seat=90)
    assert_allclose(desk.move(-0.02 * Z, 0.1 * Y), [0.02 * Y, 0.1 * Z], atol=1e-9)


BAD = {
    "at the origin": pose([0, 0, 0]),
    "flipped": pose([3, -2, 1], [0, 1, 0, 0]),
    "no rotation": pose([3, -2, 1], [0, 0, 0, 0]),
    "not a number": pose([np.nan] * 3),
}


@pytest.mark.parametrize("bad", BAD.values(), ids=BAD)
def test_bad_poses_on_losing_tracking_never_reach_the_arm(bad):
    desk = Hand()
    start = desk.target
    desk.topics["tracker/pose"] = bad
    desk.run(2 * DT)
    assert "being rejected" in desk.source.trouble
    desk.track()
    desk.run(0.05)
    assert desk.following  # A glitch costs nothing.

    desk.topics["tracker/pose"] = bad
    assert desk.seconds_to_stop() <= 0.15
    desk.run(0.3)
    desk.hand = desk.hand + 0.4 * Y
    desk.track()
    desk.run(0.3)
    assert not desk.following
    assert "press it again" in desk.controls.trouble
    desk.press()
    assert_allclose(np.hstack(desk.target), np.hstack(start), atol=1e-12)
    assert_allclose(desk.move(0.02 * Z)[0], 0.02 * Z, atol=1e-9)


def test_a_change_of_frame_stops_the_arm_until_a_new_press():
    desk = Hand()
    start = desk.position
    desk.topics["tracker/pose"] = pose(desk.hand + 0.02 * X, desk.wrist.as_quat(), "map")
    desk.run(0.3)
    assert not desk.following
    assert "changed its frame from 'room' to 'map'" in desk.controls.trouble
    desk.press()
    assert desk.following
    assert_allclose(desk.position, start)


@pytest.mark.parametrize(("offset", "turn"), [(0.8 * X, 0 * X), (0 * X, 8 * Z)])
def test_a_leap_in_small_steps_stops_the_arm_however_it_is_scaled(tmp_path, offset, turn):
    desk = Hand(preset_file(tmp_path, extends="tracker", scale=0.1, angular_scale=0.1))
    moved, turned = desk.move(offset, turn)
    assert not desk.following
    assert "jumped" in desk.controls.trouble
    assert np.linalg.norm(moved) < 0.005 and np.linalg.norm(turned) < 0.05


def test_a_closed_tab_releases_the_deadman_though_poses_go_on():
    desk = Hand()
    del desk.topics["console/joy"]
    assert desk.seconds_to_stop() <= 0.15
    assert "open the console" in desk.controls.trouble


def test_a_lever_sets_the_gripper_but_drops_nothing_after_a_pause(tmp_path):
    lever = {"topic": "width", "type": "sensor_msgs/JointState", "ends": [0, 0.08]}
    desk = Hand(preset_file(tmp_path, extends="tracker", settings={"lever": lever}))

    def fingers_at(width):
        desk.topics["width"] = SimpleNamespace(position=[width])
        desk.run(0.03)
        return desk.fingers

    assert [fingers_at(width) for width in (0.1, 0.06, 0.0)] == [1, 0.75, 0]
    desk.press()
    desk.keys()
    fingers_at(0.08)
    desk.press()
    assert [fingers_at(width) for width in (0.08, 0.02, 0.08)] == [0, 0.25, 1]
