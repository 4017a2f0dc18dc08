from functools import partial

import numpy as np
import pytest

from copilot_core.command import Command
from copilot_core.geometry import Pose
from copilot_core.pilot import View
from surrogate.impaired import Laggy, Noisy
from surrogate.mixed_pilots import MixedPilots

N = 300
HERE = Pose(np.arange(N)[:, None] * [0.0, 1, 0], np.tile([0.0, 0, 0, 1], (N, 1)))
VIEW = View(HERE, np.ones((N, 1)), np.zeros((N, 6)), HERE, HERE, np.zeros((N, 6)), (1, 1))


class Walker:
    def __init__(self, stride, task, n, rng):
        self.stride, self.steps = stride, 0

    def reset(self, which, view):
        pass

    def act(self, view):
        self.steps += 1
        position = view.tool.position + np.array([self.stride * self.steps, 0, 0])
        return Command(Pose(position, view.tool.orientation), view.gripper)


def commands(factory, steps):
    pilot = factory(None, N, np.random.default_rng(0))
    pilot.reset(np.ones(N, bool), VIEW)
    return [pilot.act(VIEW) for _ in range(steps)]


def test_a_laggy_pilot_repeats_four_commands_in_five():
    x = np.array([c.pose.position[:, 0] for c in commands(partial(Laggy, partial(Walker, 1)), 30)])
    assert (x[0] == 1).all()
    assert np.mean(np.diff(x, axis=0) == 0) == pytest.approx(0.8, abs=0.02)


def test_a_noisy_pilot_keeps_to_the_published_amplitude_and_spares_the_gripper():
    last = commands(partial(Noisy, partial(Walker, 0)), 30)[-1]
    off = np.abs(last.pose.position - HERE.position)
    assert off.max() < 0.018 and off.mean() == pytest.approx(0.018 / 4, rel=0.1)
    assert (last.gripper == 1).all()


def test_each_member_of_a_crowd_sees_and_drives_its_own_robots():
    (command,) = commands(
        partial(MixedPilots, [partial(Walker, stride) for stride in (1, 2, 3)]), 1
    )
    assert command.pose.position[:, 0].tolist() == [1, 2, 3] * (N // 3)
    assert command.pose.position[:, 1].tolist() == list(range(N))
