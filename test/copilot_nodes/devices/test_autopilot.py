"""A policy that goes along x and closes the fingers, under a person's deadman."""

from types import SimpleNamespace

import numpy as np
import pytest

from copilot_core.diffusion.features import to_action
from copilot_core.errors import UserError
from copilot_core.pilot import View
from copilot_nodes.devices.autopilot import Autopilot
from copilot_nodes.devices.controls import Controls
from copilot_nodes.devices.preset import load_device

from support.desk import DT, PROFILE, START, Desk, pose

DEADMAN, GRIPPER, UP = 0, 1, 2


class Straight:
    manifest = SimpleNamespace(horizon=4, executed=4)

    def __init__(self, speed):
        self.step = np.tile([speed / 15, 0, 0, 0, 0, 0], (1, 4, 1))

    def plan(self, now, images, rng):
        return to_action(self.step, np.zeros((1, 4, 1)))


class Cockpit(Desk):
    def __init__(self, device="keyboard", speed=0.03):
        super().__init__(device)
        self.stale = False

        def connect(look):
            return Controls(load_device(device), self, PROFILE, 0.0, look, self.actions.append)

        self.controls = Autopilot(Straight(speed), connect, self._look, self, self.clock, 0)

    def view(self, arm):
        if self.stale:
            raise UserError("scene/held_pose is stale")
        opening = np.array([[arm.gripper]])
        return View(
            arm.tool, opening, np.zeros((1, 6)), *[arm.tool] * 2, arm.residual, PROFILE.lead
        )

    def images(self):
        return None

    @property
    def longest_step(self):
        return np.linalg.norm(np.diff(self.path, axis=0), axis=1).max()


@pytest.fixture
def desk():
    made = Cockpit()
    made.press()
    assert made.run(1) == pytest.approx([0.03, 0, 0], abs=0.004)
    assert made.controls.driving and made.fingers == 0
    return made


def test_nothing_moves_without_the_deadman():
    desk = Cockpit()
    desk.keys()
    assert not desk.run(1).any()
    assert not desk.controls.driving and desk.fingers == 1


def test_a_release_stops_it_at_once_and_drops_nothing(desk):
    desk.keys()
    assert desk.seconds_to_stop() <= 2 * DT
    assert not desk.run(0.5).any() and desk.fingers == 0
    desk.press()
    assert desk.run(0.5)[0] > 0.01


def test_the_robots_limits_bind_it():
    desk = Cockpit(speed=0.8)
    desk.press()
    desk.run(3)
    assert desk.longest_step <= 1.001 * PROFILE.limits.speed * DT
    assert desk.position[0] == pytest.approx(PROFILE.limits.workspace_high[0])


def test_a_key_takes_over_from_where_the_policy_left_the_arm(desk):
    desk.keys(DEADMAN, axes={UP: 1})
    desk.run(1)
    assert not desk.controls.driving
    x, _, z = desk.run(0.3)
    assert x == pytest.approx(0, abs=1e-9) and z > 0.005
    desk.keys(DEADMAN)
    desk.run(0.1)
    assert np.abs(desk.run(1)).max() < 1e-9
    assert desk.fingers == 0 and desk.position[0] > START[0] + 0.025 and desk.longest_step < 0.002


def test_a_tracked_hand_may_waver_and_then_take_over():
    desk, hand = Cockpit("tracker"), np.zeros(3)
    desk.topics["tracker/pose"] = lambda: pose(hand)
    desk.press()
    hand[2] = 0.005
    assert desk.run(1) == pytest.approx([0.03, 0, 0], abs=0.004)
    hand[2] = 0.015
    assert np.abs(desk.run(0.5)).max() < 0.001 and not desk.controls.driving
    hand[2] = 0.025
    assert desk.run(0.5) == pytest.approx([0, 0, 0.01], abs=1e-6)


def test_the_gripper_key_takes_over_and_only_its_second_press_drops_the_part(desk):
    for fingers in (0, 1):
        desk.keys(DEADMAN, GRIPPER)
        desk.run(0.05)
        desk.keys(DEADMAN)
        assert np.abs(desk.run(0.3)).max() < 1e-9
        assert desk.fingers == fingers


def test_a_stale_input_stops_it_until_the_next_press_and_it_says_why(desk):
    desk.stale = True
    desk.run(0.1)
    desk.stale = False
    assert np.abs(desk.run(1)).max() < 1e-9 and desk.fingers == 0
    assert desk.controls.trouble == "the policy has stopped, since scene/held_pose is stale"
    desk.press()
    assert desk.run(0.5)[0] > 0.01 and not desk.controls.trouble
