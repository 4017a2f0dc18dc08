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
from copilot_nodes.commissioning.live import live_cockpit
from copilot_nodes.control.bridge import Mode
from copilot_nodes.robots.needs import vendor_packages
from copilot_nodes.session import Session

from support.fci import ADDRESS, fci
from support.rehearsal import Stagehand, profile, rehearsal, rerun

X, Y, Z = np.eye(3)
BRISK, FORCE = 0.15, 15
IN_CI, SLOW = ("sim", "rehearsal", "franka", "xarm7_ros2"), ("franka_fzi", "franky", "ur5e")


class InSimulator:
    def __init__(self, cockpit):
        self._robot = cockpit.bridge._robot

    def push(self, force):
        self._robot.push(np.array([[*force, 0, 0, 0]]))


@contextmanager
def connected(name, folder):
    """Yield a cockpit, and whatever can push the robot."""
    limits = {"force": FORCE, "workspace_low": [0.2, -0.35, -0.2]}  # so that it can press the table
    franka = {"address": ADDRESS, "realtime": False, "collision_force": 150, "payload": 0.01}
    path = profile(folder, name, limits=limits, franka=franka)
    robot, world = load_robot(path), None
    with ExitStack() as stack:
        if robot.driver == "franky":
            world = stack.enter_context(fci())
        elif robot.real:
            stack.enter_context(rehearsal(path))
            world = stack.enter_context(Stagehand(path))
        cockpit = stack.enter_context(live_cockpit(robot, Session()))
        yield cockpit, world or InSimulator(cockpit)


def force_on(cockpit):
    return cockpit.bridge.state.wrench[0, :3]


def offset_of(cockpit):
    """Return what the sensor reads in free air here. A joint-torque estimate's offset wanders."""
    readings = []
    cockpit.pause(0.5)
    cockpit.until(lambda: readings.append(force_on(cockpit)), 0.3)
    offset = np.mean(readings, axis=0)
    assert np.linalg.norm(offset) < cockpit.profile.wrench.tare
    return offset


def feels(cockpit, force, within=1.5):
    return cockpit.until(lambda: np.linalg.norm(force_on(cockpit) - force) < within)


def moves_only_when_armed_and_from_where_it_is(cockpit, world):
    start = cockpit.position
    if cockpit.profile.real:
        cockpit.release()
        cockpit.command = cockpit.bridge.state.tool._replace(position=(start + 0.015 * Z)[None])
        cockpit.pause(0.3)
        assert cockpit.bridge.mode == Mode.HOLDING
        cockpit.release()
    assert cockpit.arm() < 0.002
    assert_allclose(cockpit.position, start, atol=0.002)
    if cockpit.profile.ros2 and cockpit.profile.ros2.setup:
        assert cockpit.until(lambda: world.told == {"threshold": "150", "payload": "0.01"})


def follows_and_then_holds(cockpit, world):
    cockpit.press()
    cockpit.move(-0.08 * X + 0.01 * Y, BRISK)
    cockpit.release()
    assert cockpit.bridge.mode == Mode.HOLDING
    assert_allclose(cockpit.bridge.target.position[0], cockpit.position, atol=0.008)


def yields_to_a_push_and_reports_it_in_base_axes(cockpit, world):
    offset = offset_of(cockpit)
    rest, push = cockpit.bridge.target.position[0], np.array([6.0, -4.0, 8.0])
    world.push(push)
    assert feels(cockpit, push + offset)
    assert cockpit.until(lambda: (cockpit.position - rest) @ push > 0.5 * push @ push / 1000)
    if (
        cockpit.profile.ros2 and cockpit.profile.ros2.wrench_feed
    ):  # in the down-pointing tool's axes
        fed = (push + offset) * [1, -1, -1]
        assert cockpit.until(lambda: np.allclose(world.fed or 0, fed, atol=2))
    world.push(0 * push)
    assert feels(cockpit, offset)


def presses_no_harder_than_the_limit_and_lets_up(cockpit, world):
    bridge = cockpit.bridge
    cockpit.press()
    cockpit.lead((-cockpit.position[2] - 0.1) * Z, BRISK)
    assert cockpit.until(lambda: abs(force_on(cockpit)[2] - FORCE) < 0.2 * FORCE)
    lead = cockpit.position[2] - bridge.target.position[0, 2]
    assert lead < 1.2 * cockpit.profile.lead[0]
    cockpit.release()
    assert feels(cockpit, 0 * Z, within=4)
    cockpit.press()
    cockpit.move(0.04 * Z, BRISK)
    cockpit.release()


def works_the_gripper_with_one_goal_for_each_change(cockpit, world):
    if cockpit.profile.real and cockpit.profile.gripper.kind == "none":
        return
    cockpit.press()
    for opening in (0.0, 1.0):
        cockpit.gripper = opening
        assert cockpit.until(lambda to=opening: abs(cockpit.bridge.state.gripper[0, 0] - to) < 0.1)
    cockpit.release()
    if isinstance(world, Stagehand):
        assert cockpit.until(lambda: world.status("hand").get("goals") == "2")
        assert world.status("hand")["overlaps"] == "0"
    assert not cockpit.bridge.state.warning


def knows_a_zero_wrench_for_no_reading(cockpit, world):
    bridge = cockpit.bridge
    if cockpit.profile.real:
        world.blind()
        assert cockpit.until(lambda: bridge.state.blind)
        assert "no wrench" in bridge.warning
        assert (bridge.mode == Mode.FAULT) == (cockpit.profile.controller == "admittance")
        world.blind()
        assert cockpit.until(lambda: not bridge.state.blind)
        if bridge.mode == Mode.FAULT:
            cockpit.recover()


def waits_after_a_reflex_and_resumes_without_a_jump(cockpit, world):
    bridge = cockpit.bridge
    if not cockpit.profile.real:
        return
    cockpit.press()
    world.reflex()
    assert cockpit.until(lambda: bridge.mode == Mode.FAULT)
    stopped = cockpit.position
    if isinstance(world, Stagehand):  # Somebody guides the arm clear.
        world.push(10 * Z)
        assert cockpit.until(lambda: world.height > stopped[2] + 0.03)
        world.push(0 * Z)
        assert cockpit.until(world.is_at_rest)
    cockpit.pause(0.2)
    assert bridge.mode == Mode.FAULT
    assert cockpit.recover() < 0.003
    assert bridge.mode == Mode.HOLDING  # although the deadman has been down all along
    if isinstance(world, Stagehand):
        assert cockpit.position[2] > stopped[2] + 0.025
    cockpit.press()
    cockpit.move(0.02 * X, BRISK)


def stops_with_its_controller_and_believes_no_empty_switch(cockpit, world):
    bridge, names = cockpit.bridge, cockpit.profile.ros2
    if not (names and names.manager):
        return
    assert bridge.mode == Mode.FOLLOWING
    world.call("sim/claim")
    assert cockpit.until(lambda: bridge.mode == Mode.FAULT)
    assert "has been deactivated" in bridge.reason
    with pytest.raises(UserError, match=f"could not recover: {names.controller} is still inactive"):
        cockpit.recover()
    world.call("sim/claim")
    assert cockpit.recover() < 0.003
    cockpit.press()
    cockpit.move(0.01 * Y, BRISK)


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
    with connected("franky", tmp_path) as (cockpit, world):
        cockpit.arm()
        cockpit.press()
        world.process.kill()
        assert cockpit.until(lambda: cockpit.bridge.mode == Mode.FAULT)
        assert cockpit.until(lambda: "lost the robot" in cockpit.bridge._robot.read().fault)
        with pytest.raises(UserError, match="could not recover: cannot reach the robot"):
            cockpit.recover()
        with fci():
            assert cockpit.recover() < 0.003
            cockpit.press()
            cockpit.move(0.01 * Z, BRISK)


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
    with connected(name, tmp_path) as (cockpit, world):
        for clause in CONTRACT:
            clause(cockpit, world)
