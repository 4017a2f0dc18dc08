"""What the bridge does for a real robot, and three reported bugs of the Franka's software."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from copilot_core.errors import UserError
from copilot_core.geometry import Pose, displacement
from copilot_core.robot.arm import load_arm
from copilot_core.robot.hardware import Frames, Wrench
from copilot_core.robot.kinematics import Chain, apply, damped_inverse
from copilot_nodes.robot_bridge.bridge import Mode
from copilot_nodes.robot_bridge.governor import Governor
from copilot_nodes.robots import RobotState
from copilot_nodes.robots.gripping import GripperGoals
from copilot_nodes.robots.tool import Tool

from support.clock import Clock
from support.rehearsal import commissioned
from support.spring_arm import GRASP_SECONDS, SpringArm

FRANKA = commissioned("franka")
CHAIN = Chain(load_arm("fr3"), FRANKA.tool_length)
X, Y, Z = np.eye(3)


@pytest.fixture
def arm():
    return SpringArm()


@pytest.fixture
def motion(arm):
    with arm.connect(FRANKA) as made:
        made.arm()
        made.press()
        yield made


def test_a_reflex_that_takes_the_controller_down_leaves_the_bridge_waiting(arm, motion):
    """frankarobotics/franka_ros2#190"""
    bridge = motion.bridge
    motion.move_target(0.01 * X)
    arm.reflex()
    arm.rest = arm.rest._replace(position=arm.rest.position + 0.1 * Z)  # guided clear by hand
    guided = arm.rest.position[0]
    motion.pause(5)
    assert bridge.mode == Mode.FAULT and "reflex" in bridge.reason
    assert arm.silent  # Nothing recovers until the operator asks.
    motion.recover()
    assert bridge.mode == Mode.HOLDING  # although the deadman is still down
    assert_allclose(motion.position, guided)
    motion.press()
    motion.move(0.01 * X)
    assert arm.fastest < 0.03


def test_a_wrench_of_zeros_is_no_reading_and_the_force_stays_bounded(arm, motion):
    """frankarobotics/libfranka#76"""
    arm.floor, arm.blind = motion.position[2], True
    motion.move_target(-0.12 * Z, 0.1)
    state = motion.bridge.state
    assert state.blind and not state.wrench.any()  # not the bias, turned into a force
    assert "no wrench" in motion.bridge.warning
    arm.blind = False
    assert arm.read().wrench[0, 2] == pytest.approx(FRANKA.limits.force)


def test_an_admittance_controller_without_a_wrench_is_a_fault(arm):
    with arm.connect(commissioned("franka_fzi")) as motion:
        motion.arm()
        arm.blind = True
        motion.step()
        assert motion.bridge.mode == Mode.FAULT and "rigid" in motion.bridge.reason


def test_gripper_goals_do_not_pile_up(arm, motion):
    """frankarobotics/franka_ros#238"""
    trembling = np.random.default_rng(0).uniform(0.46, 0.54, 50)
    for motion.gripper in [0.0] * 100 + [*trembling]:
        motion.step()
    assert arm.goals == [False]
    for motion.gripper in [1.0, 0.0, 1.0, 0.0, 1.0, 0.0]:  # all within one motion of the fingers
        motion.step()
    motion.pause(4 * GRASP_SECONDS)
    assert arm.goals == [False, True, False]


def test_a_request_that_waits_for_the_gripper_goes_with_the_deadman(arm, motion):
    for motion.gripper in (0.0, 1.0):
        motion.step()
    motion.release()
    motion.pause(3 * GRASP_SECONDS)
    assert arm.goals == [False]


def test_a_failed_gripper_goal_is_reported_and_not_repeated():
    tries = []

    def move(opened):
        tries.append(opened)
        yield "moving"
        raise UserError("it is jammed")

    goals = GripperGoals(move)
    for _ in range(10):
        goals.ask(0.0)
    assert (tries, goals.trouble) == ([False], "it is jammed")


def test_a_holding_arm_gives_way_at_the_force_limit(arm, motion):
    motion.release()
    rest = motion.position
    for newtons in range(0, 30, 3):
        arm.push = newtons * Y
        motion.step()
    assert_allclose(arm.rest.position[0], rest)
    arm.push = 35 * Y
    motion.step()
    tracking_error = np.linalg.norm(arm.rest.position[0] - motion.position)
    assert tracking_error == pytest.approx(FRANKA.max_tracking_error[0])


def test_a_stop_cancels_arming_and_recovery(arm):
    with arm.connect(FRANKA) as motion:
        bridge = motion.bridge
        assert bridge.arm()[0] and bridge.busy
        bridge.stop()
        motion.pause(1)
        assert not (bridge.armed or arm.controlled)
        bridge.recover()
        motion.arm()
        arm.reflex()
        motion.pause(1)
        assert bridge.recover()[0]
        bridge.stop()
        motion.pause(1)
        assert bridge.mode == Mode.FAULT and not arm.controlled


def test_arming_zeroes_drift_and_refuses_contact(arm):
    with arm.connect(FRANKA) as motion:
        arm.push = 12 * Z
        with pytest.raises(UserError, match=r"could not arm: the wrench reads .* N: free the tool"):
            motion.arm()
        assert not arm.controlled
        arm.push = 0 * Z
        motion.arm()
        assert_allclose(motion.bridge.state.wrench, 0, atol=1e-9)


def test_a_wrench_is_moved_to_the_fingertips_and_into_base_axes():
    end, mount = Rotation.random(2, random_state=1)
    tips, sensor, bias = np.array([0.01, 0.02, 0.15]), np.array([0, 0.01, 0.03]), np.arange(6.0)
    settings = Wrench(sign=-1, position=sensor, orientation=mount.as_quat(), bias=bias)
    frames = Frames(fingertips=tips)
    tool = Tool(FRANKA.model_copy(update={"wrench": settings, "frames": frames}), Clock())
    force, torque = np.array([3.0, -4, 5]), np.array([0.1, 0.2, -0.3])
    at_sensor = [force, torque + np.cross(end.apply(tips - sensor), force)]
    raw = bias - (end * mount).inv().apply(at_sensor).reshape(1, 6)
    pose = Pose(np.array([[0.4, 0.1, 0.3]]), end.as_quat()[None])
    state = tool.state(pose, raw, 1.0, 0.0)
    assert_allclose(state.wrench[0], [*force, *torque], atol=1e-12)
    assert_allclose(state.tool.position, pose.position + end.apply(tips))
    assert_allclose(displacement(tool.target(state.tool), pose), 0, atol=1e-12)
    at_end = [force, torque + np.cross(end.apply(tips), force)]
    assert_allclose(tool.felt(state.wrench), end.inv().apply(at_end).reshape(1, 6), atol=1e-12)


def state_at(angles, chain=CHAIN):
    tips = chain.forward(angles)
    pose = Pose(tips.position, Rotation.from_matrix(tips.axes).as_quat())
    return RobotState(pose, np.zeros((1, 6)), np.ones((1, 1)), 0.0, angles)


def test_a_robot_that_reports_its_flange_for_its_hand_is_not_armed():
    tool, angles = Tool(FRANKA, Clock()), CHAIN.posture[None]
    tool.end = state_at(angles).tool
    tool.require_frames(state_at(angles))
    tool.end = state_at(angles, Chain(load_arm("fr3"), 0.0)).tool
    with pytest.raises(UserError, match="103 mm from where its joints put it"):
        tool.require_frames(state_at(angles))


def driven(angles, direction, steps):
    """Return the joints, the speeds and the last cause of an FR3 that tracks exactly."""
    governor, speeds = Governor(FRANKA, Clock()), []
    for _ in range(steps):
        state = state_at(angles)
        wanted = state.tool._replace(position=state.tool.position + 0.02 * direction)
        step = displacement(state.tool, governor.allow(wanted, state.tool, state, 0.04))
        angles = angles + apply(damped_inverse(CHAIN.forward(angles).jacobian), step)
        speeds.append(np.linalg.norm(step[0, :3]) / 0.04)
    return angles, speeds, governor.slowed


@pytest.mark.parametrize(("direction", "cause"), [(X, "a singularity"), (-X, "limit of joint 4")])
def test_the_arm_slows_to_a_stop_near_trouble_and_can_always_leave(direction, cause):
    start = Pose(np.array([[0.5, 0.0, 0.2]]), np.array([[1.0, 0, 0, 0]]))
    angles, speeds, said = driven(CHAIN.inverse(start)[0], direction, 120)
    assert cause in said
    assert speeds[0] == pytest.approx(FRANKA.limits.speed) and speeds[-1] < 0.005
    assert np.abs(np.diff(speeds)).max() < 0.4 * FRANKA.limits.speed
    assert np.minimum(angles - CHAIN.low, CHAIN.high - angles).min() > 0.09
    assert np.linalg.svd(CHAIN.forward(angles).jacobian[0])[1][-1] > 0.03
    back = driven(angles, -direction, 25)[1]
    assert back[0] > 0.2 * FRANKA.limits.speed and back[-1] == pytest.approx(FRANKA.limits.speed)
