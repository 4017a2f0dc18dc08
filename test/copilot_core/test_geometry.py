import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from copilot_core import geometry
from copilot_core.geometry import Pose

RNG = np.random.default_rng(0)
A, B = (Rotation.from_quat(RNG.normal(size=(50, 4))) for _ in range(2))
U, V = RNG.normal(size=(2, 50, 3))


def assert_same_rotation(quaternions, expected):
    assert_allclose(np.linalg.norm(quaternions, axis=1), 1)
    assert (Rotation.from_quat(quaternions) * expected.inv()).magnitude().max() < 1e-9


def test_products_and_inverses_match_scipy():
    assert_same_rotation(geometry.multiply(A.as_quat(), B.as_quat()), A * B)
    assert_same_rotation(geometry.inverse(A.as_quat()), A.inv())
    assert_allclose(geometry.cross(U, V), np.cross(U, V), atol=1e-12)


def test_matrices_and_rotated_vectors_match_scipy():
    assert_allclose(geometry.to_matrix(A.as_quat()), A.as_matrix(), atol=1e-12)
    assert_allclose(geometry.rotate(A.as_quat(), U), A.apply(U), atol=1e-12)


@pytest.mark.parametrize("angle", [0.0, 1e-9, 0.3, np.pi - 1e-6])
@pytest.mark.parametrize("sign", [1, -1])
def test_rotation_vectors_match_scipy_for_either_sign_of_a_quaternion(angle, sign):
    rotvec = angle * U / np.linalg.norm(U, axis=1, keepdims=True)
    expected = Rotation.from_rotvec(rotvec)
    assert_same_rotation(geometry.from_rotvec(rotvec), expected)
    assert_allclose(geometry.to_rotvec(sign * expected.as_quat()), rotvec, atol=1e-12)


def test_a_displacement_is_about_the_base_axes_and_displace_undoes_it():
    start, end = Pose(U, A.as_quat()), Pose(V, B.as_quat())
    offset = geometry.displacement(start, end)
    assert_allclose(offset, np.hstack([V - U, (B * A.inv()).as_rotvec()]), atol=1e-9)
    reached = geometry.displace(start, offset)
    assert_allclose(reached.position, V)
    assert_same_rotation(reached.orientation, B)


def test_compose_matches_scipy_and_relative_undoes_it():
    frame = Pose(U, A.as_quat())
    composed = geometry.compose(frame, Pose(V, B.as_quat()))
    assert_allclose(composed.position, U + A.apply(V))
    assert_same_rotation(composed.orientation, A * B)
    back = geometry.relative(frame, composed)
    assert_allclose(back.position, V)
    assert_same_rotation(back.orientation, B)


def test_same_side_flips_only_the_far_sign():
    assert_allclose(geometry.same_side(-A.as_quat(), A.as_quat()), A.as_quat())
    assert_allclose(geometry.same_side(A.as_quat(), A.as_quat()), A.as_quat())


def test_torch_gives_what_numpy_gives():
    poses = Pose(U, A.as_quat()), Pose(V, B.as_quat())
    tensors = [Pose(*map(torch.from_numpy, pose)) for pose in poses]
    assert_allclose(geometry.displacement(*tensors).numpy(), geometry.displacement(*poses))
