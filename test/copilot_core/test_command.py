import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from copilot_core.command import POLICY_RATE, Command, blend, clamp_pose, integrate_rate, ramp
from copilot_core.geometry import Pose, displace, displacement

DOWN = Pose(np.array([[0.5, 0.0, 0.2]]), np.array([[1.0, 0, 0, 0]]))
RESIDUAL = np.array([[0.002, -0.001, 0.003, 0.0, 0.05, 0.02]])


@pytest.mark.parametrize("gain", [0.0, 0.4, 1.0])
def test_blend_applies_a_share_of_the_residual_and_leaves_the_gripper(gain):
    blended = blend(Command(DOWN, np.array([[0.3]])), RESIDUAL, gain)
    turned = Rotation.from_rotvec(gain * RESIDUAL[:, 3:]) * Rotation.from_quat(DOWN.orientation)
    assert_allclose(blended.pose.position, DOWN.position + gain * RESIDUAL[:, :3])
    assert_allclose(blended.pose.orientation, turned.as_quat(), atol=1e-12)
    assert blended.gripper.tolist() == [[0.3]]


@pytest.mark.parametrize(("periods", "share"), [(-1, 0), (0, 0), (0.25, 0.25), (1, 1), (9, 1)])
def test_the_ramp_takes_one_policy_step_and_never_overshoots(periods, share):
    assert_allclose(ramp(RESIDUAL, 3 * RESIDUAL, periods / POLICY_RATE), (1 + 2 * share) * RESIDUAL)


def test_a_clamp_shortens_distance_and_angle_apart_and_keeps_their_directions():
    far = displace(DOWN, np.array([[0.3, 0.4, 0, 0, 0, 0.05]]))
    assert_allclose(
        displacement(DOWN, clamp_pose(far, DOWN, 0.05, 0.1)),
        [[0.03, 0.04, 0, 0, 0, 0.05]],
        atol=1e-12,
    )


def test_a_rate_command_does_not_wind_up_and_counts_the_residual_once():
    command, push = DOWN, np.array([[0, 0, -0.01, 0, 0, 0]])
    residual = np.array([[0, 0, 0.004, 0, 0, 0]])
    for _ in range(50):
        command = integrate_rate(command, push, DOWN, residual, (0.02, 0.1))
    assert_allclose(displace(command, residual).position - DOWN.position, [[0, 0, -0.02]])
