"""A policy that goes along x and closes the fingers, under a person's deadman."""

from types import SimpleNamespace

import numpy as np
import pytest

from copilot_core.diffusion.features import to_action
from copilot_core.errors import UserError
from copilot_core.geometry import Pose
from copilot_core.pilot import View
from copilot_core.policies import OwnPolicy
from copilot_nodes.devices.preset import load_device
from copilot_nodes.teleop_input.autopilot import Autopilot
from copilot_nodes.teleop_input.controls import Controls

from support.station import DT, PROFILE, START, Station, pose

DEADMAN, GRIPPER, UP = 0, 1, 2


class Straight:
    manifest = SimpleNamespace(horizon=4, executed=4)
    senses = None

    def __init__(self, speed):
        self.step = np.tile([speed / 15, 0, 0, 0, 0, 0], (1, 4, 1))

    def plan(self, now, images, rng):
        return to_action(self.step, np.zeros((1, 4, 1)))


class Cockpit(Station):
    def __init__(self, device="keyboard", speed=0.03):
        super().__init__(device)
        self.stale = False

        def connect(look):
            return Controls(load_device(device), self, PROFILE, 0.0, look, self.actions.append)

        self.controls = Autopilot(
            OwnPolicy(Straight(speed)), connect, self._look, self, self.clock, 0
        )

    def view(self, arm):
        if self.stale:
            raise UserError("scene/held_pose is stale")
        opening = np.array([[arm.gripper]])
        return View(
            arm.tool,
            opening,
            np.zeros((1, 6)),
            *[arm.tool] * 2,
            arm.residual,
            PROFILE.max_tracking_error,
        )

    def images(self):
        return None

    @property
    def longest_step(self):
        return np.linalg.norm(np.diff(self.path, axis=0), axis=1).max()


@pytest.fixture
def station():
    made = Cockpit()
    made.press()
    assert made.run(1) == pytest.approx([0.03, 0, 0], abs=0.004)
    assert made.controls.driving and made.fingers == 0
    return made


def test_nothing_moves_without_the_deadman():
    station = Cockpit()
    station.keys()
    assert not station.run(1).any()
    assert not station.controls.driving and station.fingers == 1


def test_a_release_stops_it_at_once_and_drops_nothing(station):
    station.keys()
    assert station.seconds_to_stop() <= 2 * DT
    assert not station.run(0.5).any() and station.fingers == 0
    station.press()
    assert station.run(0.5)[0] > 0.01


def test_the_robots_limits_bind_it():
    station = Cockpit(speed=0.8)
    station.press()
    station.run(3)
    assert station.longest_step <= 1.001 * PROFILE.limits.speed * DT
    assert station.position[0] == pytest.approx(PROFILE.limits.workspace_high[0])


def test_a_key_takes_over_from_where_the_policy_left_the_arm(station):
    station.keys(DEADMAN, axes={UP: 1})
    station.run(1)
    assert not station.controls.driving
    x, _, z = station.run(0.3)
    assert x == pytest.approx(0, abs=1e-9) and z > 0.005
    station.keys(DEADMAN)
    station.run(0.1)
    assert np.abs(station.run(1)).max() < 1e-9
    assert (
        station.fingers == 0
        and station.position[0] > START[0] + 0.025
        and station.longest_step < 0.002
    )


def test_a_tracked_hand_may_waver_and_then_take_over():
    station, hand = Cockpit("tracker"), np.zeros(3)
    station.topics["tracker/pose"] = lambda: pose(hand)
    station.press()
    hand[2] = 0.005
    assert station.run(1) == pytest.approx([0.03, 0, 0], abs=0.004)
    hand[2] = 0.015
    assert np.abs(station.run(0.5)).max() < 0.001 and not station.controls.driving
    hand[2] = 0.025
    assert station.run(0.5) == pytest.approx([0, 0, 0.01], abs=1e-6)


def test_the_gripper_key_takes_over_and_only_its_second_press_drops_the_part(station):
    for fingers in (0, 1):
        station.keys(DEADMAN, GRIPPER)
        station.run(0.05)
        station.keys(DEADMAN)
        assert np.abs(station.run(0.3)).max() < 1e-9
        assert station.fingers == fingers


def test_a_stale_input_stops_it_until_the_next_press_and_it_says_why(station):
    station.stale = True
    station.run(0.1)
    station.stale = False
    assert np.abs(station.run(1)).max() < 1e-9 and station.fingers == 0
    assert station.controls.trouble == "the policy has stopped, since scene/held_pose is stale"
    station.press()
    assert station.run(0.5)[0] > 0.01 and not station.controls.trouble


def test_a_plan_keeps_a_copilots_correction_but_not_its_lift():
    down, residual = np.array([[1.0, 0, 0, 0]]), np.array([[0.002, 0, 0.01, 0, 0, 0]])
    tool = Pose(np.array([[0.5, 0, 0.1]]), down)
    view = View(tool, np.zeros((1, 1)), None, tool, tool, residual, PROFILE.max_tracking_error)
    driver = OwnPolicy(Straight(0.0)).driver(1, np.random.default_rng(0))
    driver.reset(np.ones(1, bool), view)
    assert driver.act(view).pose.position[0] == pytest.approx([0.5, 0, 0.09])
