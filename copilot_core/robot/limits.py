"""The safety limits on a target: workspace, speed and force."""

from copilot_core.arrays import Array, clamp, constant, dot, namespace, norm
from copilot_core.command import clamp_pose
from copilot_core.geometry import Pose
from copilot_core.robot import RobotProfile


def limit(
    wanted: Pose, previous: Pose, measured: Pose, wrench: Array, robot: RobotProfile, dt: float
) -> Pose:
    """Return the target to send in place of `wanted`.

    The speed limit comes last, so nothing can make the target jump: an arm that is outside the
    workspace, or too far from its target, is led back at that speed.

    Args:
        wanted: The target asked for.
        previous: The target sent `dt` seconds ago.
        measured: Where the fingertips are.
        wrench: (n, 6), what the surroundings do to the tool.
        robot: The limits, and the stiffness that turns a tracking error into a force.
        dt: Seconds since `previous`.
    """
    xp, limits = namespace(wrench), robot.limits
    low, high = constant(limits.workspace_low, wrench), constant(limits.workspace_high, wrench)
    inside = Pose(clamp(wanted.position, low, high), wanted.orientation)
    near = clamp_pose(inside, measured, *robot.max_tracking_error)

    # Past the force limit, drop only the part of the step that presses harder: retreat stays free.
    force = norm(wrench[:, :3])
    away = wrench[:, :3] / (force + 1e-12)
    along = dot(near.position - previous.position, away)
    eased = clamp(near.position - along * away, low, high)
    position = xp.where((force > limits.force) & (along < 0), eased, near.position)

    allowed = Pose(position, near.orientation)
    return clamp_pose(allowed, previous, limits.speed * dt, limits.angular_speed * dt)
