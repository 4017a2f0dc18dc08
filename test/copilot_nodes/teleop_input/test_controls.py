"""Rate devices on a Joy topic, from the message to the bridge's target."""

from itertools import count

import numpy as np
import pytest
from numpy.testing import assert_allclose

from copilot_core.geometry import Pose, turn_between
from copilot_nodes.devices.preset import Feedback
from copilot_nodes.devices.seat import parse_seat
from copilot_nodes.teleop_input.feedback import felt, rumble
from copilot_nodes.teleop_input.pacing import Pace

from support.clock import Clock
from support.station import DOWN, DT, START, Station, X, Y, Z, joy, preset_file

FORWARD, DOWNWARD, LB = {0: 1}, {2: -1}, 9


@pytest.fixture
def station():
    made = Station("keyboard")
    made.press()
    return made


def hand(axes, down=(LB,), **size):
    """A stick in a hand, which is never quite still."""
    ticks = count()
    return lambda: joy({k: v - 1e-4 * (next(ticks) % 7) for k, v in axes.items()}, down, **size)


def pad(device="joy"):
    station = Station(device)
    station.topics["joy"] = joy()
    station.run(0.03)
    station.topics["joy"] = hand({1: 1})
    assert station.run(0.2)[0] > 0.015
    return station


def test_nothing_moves_unless_the_deadman_is_held(station):
    station.keys(0, axes=FORWARD)
    station.run(0.3)
    assert_allclose(station.run(0.5), 0.04 * X, atol=1e-9)
    station.keys(axes=FORWARD)
    assert_allclose(station.run(0.3), 0)
    assert not station.following


@pytest.mark.parametrize(("down", "metres"), [((0,), 1e-3), ((0, 2), 1e-4)])
def test_a_tap_of_a_key_is_a_small_step_that_ends_with_it(station, down, metres):
    station.keys(*down, axes=FORWARD)
    assert station.run(0.08)[0] == pytest.approx(metres, rel=0.2)
    assert station.controls.fine == (2 in down)
    station.keys(*down)
    assert_allclose(station.run(0.1), 0)


@pytest.mark.parametrize(
    ("seat", "away"), [("", X), ("Front", -X), ("left", -Y), ("right", Y), ("45", (X + Y) / 2**0.5)]
)
def test_forward_is_away_from_the_operator_wherever_they_sit(seat, away):
    station = Station("keyboard", parse_seat(seat))
    station.press()
    station.keys(0, axes={0: 1, 3: 1})
    moved, turned = station.run(0.3), turn_between(np.array([DOWN]), station.target.orientation)[0]
    assert_allclose(moved / np.linalg.norm(moved), away, atol=1e-9)
    assert_allclose(turned / np.linalg.norm(turned), away, atol=1e-9)


@pytest.mark.parametrize(
    ("residual", "shadow"), [(None, False), (0.01 * Z, False), (0.01 * Z, True)]
)
def test_pressing_on_does_not_wind_up_whatever_the_copilot_adds(residual, shadow):
    station = Station("keyboard", shadow=shadow)
    station.floor, station.residual = START[2] - 0.005, residual
    station.press()
    station.keys(0, axes=DOWNWARD)
    station.run(1.5)
    assert station.read().wrench[0, 2] == pytest.approx(15)
    station.keys(0, axes={2: 1})
    station.run(0.35)
    assert station.read().wrench[0, 2] == 0


def test_a_correction_is_not_counted_again_at_each_press(station):
    station.residual = 0.01 * X
    assert_allclose(station.run(0.5), 0.01 * X)
    station.keys()
    station.run(0.05)
    assert_allclose(station.reading.pose.position[0], station.position)


@pytest.mark.parametrize("journey", ["home", "reset"])
def test_the_command_rides_along_while_the_bridge_homes(journey):
    station = Station("keyboard", tool=Pose(np.array([[0.6, 0.1, 0.2]]), np.array([DOWN])))
    assert getattr(station.bridge, journey)()[0]
    station.press()
    station.keys(0, axes=FORWARD)
    while station.following:
        station.run(DT)
        assert np.linalg.norm(station.reading.pose.position[0] - station.position) < 0.002
    assert station.bridge.arrivals == 1
    assert_allclose(station.run(0.1), 0)
    assert_allclose(station.press(), 0)
    assert station.following


def test_a_silent_device_stops_the_arm_and_comes_back_without_a_jump():
    station = pad()
    del station.topics["joy"]
    assert station.seconds_to_stop() <= 0.15
    assert "joy is silent: connect the pad" in station.controls.trouble
    station.run(0.5)
    station.topics["joy"] = hand({1: 1})
    assert_allclose(station.run(0.3), 0)
    assert "press it again" in station.controls.trouble
    station.topics["joy"] = joy()
    station.run(0.03)
    station.topics["joy"] = joy(down=[LB])
    assert_allclose(station.run(0.1), 0)
    assert station.following


def test_a_pad_out_of_range_that_repeats_its_last_command_stops():
    station = pad()
    assert station.run(1.0)[0] == pytest.approx(0.12, rel=0.01)
    station.topics["joy"] = joy({1: 0.8}, [LB])
    station.run(0.53)
    assert_allclose(station.run(0.5), 0)
    assert "out of range" in station.controls.trouble
    station.topics["joy"] = hand({1: 0.8})
    assert station.run(0.1)[0] > 0
    station.topics["joy"] = joy({1: 0.8}, [LB])
    assert station.seconds_to_stop() < 2.6


def test_a_preset_can_stop_a_repeating_pad_within_150_ms(tmp_path):
    station = pad(preset_file(tmp_path, extends="joy", frozen=0.12))
    station.topics["joy"] = joy({1: 0.8}, [LB])
    station.run(0.15)
    assert_allclose(station.run(0.3), 0)


def test_triggers_that_read_zero_until_first_pressed_move_nothing():
    station = Station("joy_node")

    def roll(axes):
        station.topics["joy"], before = joy(axes, [4], (8, 11)), station.target.orientation
        station.run(0.2)
        return turn_between(before, station.target.orientation)[0, 0]

    station.topics["joy"] = joy(size=(8, 11))
    station.run(0.03)
    assert roll({}) == pytest.approx(0)
    assert roll({5: -1}) == pytest.approx(0.12)
    assert roll({5: 1}) == pytest.approx(0)  # The other is still at 0, which is not half pulled.
    assert 0 < roll({5: 0}) < 0.06
    assert roll({5: 1, 2: -1}) == pytest.approx(-0.12)


def test_spacenav_drives_though_it_lists_no_buttons_at_first():
    station = Station("spacenav")
    station.topics["spacenav/joy"] = joy(size=(6, 0))
    station.run(0.03)
    assert station.controls.trouble == ""
    station.topics["spacenav/joy"] = joy({1: 350 / 512, 0: 0.05}, [0], (6, 1))
    station.run(0.03)
    assert_allclose(station.run(0.2), 0.03 * Y, atol=2e-4)


@pytest.mark.parametrize(
    ("message", "age", "words"),
    [
        (joy({1: np.nan}, [LB]), 0, "NaN"),
        (joy({1: 1}, [LB]), -3, "check the clocks"),
        (joy({1: 1}, [LB], (2, 15)), 0, "has 2 axes"),
    ],
)
def test_a_message_that_cannot_be_believed_counts_as_silence(message, age, words):
    station = pad()
    del station.topics["joy"]
    station.run(0.15, lambda: station.deliver("joy", message, age))
    assert not station.following
    assert words in station.controls.trouble


def test_each_press_asks_for_its_action_once_however_brief_but_not_if_down_from_the_start():
    station = Station("joy")
    station.topics["joy"] = joy(down=[4])
    station.run(0.05)
    station.topics["joy"] = joy(down=[3])
    station.run(0.05)
    station.deliver("joy", joy(down=[1, 3]))
    station.run(0.05)
    assert station.actions == ["success_next", "stop"]


def test_the_consoles_keys_work_the_gripper_and_fine_motion_of_any_device():
    station = pad()
    station.keys()
    station.run(0.02)
    station.keys(1, 2)
    assert station.run(0.5)[0] == pytest.approx(0.06 * 0.15, rel=0.01)
    assert station.fingers == 0
    station.keys(0)
    station.topics["joy"] = hand({1: 1}, down=())
    assert_allclose(station.run(0.1), 0)  # Its deadman is not this device's.


def test_the_gripper_keeps_a_part_that_it_has_and_stays_open_after_a_reset():
    station = Station("keyboard")
    station.fingers = 0.6  # on a wide part
    station.press()
    assert station.fingers == 0
    station.fingers = 1.0
    station.bridge.relocated()
    station.press()
    assert station.fingers == 1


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
