"""Batched poses and rotations. Quaternions are x, y, z, w; angles are radians."""

import math
from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array, constant, dot, namespace, norm


class Pose(NamedTuple):
    """Where n things are, in the robot's base frame."""

    position: Array  # (n, 3)
    orientation: Array  # (n, 4)


# Products are written as a few matmuls with tables, since the cost of a small array operation
# lies in the call, not in the arithmetic.
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)[None, :])
_PRODUCT = np.zeros((4, 4, 4))
_PRODUCT[:3, :3, :3] = _CROSS
_PRODUCT[:3, :3, 3] = -np.eye(3)
_PRODUCT[3, :, :] = _PRODUCT[:, 3, :] = np.eye(4)
_CONJUGATE = np.array([-1.0, -1.0, -1.0, 1.0])
_MATRIX = np.einsum("acm,mbr,b->abrc", _PRODUCT[:, :3], _PRODUCT[..., :3], _CONJUGATE)


def _pairs(table: Array) -> tuple[Array, Array, Array]:
    """Return matrices that line up the factors of every product, and then sum the products."""
    first, second = np.nonzero(table.reshape(*table.shape[:2], -1).any(axis=-1))
    eye = np.eye(len(table))
    return eye[:, first].copy(), eye[:, second].copy(), table[first, second].reshape(len(first), -1)


_CROSS_PAIRS, _PRODUCT_PAIRS, _MATRIX_PAIRS = map(_pairs, (_CROSS, _PRODUCT, _MATRIX))


def _bilinear(a: Array, b: Array, table: tuple[Array, Array, Array]) -> Array:
    first, second, sums = table
    products = (a @ constant(first, a)) * (b @ constant(second, b))
    return products @ constant(sums, products)


def cross(a: Array, b: Array) -> Array:
    """Return the cross product over the last axis."""
    return _bilinear(a, b, _CROSS_PAIRS)


def multiply(second: Array, first: Array) -> Array:
    """Return the rotation that does `first` and then `second`."""
    return _bilinear(second, first, _PRODUCT_PAIRS)


def inverse(rotation: Array) -> Array:
    """Return the rotation that undoes a unit quaternion."""
    return rotation * constant(_CONJUGATE, rotation)


def to_matrix(rotation: Array) -> Array:
    """Return (..., 3, 3) matrices whose columns are the rotated axes."""
    return _bilinear(rotation, rotation, _MATRIX_PAIRS).reshape(*rotation.shape[:-1], 3, 3)


def rotate(rotation: Array, vectors: Array) -> Array:
    """Return `vectors` turned by `rotation`."""
    return (to_matrix(rotation) @ vectors[..., None])[..., 0]


def from_rotvec(rotvec: Array) -> Array:
    """Return the quaternion of an axis scaled by its angle."""
    xp = namespace(rotvec)
    angle = norm(rotvec) + 1e-20
    return xp.concat([rotvec * (xp.sin(angle / 2) / angle), xp.cos(angle / 2)], axis=-1)


def to_rotvec(rotation: Array) -> Array:
    """Return the axis scaled by the angle, the short way round."""
    xp = namespace(rotation)
    rotation = xp.where(rotation[..., 3:] < 0, -rotation, rotation)
    sine = norm(rotation[..., :3]) + 1e-20
    return rotation[..., :3] * (2 * xp.atan2(sine, rotation[..., 3:]) / sine)


def turn(orientation: Array, rotvec: Array) -> Array:
    """Return `orientation` turned by a rotation vector about the base axes."""
    turned = multiply(from_rotvec(rotvec), orientation)
    return turned / norm(turned)


def turn_between(start: Array, end: Array) -> Array:
    """Return the rotation vector, about the base axes, that takes `start` to `end`."""
    return to_rotvec(multiply(end, inverse(start)))


def same_side(rotation: Array, reference: Array) -> Array:
    """Return `rotation` with the sign that lies nearer `reference`."""
    return namespace(rotation).where(dot(rotation, reference) < 0, -rotation, rotation)


def displace(pose: Pose, offset: Array) -> Pose:
    """Return `pose` moved by (n, 6) offsets: a translation and a turn about its own position."""
    return Pose(pose.position + offset[..., :3], turn(pose.orientation, offset[..., 3:]))


def displacement(start: Pose, end: Pose) -> Array:
    """Return the (n, 6) offsets that `displace` needs to take `start` to `end`."""
    parts = [end.position - start.position, turn_between(start.orientation, end.orientation)]
    return namespace(start.position).concat(parts, axis=-1)


def compose(frame: Pose, local: Pose) -> Pose:
    """Return, in the base frame, a pose that is given in `frame`."""
    position = frame.position + rotate(frame.orientation, local.position)
    return Pose(position, multiply(frame.orientation, local.orientation))


def relative(frame: Pose, pose: Pose) -> Pose:
    """Return `pose` as seen from `frame`."""
    back = inverse(frame.orientation)
    return Pose(rotate(back, pose.position - frame.position), multiply(back, pose.orientation))


def as_pose(rows: Array) -> Pose:
    """Return rows that begin with a position and a quaternion as poses."""
    return Pose(rows[..., :3], rows[..., 3:7])


def wrapped(angles: Array) -> Array:
    """Return angles less their whole turns, from -pi up to pi."""
    return (angles + math.pi) % math.tau - math.pi
