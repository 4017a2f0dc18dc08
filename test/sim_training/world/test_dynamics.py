"""A profile's identified dynamics, as every simulation must honour them."""

import json

import numpy as np
import pytest

from copilot_core.command import Command
from copilot_core.geometry import Pose, displacement
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.evaluation.conditions import Stress
from sim_training.rig import Conditions, Rig, Setup
from sim_training.world.realtime import RealTimeCell

from support.clock import Clock
from support.trials import detuned

TASK = load_task("peg")


def respond(robot, shift=(0, 0, 0), gripper=1.0, seconds=1.0):
    """Step the live robot's target. Return how it has moved, and its opening, at 150 Hz."""
    clock = Clock()
    world = RealTimeCell(TASK, robot, 0, clock)
    start, rows = world.cell.truth.tool, []
    world.set_target(start._replace(position=start.position + shift), gripper)
    for _ in range(round(150 * seconds)):
        clock.now += 1.0001 / 150
        world.advance()
        truth = world.cell.truth
        rows.append([*displacement(start, truth.tool)[0, :3], truth.gripper[0, 0]])
    return np.array(rows)


def test_neutral_dynamics_change_nothing():
    plain, neutral = (
        respond(r, (0.01, 0, 0), 0.3, 0.3) for r in (load_robot("gripper"), detuned())
    )
    np.testing.assert_allclose(neutral, plain, atol=1e-9)


def test_a_delay_shifts_the_motion_and_a_lag_the_fingers():
    prompt = respond(detuned(), (0.01, 0, 0), 0.0, 0.6)
    late = respond(detuned(delay=0.1, gripper_lag=0.2), (0.01, 0, 0), 0.0, 0.6)
    np.testing.assert_allclose(late[15:, 0], prompt[:-15, 0], atol=1e-5)
    np.testing.assert_allclose(late[30:, 3], prompt[:-30, 3], atol=1e-3)


@pytest.mark.parametrize("name", ["gripper", "fr3", "xarm7"])
def test_a_payload_sags_and_friction_stops_short(name):
    robot = detuned(name, stiffness=500, damping=170, payload=0.5, friction=1.5)
    robot = robot.model_copy(update={"friction_compensation": 1.0, "sensor": "ideal"})
    x, _, z, _ = respond(robot, (0.02, 0, 0), seconds=1.5)[-1]
    assert x == pytest.approx(0.02 - 1.5 / 500, abs=0.001)
    assert z == pytest.approx(-(0.5 * 9.81 - 1.5) / 500, abs=0.001)


def test_a_binary_hand_shuts_all_the_way_at_its_own_speed():
    opening = respond(detuned(binary_gripper=True, gripper_speed=0.05), gripper=0.4)[:, 3]
    assert opening[60] == pytest.approx(1 - 0.4 * 0.05 / 0.04, abs=0.03)
    assert opening[-1] < 0.02
    assert respond(detuned(), gripper=0.4)[-1, 3] == pytest.approx(0.4, abs=0.02)


class Still:
    def __init__(self, *_):
        self.command = None

    def reset(self, which, view):
        self.command = Command(Pose(*(part.copy() for part in view.tool)), np.ones((len(which), 1)))

    def act(self, view):
        return self.command


def test_training_draws_each_trial_around_the_identified_values():
    robot = detuned("fr3", stiffness=500, damping=60, payload=0.5, spread=0.2).floating()
    rig = Rig(Setup(TASK, robot, Conditions(gain_spread=0), threads=1), Still, 24, 0)
    for _ in range(10):
        rig.step()
    sag = (rig.command.pose.position - rig.cell.truth.tool.position)[:, 2] / (0.5 * 9.81 / 500)
    assert 0.79 < sag.min() < 0.9
    assert 1.1 < sag.max() < 1.21
    assert robot.compliance.stiffness == 500  # which is what the copilot's manifest gets


def test_a_stress_scales_the_identified_gains():
    robot = Stress(stiffness=4).applied_to(Setup(TASK, detuned(stiffness=500, damping=50))).robot
    assert (robot.measured.stiffness, robot.measured.damping) == (2000, 100)


def test_the_live_scene_can_be_given():
    parts = [0.45, 0.1, 0.029, 0, 0, 0, 1, 0.55, -0.1, 0, 0, 0, 0, 1]
    truth = RealTimeCell(TASK, load_robot("gripper"), 0, Clock(), json.dumps(parts)).cell.truth
    np.testing.assert_allclose(np.hstack([*truth.fixed, *truth.held])[0], parts, atol=1e-9)
