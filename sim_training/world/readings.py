"""What the scene's sensors say, by our conventions. Every back end's readings pass through here."""

from copilot_core.arrays import Array, clamp, constant, namespace
from copilot_core.geometry import Pose, to_matrix
from sim_training.world.scene import STROKE, WRENCH

TOOL, HELD = slice(0, 7), slice(7, 14)


def xyzw(quaternion: Array) -> Array:
    """Return quaternions of MuJoCo's order in ours."""
    return namespace(quaternion).concat([quaternion[..., 1:], quaternion[..., :1]], axis=-1)


def measured_pose(sensors: Array, what: slice) -> Pose:
    """Return the pose of the `TOOL` or the `HELD` part. Its position is a view."""
    numbers = sensors[..., what]
    return Pose(numbers[..., :3], xyzw(numbers[..., 3:]))


def measured_opening(sensors: Array) -> Array:
    """Return the gripper's opening, from 0 to 1."""
    return clamp(sensors[..., 20:] / STROKE, 0.0, 1.0)


def measured_wrench(sensors: Array, weight: Array) -> Array:
    """Return (n, 6) wrenches by our convention, from n rows of sensors and the tool's weight."""
    # MuJoCo's sensors give what the wrist does to the tool, in the tool's axes.
    pair = sensors[:, WRENCH].reshape(-1, 2, 3)
    wrench = -(pair @ to_matrix(xyzw(sensors[:, 3:7])).swapaxes(1, 2)).reshape(-1, 6)
    wrench[:, :3] -= constant(weight, wrench)
    return wrench


def traced_wrenches(trace: Array, weight: Array) -> Array:
    """Return the (n, steps, 6) wrenches at (n, steps) rows of sensors."""
    return measured_wrench(trace.reshape(-1, trace.shape[-1]), weight).reshape(*trace.shape[:2], 6)
