"""One contract, which the simulator and every driver and profile must keep.

The bridge's own node runs in this process. The robot is the simulator, the rehearsal arm over
DDS, or franky-sim under the real franky client.
"""

from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from numpy.testing import assert_allclose

from copilot_core.errors import UserError
from copilot_core.robot import load_robot
from copilot_nodes.robot_bridge.bridge import Mode
from copilot_nodes.robots.needs import vendor_packages
from copilot_nodes.session import Session
from copilot_nodes.tools.commissioning.live import live_motion

from support.fci import ADDRESS, fci
from support.rehearsal import Environment, profile, rehearsal, rerun

X, Y, Z = np.eye(3)
BRISK, FORCE = 0.15, 15
IN_CI, SLOW = ("sim", "rehearsal", "franka", "xarm7_ros2"), ("franka_fzi", "franky", "ur5e")


class InSimulator:
    def __init__(self, motion):
        self._robot = motion.bridge._robot

    def push(self, force):
        self._robot.push(np.array([[*force, 0, 0, 0]]))


@contextmanager
def connected(name, folder):
    """Yield a `ScriptedMotion`, and whatever can push the robot."""
    limits = {"force": FORCE, "workspace_low": [0.2, -0.35, -0.2]}  # so that it can press the table
    franka = {"address": ADDRESS, "realtime": False, "collision_force": 150, "payload": 0.01}
    path = profile(folder, name, limits=limits, franka=franka)
    robot, world = load_robot(path), None
    with ExitStack() as stack:
        if robot.driver == "franky":
            world = stack.enter_context(fci())
        elif robot.real:
            stack.enter_context(rehearsal(path))
            world = stack.enter_context(Environment(path))
        motion = stack.enter_context(live_motion(robot, Session()))
        yield motion, world or InSimulator(motion)


def force_on(motion):
    return motion.bridge.state.wrench[0, :3]


def offset_of(motion):
    """Return what the sensor reads in free air here. A joint-torque estimate's offset wanders."""
    readings = []
    motion.pause(0.5)
    motion.until(lambda: readings.append(force_on(motion)), 0.3)
    offset = np.mean(readings, axis=0)
    assert np.linalg.norm(offset) < motion.profile.wrench.tare
    return offset


def feels(motion, force, within=1.5):
    return motion.until(lambda: np.linalg.norm(force_on(motion) - force) < within)


def moves_only_when_armed_and_from_where_it_is(motion, world):
    start = motion.position
    if motion.profile.real:
        motion.release()
        motion.command = motion.bridge.state.tool._replace(position=(start + 0.015 * Z)[None])
        motion.pause(0.3)
        assert motion.bridge.mode == Mode.HOLDING
        motion.release()
    assert motion.arm() < 0.002
    assert_allclose(motion.position, start, atol=0.002)
    if motion.profile.ros2 and motion.profile.ros2.setup:
        assert motion.until(lambda: world.told == {"threshold": "150", "payload": "0.01"})


def follows_and_then_holds(motion, world):
    motion.press()
    motion.move(-0.08 * X + 0.01 * Y, BRISK)
    motion.release()
    assert motion.bridge.mode == Mode.HOLDING
    assert_allclose(motion.bridge.target.position[0], motion.position, atol=0.008)


def yields_to_a_push_and_reports_it_in_base_axes(motion, world):
    offset = offset_of(motion)
    rest, push = motion.bridge.target.position[0], np.array([6.0, -4.0, 8.0])
    world.push(push)
    assert feels(motion, push + offset)
    assert motion.until(lambda: (motion.position - rest) @ push > 0.5 * push @ push / 1000)
    if motion.profile.ros2 and motion.profile.ros2.wrench_feed:  # in the down-pointing tool's axes
        fed = (push + offset) * [1, -1, -1]
        assert motion.until(lambda: np.allclose(world.fed or 0, fed, atol=2))
    world.push(0 * push)
    assert feels(motion, offset)


def presses_no_harder_than_the_limit_and_lets_up(motion, world):
    bridge = motion.bridge
    motion.press()
    motion.move_target((-motion.position[2] - 0.1) * Z, BRISK)
    assert motion.until(lambda: abs(force_on(motion)[2] - FORCE) < 0.2 * FORCE)
    tracking_error = motion.position[2] - bridge.target.position[0, 2]
    assert tracking_error < 1.2 * motion.profile.max_tracking_error[0]
    motion.release()
    assert feels(motion, 0 * Z, within=4)
    motion.press()
    motion.move(0.04 * Z, BRISK)
    motion.release()


def works_the_gripper_with_one_goal_for_each_change(motion, world):
    if motion.profile.real and motion.profile.gripper.kind == "none":
        return
    motion.press()
    for opening in (0.0, 1.0):
        motion.gripper = opening
        assert motion.until(lambda to=opening: abs(motion.bridge.state.gripper[0, 0] - to) < 0.1)
    motion.release()
    if isinstance(world, Environment):
        assert motion.until(lambda: world.status("hand").get("goals") == "2")
        assert world.status("hand")["overlaps"] == "0"
    assert not motion.bridge.state.warning


def knows_a_zero_wrench_for_no_reading(motion, world):
    bridge = motion.bridge
    if motion.profile.real:
        world.blind()
        assert motion.until(lambda: bridge.state.blind)
        assert "no wrench" in bridge.warning
        assert (bridge.mode == Mode.FAULT) == (motion.profile.controller == "admittance")
        world.blind()
        assert motion.until(lambda: not bridge.state.blind)
        if bridge.mode == Mode.FAULT:
            motion.recover()


def waits_after_a_reflex_and_resumes_without_a_jump(motion, world):
    bridge = motion.bridge
    if not motion.profile.real:
        return
    motion.press()
    world.reflex()
    assert motion.until(lambda: bridge.mode == Mode.FAULT)
    stopped = motion.position
    if isinstance(world, Environment):  # Somebody guides the arm clear.
        world.push(10 * Z)
        assert motion.until(lambda: world.height > stopped[2] + 0.03)
        world.push(0 * Z)
        assert motion.until(world.is_at_rest)
    motion.pause(0.2)
    assert bridge.mode == Mode.FAULT
    assert motion.recover() < 0.003
    assert bridge.mode == Mode.HOLDING  # although the deadman has been down all along
    if isinstance(world, Environment):
        assert motion.position[2] > stopped[2] + 0.025
    motion.press()
    motion.move(0.02 * X, BRISK)


def stops_with_its_controller_and_believes_no_empty_switch(motion, world):
    bridge, names = motion.bridge, motion.profile.ros2
    if not (names and names.manager):
        return
    assert bridge.mode == Mode.FOLLOWING
    world.call("sim/claim")
    assert motion.until(lambda: bridge.mode == Mode.FAULT)
    assert "has been deactivated" in bridge.reason
    with pytest.raises(UserError, match=f"could not recover: {names.controller} is still inactive"):
        motion.recover()
    world.call("sim/claim")
    assert motion.recover() < 0.003
    motion.press()
    motion.move(0.01 * Y, BRISK)


CONTRACT = (
    moves_only_when_armed_and_from_where_it_is,
    follows_and_then_holds,
    yields_to_a_push_and_reports_it_in_base_axes,
    presses_no_harder_than_the_limit_and_lets_up,
    works_the_gripper_with_one_goal_for_each_change,
    knows_a_zero_wrench_for_no_reading,
    waits_after_a_reflex_and_resumes_without_a_jump,
    stops_with_its_controller_and_believes_no_empty_switch,
)


@pytest.mark.slow
def test_franky_connects_again_after_the_robot_has_gone(request, tmp_path):
    pytest.importorskip("franky_sim")
    if rerun(request, private_network=True):
        return
    with connected("franky", tmp_path) as (motion, world):
        motion.arm()
        motion.press()
        world.process.kill()
        assert motion.until(lambda: motion.bridge.mode == Mode.FAULT)
        assert motion.until(lambda: "lost the robot" in motion.bridge._robot.read().fault)
        with pytest.raises(UserError, match="could not recover: cannot reach the robot"):
            motion.recover()
        with fci():
            assert motion.recover() < 0.003
            motion.press()
            motion.move(0.01 * Z, BRISK)


@pytest.mark.parametrize(
    "name", [*IN_CI, *(pytest.param(name, marks=pytest.mark.slow) for name in SLOW)]
)
def test_the_contract(name, request, tmp_path):
    needs = vendor_packages(load_robot(name))
    if "franky" in needs:
        pytest.importorskip("franky_sim")
        if rerun(request, private_network=True):
            return
    elif needs and rerun(request, interfaces=True):
        return
    with connected(name, tmp_path) as (motion, world):
        for clause in CONTRACT:
            clause(motion, world)
