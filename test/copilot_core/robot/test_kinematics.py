import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from copilot_core.geometry import Pose
from copilot_core.robot.arm import load_arm
from copilot_core.robot.kinematics import Chain, damped_inverse

ARMS = ["fr3", "xarm7"]
TOOL = 0.12
# Each joint's origin and roll from the last, as the arms' URDF and MJCF files state them.
ORIGINS = {
    "fr3": [
        (0, 0, 0.333, 0),
        (0, 0, 0, -90),
        (0, -0.316, 0, 90),
        (0.0825, 0, 0, 90),
        (-0.0825, 0.384, 0, -90),
        (0, 0, 0, 90),
        (0.088, 0, 0, 90),
    ],
    "xarm7": [
        (0, 0, 0.267, 0),
        (0, 0, 0, -90),
        (0, -0.293, 0, 90),
        (0.0525, 0, 0, 90),
        (0.0775, -0.3425, 0, 90),
        (0, 0, 0, 90),
        (0.076, 0.097, 0, -90),
    ],
}
FLANGES = {"fr3": 0.107, "xarm7": 0}


def fingertips(name, angles):
    position, rotation = np.zeros(3), Rotation.identity()
    for (*origin, roll), angle in zip(ORIGINS[name], angles, strict=True):
        position = position + rotation.apply(origin)
        rotation = rotation * Rotation.from_euler("XZ", [np.radians(roll), angle])
    return position + rotation.apply([0, 0, FLANGES[name] + TOOL]), rotation


def some_angles(chain, n=5):
    return np.random.default_rng(0).uniform(chain.low, chain.high, (n, 7))


@pytest.mark.parametrize("name", ARMS)
def test_forward_kinematics_and_jacobian_match_a_plain_calculation(name):
    chain = Chain(load_arm(name), TOOL)
    angles = some_angles(chain)
    for one, (position, axes, jacobian) in zip(
        angles, zip(*chain.forward(angles), strict=True), strict=True
    ):
        expected, rotation = fingertips(name, one)
        assert position == pytest.approx(expected, abs=1e-7)
        assert axes == pytest.approx(rotation.as_matrix(), abs=1e-7)
        for joint, nudge in enumerate(1e-6 * np.eye(7)):
            moved, turned = fingertips(name, one + nudge)
            change = np.hstack([moved - expected, (turned * rotation.inv()).as_rotvec()])
            assert jacobian[:, joint] == pytest.approx(change / 1e-6, abs=1e-5)


def test_the_error_is_the_rotation_vector_in_base_axes():
    chain = Chain(load_arm("fr3"), TOOL)
    tips = chain.forward(some_angles(chain, 3))
    turns = np.array([[0, 0, 0], [0.3, -0.2, 0.1], [0, 2.5, 1.0]])
    target = Rotation.from_rotvec(turns) * Rotation.from_matrix(tips.axes)
    error = tips.error(Pose(tips.position + 0.1, target.as_quat()))
    assert error == pytest.approx(np.hstack([np.full((3, 3), 0.1), turns]))


@pytest.mark.parametrize("name", ARMS)
def test_inverse_kinematics_reaches_the_work_area_and_admits_what_it_cannot(name):
    chain, rng = Chain(load_arm(name), TOOL), np.random.default_rng(1)
    positions = rng.uniform([0.35, -0.2, 0.02], [0.6, 0.2, 0.25], (40, 3))
    positions[-1] = 1.5, 0, 0.2
    down = Rotation.from_euler("xz", np.column_stack([[np.pi] * 40, rng.uniform(-1.4, 1.4, 40)]))
    angles, reached = chain.inverse(Pose(positions, down.as_quat()))
    assert reached.tolist() == [True] * 39 + [False]
    assert ((chain.low <= angles) & (angles <= chain.high)).all()
    for row in range(39):
        position, rotation = fingertips(name, angles[row])
        assert position == pytest.approx(positions[row], abs=2e-5)
        assert (rotation * down[row].inv()).magnitude() < 2e-5


def test_the_inverse_is_exact_when_regular_and_bounded_when_singular():
    chain = Chain(load_arm("xarm7"), TOOL)
    regular, singular = chain.forward(np.array([chain.posture, np.full(7, 1e-4)])).jacobian
    assert damped_inverse(regular[None])[0] == pytest.approx(np.linalg.pinv(regular))
    assert np.linalg.norm(np.linalg.pinv(singular), 2) > 1000
    assert np.linalg.norm(damped_inverse(singular[None])[0], 2) < 20
