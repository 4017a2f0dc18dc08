"""What holds for any pose, correction, target or stream."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as some
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from copilot_core.command import Command, blend
from copilot_core.geometry import Pose, compose, displace, displacement, relative
from copilot_core.robot import load_robot
from copilot_core.robot.limits import limit
from copilot_data.bags.resample import resample
from copilot_data.bags.streams import Stream

ROBOT = load_robot("fr3")
LOW, HIGH = np.array(ROBOT.limits.workspace_low), np.array(ROBOT.limits.workspace_high)
repeatably = settings(derandomize=True, deadline=None, database=None)


def rows(size, most):
    numbers = some.floats(-most, most, allow_subnormal=False)
    return some.tuples(*[numbers] * size).map(lambda row: np.array([row]))


turns = rows(4, 1).filter(lambda q: np.linalg.norm(q) > 0.01).map(lambda q: q / np.linalg.norm(q))
poses = some.builds(Pose, rows(3, 10), turns)
inside = some.builds(Pose, rows(3, 1).map(lambda p: LOW + (HIGH - LOW) * (p + 1) / 2), turns)
steps = some.floats(0, 0.1)


def apart(one, other):
    """Return metres and radians, by SciPy's arithmetic and not by ours."""
    first, second = (Rotation.from_quat(pose.orientation) for pose in (one, other))
    return np.linalg.norm(one.position - other.position), (first.inv() * second).magnitude()[0]


@repeatably
@given(poses, poses)
def test_a_displacement_is_the_shortest_way_there_and_frames_undo(start, end):
    offset = displacement(start, end)
    assert_allclose(apart(displace(start, offset), end), 0, atol=1e-7)
    assert_allclose(np.linalg.norm(offset.reshape(2, 3), axis=1), apart(start, end), atol=1e-7)
    assert_allclose(apart(compose(start, relative(start, end)), end), 0, atol=1e-7)


@repeatably
@given(poses, rows(6, 1), some.floats(0, 1), rows(1, 1))
def test_a_blend_moves_by_the_gains_share_and_never_the_gripper(pose, residual, gain, gripper):
    blended = blend(Command(pose, gripper), residual, gain)
    sizes = gain * np.linalg.norm(residual.reshape(2, 3), axis=1)
    assert_allclose(apart(blended.pose, pose), sizes, atol=1e-7)
    assert_allclose(np.linalg.norm(blended.pose.orientation), 1)
    assert blended.gripper == gripper


@repeatably
@given(poses, poses, poses, rows(6, 500), steps)
def test_nothing_makes_a_target_jump(wanted, previous, measured, wrench, dt):
    metres, radians = apart(limit(wanted, previous, measured, wrench, ROBOT, dt), previous)
    assert metres <= ROBOT.limits.speed * dt + 1e-9
    assert radians <= ROBOT.limits.angular_speed * dt + 1e-7


@repeatably
@given(poses, inside, rows(6, 500), some.floats(0, 10))
def test_a_target_stays_in_the_workspace_and_near_the_tool(wanted, tool, wrench, dt):
    target = limit(wanted, tool, tool, wrench, ROBOT, dt)
    assert np.all((target.position > LOW - 1e-9) & (target.position < HIGH + 1e-9))
    assert np.all(np.array(apart(target, tool)) <= np.array(ROBOT.max_tracking_error) + 1e-7)


@repeatably
@given(some.lists(some.tuples(some.integers(1, 10**9), poses), min_size=2, max_size=6), steps)
def test_resampling_keeps_the_samples_and_stays_between_them(messages, share):
    stamps = 1_700_000_000 * 10**9 + np.cumsum([gap for gap, _ in messages])
    recorded = [pose for _, pose in messages]
    stream = Stream("pose", stamps, np.vstack([np.hstack(pose) for pose in recorded]), 0)

    def at(time):
        return Pose(*np.split(resample(stream, np.array([time])), [3], axis=1))

    for time, pose in zip([0, *stamps, 2**62], [recorded[0], *recorded, recorded[-1]], strict=True):
        assert_allclose(apart(at(time), pose), 0, atol=1e-7)
    between = at(stamps[0] + int(10 * share * (stamps[1] - stamps[0])))
    ways = np.add(apart(recorded[0], between), apart(between, recorded[1]))
    assert_allclose(ways, apart(*recorded[:2]), atol=1e-6)
