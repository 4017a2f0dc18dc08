import subprocess
import sys

import numpy as np
from numpy.testing import assert_allclose

from copilot_core.geometry import Pose, displace, displacement, from_rotvec
from copilot_core.robot import load_robot
from copilot_core.robot.limits import limit

ROBOT = load_robot("gripper")
LIMITS = ROBOT.limits
HERE = Pose(np.array([[0.5, 0.0, 0.2]]), np.array([[1.0, 0, 0, 0]]))
FREE = np.zeros((1, 6))
OVER = np.array([[0, 0, 1.1 * LIMITS.force, 0, 0, 0]])


def step(offset, wrench=FREE, dt=0.01, start=HERE):
    wanted = displace(start, np.array([offset], float))
    return displacement(start, limit(wanted, start, start, wrench, ROBOT, dt))[0]


def test_a_modest_step_passes_unchanged():
    offset = [0.001, -0.001, 0.0005, 0.002, 0, 0.001]
    assert_allclose(step(offset), offset, atol=1e-12)


def test_a_long_step_is_cut_to_the_speed_limits():
    most = [0.01 * LIMITS.speed, 0, 0, 0, 0.01 * LIMITS.angular_speed, 0]
    assert_allclose(step([0.2, 0, 0, 0, 1, 0]), most, atol=1e-12)


def test_the_target_leads_by_no_more_than_the_force_and_torque_limits_allow():
    tracking_error = step([0, 0, -0.15, 1.5, 0, 0], dt=10)
    assert_allclose(-tracking_error[2] * ROBOT.compliance.stiffness, LIMITS.force)
    assert_allclose(tracking_error[3] * ROBOT.compliance.angular_stiffness, LIMITS.torque)


def test_past_the_force_limit_only_pressing_harder_is_refused():
    assert_allclose(step([0.001, 0, -0.002, 0, 0, 0], OVER)[:3], [0.001, 0, 0], atol=1e-12)
    assert_allclose(step([0, 0, 0.002, 0, 0, 0], OVER)[:3], [0, 0, 0.002], atol=1e-12)
    assert_allclose(step([0, 0, -0.002, 0, 0, 0], OVER * 0.8)[:3], [0, 0, -0.002], atol=1e-12)


def test_an_arm_outside_the_workspace_is_led_back_without_a_jump():
    outside = HERE._replace(position=np.array([[LIMITS.workspace_high[0] + 0.1, 0, 0.2]]))
    assert_allclose(step([0] * 6, start=outside)[:3], [-0.01 * LIMITS.speed, 0, 0], atol=1e-12)


def test_wild_commands_never_leave_the_workspace_nor_exceed_the_speed():
    rng, n, dt = np.random.default_rng(0), 200, 0.05
    target = Pose(*(np.repeat(part, n, axis=0) for part in HERE))
    drift = rng.normal(size=(n, 3))
    for _ in range(100):
        wanted = Pose(drift + rng.normal(0, 0.3, (n, 3)), from_rotvec(rng.normal(size=(n, 3))))
        before, target = target, limit(wanted, target, target, rng.normal(0, 40, (n, 6)), ROBOT, dt)
        moved = np.linalg.norm(displacement(before, target).reshape(n, 2, 3), axis=2)
        assert (moved <= np.array([LIMITS.speed, LIMITS.angular_speed]) * dt + 1e-9).all()
        assert (target.position >= np.array(LIMITS.workspace_low) - 1e-9).all()
        assert (target.position <= np.array(LIMITS.workspace_high) + 1e-9).all()
    assert np.isclose(target.position, LIMITS.workspace_high, atol=0.005).any()


def test_the_first_step_imports_nothing():
    """An import outlasts the watchdogs, so a robot would fault as it is armed."""
    program = """
import sys
import numpy as np
from copilot_core.geometry import Pose
from copilot_core.robot.limits import limit
from copilot_core.robot import load_robot
robot, pose = load_robot("fr3"), Pose(np.zeros((1, 3)), np.array([[1.0, 0, 0, 0]]))
before = set(sys.modules)
limit(pose, pose, pose, np.zeros((1, 6)), robot, 0.01)
print(sorted(set(sys.modules) - before))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
