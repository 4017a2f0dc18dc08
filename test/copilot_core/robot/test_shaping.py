import numpy as np
import pytest

from copilot_core.robot import load_robot
from copilot_core.robot.shaping import Path, feed_forward, shape

GAINS = feed_forward(load_robot("fr3"))


def follow(goals, dt):
    path, rows = Path(np.eye(7)[3:4], np.zeros((1, 7))), []
    for goal in goals:
        path, sent = shape(path, np.array([[goal, 0, 0, 1, 0, 0, 0]]), GAINS, dt)
        rows.append([path.pose[0, 0], sent[0, 0]])
    return np.array(rows).T


@pytest.mark.parametrize("dt", [0.001, 0.01, 0.05])
def test_the_path_never_passes_its_goal_and_the_target_stays_near_it(dt):
    path, sent = follow([0.1] * round(1 / dt), dt)
    assert (np.diff(path) >= 0).all()
    assert path.max() <= 0.1 + 1e-12
    assert abs(sent - path).max() <= 0.03 + 1e-12
    assert sent[-1] == pytest.approx(0.1, abs=1e-6)


def test_at_a_steady_speed_the_target_makes_up_for_the_damping():
    path, sent = follow(0.05 * np.arange(1, 101) / 100, 0.01)
    assert 0.05 - path[-1] == pytest.approx(0.05 * 0.063, rel=0.01)
    assert sent[-1] - path[-1] == pytest.approx(0.05 * 170 / 1000, rel=0.01)


def test_a_profile_without_shaping_has_no_feed_forward():
    assert feed_forward(load_robot("gripper")) is None
