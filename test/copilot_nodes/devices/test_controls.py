"""Rate devices on a Joy topic, from the message to the bridge's target."""

from itertools import count

import numpy as np
import pytest
from numpy.testing import assert_allclose

from copilot_core.geometry import Pose, turn_between
from copilot_nodes.devices.feedback import felt, rumble
from copilot_nodes.devices.pace import Pace
from copilot_nodes.devices.preset import Feedback
from copilot_nodes.devices.seat import parse_seat

from support.clock import Clock
from support.desk import DOWN, DT, START, Desk, X, Y, Z, joy, preset_file

FORWARD, DOWNWARD, LB = {0: 1}, {2: -1}, 9


@pytest.fixture
def desk():
    made = Desk("keyboard")
    made.press()
    return made


def hand(axes, down=(LB,), **size):
    """A stick in a hand, which is never quite still."""
    ticks = count()
    return lambda: joy({k: v - 1e-4 * (next(ticks) % 7) for k, v in axes.items()}, down, **size)


def pad(device="joy"):
    desk = Desk(device)
    desk.topics["joy"] = joy()
    desk.run(0.03)
    desk.topics["joy"] = hand({1: 1})
    assert desk.run(0.2)[0] > 0.015
    return desk


def test_nothing_moves_unless_the_deadman_is_held(desk):
    desk.keys(0, axes=FORWARD)
    desk.run(0.3)
    assert_allclose(desk.run(0.5), 0.04 * X, atol=1e-9)
    desk.keys(axes=FORWARD)
    assert_allclose(desk.run(0.3), 0)
    assert not desk.following


@pytest.mark.parametrize(("down", "metres"), [((0,), 1e-3), ((0, 2), 1e-4)])
def test_a_tap_of_a_key_is_a_small_step_that_ends_with_it(desk, down, metres):
    desk.keys(*down, axes=FORWARD)
    assert desk.run(0.08)[0] == pytest.approx(metres, rel=0.2)
    assert desk.controls.fine == (2 in down)
    desk.keys(*down)
    assert_allclose(desk.run(0.1), 0)


@pytest.mark.parametrize(
    ("seat", "away"), [("", X), ("Front", -X), ("left", -Y), ("right", Y), ("45", (X + Y) / 2**0.5)]
)
def test_forward_is_away_from_the_operator_wherever_they_sit(seat, away):
    desk = Desk("keyboard", parse_seat(seat))
    desk.press()
    desk.keys(0, axes={0: 1, 3: 1})
    moved, turned = desk.run(0.3), turn_between(np.array([DOWN]), desk.target.orientation)[0]
    assert_allclose(moved / np.linalg.norm(moved), away, atol=1e-9)
    assert_allclose(turned / np.linalg.norm(turned), away, atol=1e-9)


@pytest.mark.parametrize(
    ("residual", "shadow"), [(None, False), (0.01 * Z, False), (0.01 * Z, True)]
)
def test_pressing_on_does_not_wind_up_whatever_the_copilot_adds(residual, shadow):
    desk = Desk("keyboard", shadow=shadow)
    desk.floor, desk.residual = START[2] - 0.005, residual
    desk.press()
    desk.keys(0, axes=DOWNWARD)
    desk.run(1.5)
    assert desk.read().wrench[0, 2] == pytest.approx(15)
    desk.keys(0, axes={2: 1})
    desk.run(0.35)
    assert desk.read().wrench[0, 2] == 0


def test_a_correction_is_not_counted_again_at_each_press(desk):
    desk.residual = 0.01 * X
    assert_allclose(desk.run(0.5), 0.01 * X)
    desk.keys()
    desk.run(0.05)
    assert_allclose(desk.reading.pose.position[0], desk.position)


@pytest.mark.parametrize("journey", ["home", "reset"])
def test_the_command_rides_along_while_the_bridge_homes(journey):
    desk = Desk("keyboard", tool=Pose(np.array([[0.6, 0.1, 0.2]]), np.array([DOWN])))
    assert getattr(desk.bridge, journey)()[0]
    desk.press()
    desk.keys(0, axes=FORWARD)
    while desk.following:
        desk.run(DT)
        assert np.linalg.norm(desk.reading.pose.position[0] - desk.position) < 0.002
    assert desk.bridge.arrivals == 1
    assert_allclose(desk.run(0.1), 0)
    assert_allclose(desk.press(), 0)
    assert desk.following


def test_a_silent_device_stops_the_arm_and_comes_back_without_a_jump():
    desk = pad()
    del desk.topics["joy"]
    assert desk.seconds_to_stop() <= 0.15
    assert "joy is silent: connect the pad" in desk.controls.trouble
    desk.run(0.5)
    desk.topics["joy"] = hand({1: 1})
    assert_allclose(desk.run(0.3), 0)
    assert "press it again" in desk.controls.trouble
    desk.topics["joy"] = joy()
    desk.run(0.03)
    desk.topics["joy"] = joy(down=[LB])
    assert_allclose(desk.run(0.1), 0)
    assert desk.following


def test_a_pad_out_of_range_that_repeats_its_last_command_stops():
    desk = pad()
    assert desk.run(1.0)[0] == pytest.approx(0.12, rel=0.01)
    desk.topics["joy"] = joy({1: 0.8}, [LB])
    desk.run(0.53)
    assert_allclose(desk.run(0.5), 0)
    assert "out of range" in desk.controls.trouble
    desk.topics["joy"] = hand({1: 0.8})
    assert desk.run(0.1)[0] > 0
    desk.topics["joy"] = joy({1: 0.8}, [LB])
    assert desk.seconds_to_stop() < 2.6


def test_a_preset_can_stop_a_repeating_pad_within_150_ms(tmp_path):
    desk = pad(preset_file(tmp_path, extends="joy", frozen=0.12))
    desk.topics["joy"] = joy({1: 0.8}, [LB])
    desk.run(0.15)
    assert_allclose(desk.run(0.3), 0)


def test_triggers_that_read_zero_until_first_pressed_move_nothing():
    desk = Desk("joy_node")

    def roll(axes):
        desk.topics["joy"], before = joy(axes, [4], (8, 11)), desk.target.orientation
        desk.run(0.2)
        return turn_between(before, desk.target.orientation)[0, 0]

    desk.topics["joy"] = joy(size=(8, 11))
    desk.run(0.03)
    assert roll({}) == pytest.approx(0)
    assert roll({5: -1}) == pytest.approx(0.12)
    assert roll({5: 1}) == pytest.approx(0)  # The other is still at 0, which is not half pulled.
    assert 0 < roll({5: 0}) < 0.06
    assert roll({5: 1, 2: -1}) == pytest.approx(-0.12)


def test_spacenav_drives_though_it_lists_no_buttons_at_first():
    desk = Desk("spacenav")
    desk.topics["spacenav/joy"] = joy(size=(6, 0))
    desk.run(0.03)
    assert desk.controls.trouble == ""
    desk.topics["spacenav/joy"] = joy({1: 350 / 512, 0: 0.05}, [0], (6, 1))
    desk.run(0.03)
    assert_allclose(desk.run(0.2), 0.03 * Y, atol=2e-4)


@pytest.mark.parametrize(
    ("message", "age", "words"),
    [
        (joy({1: np.nan}, [LB]), 0, "NaN"),
        (joy({1: 1}, [LB]), -3, "check the clocks"),
        (joy({1: 1}, [LB], (2, 15)), 0, "has 2 axes"),
    ],
)
def test_a_message_that_cannot_be_believed_counts_as_silence(message, age, words):
    desk = pad()
    del desk.topics["joy"]
    desk.run(0.15, lambda: desk.deliver("joy", message, age))
    assert not desk.following
    assert words in desk.controls.trouble


def test_each_press_asks_for_its_action_once_however_brief_but_not_if_down_from_the_start():
    desk = Desk("joy")
    desk.topics["joy"] = joy(down=[4])
    desk.run(0.05)
    desk.topics["joy"] = joy(down=[3])
    desk.run(0.05)
    desk.deliver("joy", joy(down=[1, 3]))
    desk.run(0.05)
    assert desk.actions == ["success_next", "stop"]


def test_the_consoles_keys_work_the_gripper_and_fine_motion_of_any_device():
    desk = pad()
    desk.keys()
    desk.run(0.02)
    desk.keys(1, 2)
    assert desk.run(0.5)[0] == pytest.approx(0.06 * 0.15, rel=0.01)
    assert desk.fingers == 0
    desk.keys(0)
    desk.topics["joy"] = hand({1: 1}, down=())
    assert_allclose(desk.run(0.1), 0)  # Its deadman is not this device's.


def test_the_gripper_keeps_a_part_that_it_has_and_stays_open_after_a_reset():
    desk = Desk("keyboard")
    desk.fingers = 0.6  # on a wide part
    desk.press()
    assert desk.fingers == 0
    desk.fingers = 1.0
    desk.bridge.relocated()
    desk.press()
    assert desk.fingers == 1


def test_feedback_is_scaled_bounded_and_in_the_operators_axes():
    settings, gentle = Feedback(), np.array([[10.0, 0, 0, 0, 0.2, 0]])
    assert_allclose(felt(gentle, settings, 90), [[0, -1.5, 0, 0.03, 0, 0]], atol=1e-12)
    assert_allclose(felt(100 * gentle, settings, 0), [[3, 0, 0, 0, 0.1, 0]], atol=1e-9)
    strengths = [rumble(share * gentle, settings) for share in (0.2, 0.4, 1, 100)]
    assert 0 == strengths[0] < strengths[1] < strengths[2] < strengths[3] == settings.rumble


@pytest.mark.parametrize(("reports", "commands"), [(0, 100), (40, 100), (125, 125), (1000, 250)])
def test_commands_go_at_the_devices_rate_within_bounds(reports, commands):
    clock = Clock()
    pace, sent = Pace(clock), 0
    for millisecond in range(1000):
        clock.now += 0.001
        if reports and millisecond % (1000 // reports) == 0 and pace.news():
            pace.answered()
            sent += 1
        if millisecond % 10 == 9 and pace.beat():
            sent += 1
    assert commands <= sent <= commands + 2
