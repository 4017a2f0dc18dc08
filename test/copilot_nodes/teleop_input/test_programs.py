"""The devices that are programs: a stream of twists, and LeRobot's actions."""

from types import SimpleNamespace

import numpy as np
import pytest

from copilot_core.errors import UserError
from copilot_nodes.lerobot_gateway.follower import Follower

from support.station import DOWN, DT, START, Station


def twist(*linear, frame="base"):
    vectors = [SimpleNamespace(**dict(zip("xyz", v, strict=True))) for v in (linear, (0, 0, 0))]
    halves = SimpleNamespace(linear=vectors[0], angular=vectors[1])
    return SimpleNamespace(header=SimpleNamespace(frame_id=frame), twist=halves)


@pytest.fixture
def twisted():
    station = Station("twist")
    station.topics["input/twist"] = twist(0.03, -0.01, 0)
    for pressed in (False, True):
        station.topics["input/engaged"] = SimpleNamespace(data=pressed)
        station.run(0.1)
    return station


def test_a_twist_is_followed_as_it_is_for_as_long_as_it_lasts(twisted):
    assert twisted.run(4) == pytest.approx([0.12, -0.04, 0], abs=1e-6)
    twisted.topics["input/twist"] = twist(0, 0, 5)
    assert twisted.run(0.4)[2] == pytest.approx(0.1, abs=1e-6)


@pytest.mark.parametrize("topic", ["input/twist", "input/engaged"])
def test_after_a_silence_it_takes_a_new_press(twisted, topic):
    message = twisted.topics.pop(topic)
    assert twisted.seconds_to_stop() < 0.15
    twisted.run(0.2)
    twisted.topics[topic] = message
    assert not twisted.run(1).any()


def test_a_twist_in_another_frame_holds_the_arm(twisted):
    twisted.topics["input/twist"] = twist(0.03, 0, 0, frame="tool")
    assert twisted.seconds_to_stop() <= 2 * DT
    assert not twisted.run(1).any()


class LeRobot(Station):
    def __init__(self):
        super().__init__("lerobot", seat=90.0)
        self.follower = Follower(self.clock)
        self.topics["lerobot/command"] = self._command

    def _command(self):
        pose, grip = self.follower.step(self._look())
        return SimpleNamespace(position=[*np.hstack(pose)[0], grip])

    def ask(self, offset, seconds, gripper=1):
        action = np.array([*(START + offset), *DOWN, gripper])
        return self.run(seconds, lambda: self.follower.take_pose(action))


def test_an_action_is_reached_only_under_the_deadman_and_at_a_bounded_speed():
    station = LeRobot()
    station.keys()
    assert not station.ask([0.1, 0, 0], 1, gripper=0).any() and station.fingers == 1
    station.press()
    station.ask([0.1, 0, 0], 0.1)
    station.ask([0.1, 0, 0], 1, gripper=0)
    assert station.position == pytest.approx(START + np.array([0.1, 0, 0])) and station.fingers == 0
    assert np.linalg.norm(np.diff(station.path, axis=0), axis=1).max() <= 1.001 * 0.25 * DT


def test_a_far_action_is_not_followed_and_a_stick_that_falls_silent_stops():
    station = LeRobot()
    station.press()
    assert not station.ask([0.2, 0, 0], 1).any() and "stays" in station.follower.trouble
    station.follower.take_sticks(np.array([0, 1.0, 0, 1]))
    assert station.run(2) == pytest.approx([0, 0.02, 0], abs=0.001)
    with pytest.raises(UserError, match="NaN"):
        station.follower.take_pose(np.full(8, np.nan))
