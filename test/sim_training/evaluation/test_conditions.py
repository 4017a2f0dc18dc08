import numpy as np
import pytest

from copilot_core.command import POLICY_RATE, Command
from copilot_core.geometry import Pose
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.evaluation.conditions import Stress
from sim_training.evaluation.trials import Trials, summarise
from sim_training.rig import Conditions, Rig, Setup
from sim_training.world.judge import Outcome

SETUP = Setup(
    load_task("peg"),
    load_robot("gripper"),
    Conditions(gain_spread=0, delay=(0.02, 0.02)),
    threads=1,
)
SPEED = 0.05


class Rising:
    def __init__(self, task, n, rng, speed=SPEED):
        self.step = [0, 0, speed / POLICY_RATE]

    def reset(self, which, view):
        self.pose = view.tool

    def act(self, view):
        self.pose = Pose(self.pose.position + self.step, self.pose.orientation)
        return Command(self.pose, np.ones_like(view.gripper))


def lag(setup, load=0.0):
    """Return how far the tool trails a command that rises at an even pace."""
    rig = Rig(setup, Rising, 1, 0)
    rig.cell.physics.batch.body("tool").xfrc_applied[:, 2] = -load
    for _ in range(2 * POLICY_RATE):
        rig.step()
    return (rig.command.pose.position - rig.cell.truth.tool.position)[0, 2]


def test_added_latency_delays_the_robot_by_that_much():
    later = lag(Stress(latency_ms=200).applied_to(SETUP)) - lag(SETUP)
    assert later / SPEED == pytest.approx(0.2, abs=1e-3)


@pytest.mark.parametrize("robot", ["gripper", "xarm7"])
def test_the_stiffness_factor_reaches_the_robot(robot):
    setup = Stress(stiffness=2).applied_to(Setup(SETUP.task, load_robot(robot), SETUP.conditions))
    assert lag(setup, load=10) - lag(setup) == pytest.approx(10 / 2000, rel=0.02)


def test_friction_and_perception_reach_the_scene():
    plain = Rig(SETUP, Rising, 200, 0).cell
    cell = Rig(Stress(friction=3, perception_mm=10).applied_to(SETUP), Rising, 200, 0).cell
    assert np.std(cell.sensed.fixed.position - cell.truth.fixed.position) == pytest.approx(
        0.01, 0.1
    )
    assert np.array_equal(cell.truth.fixed.position, plain.truth.fixed.position)
    peg = cell.physics.model.body("held").geomadr[0]
    friction = cell.physics.batch.get_model(0).geom_friction[peg, 0]
    assert friction == pytest.approx(3 * SETUP.task.parts.friction)


def test_the_standard_set_lies_over_the_given_conditions_without_repeats():
    assert len(Stress().with_standard_set()) == 16
    names = [str(stress) for stress in Stress(latency_ms=100).with_standard_set()]
    assert names[:3] == ["latency +100 ms", "latency +200 ms", "latency +100 ms, stiffness x0.5"]
    assert len(names) == 15


def test_a_summary_counts_every_cause_and_times_only_successes():
    outcomes = np.array([outcome for outcome in Outcome if outcome != Outcome.RUNNING])
    seconds = np.where(outcomes == Outcome.SUCCESS, 4.0, 20.0)
    summary = summarise(Trials(outcomes, seconds, np.ones(len(outcomes))))
    assert sum(summary["failures"].values()) == len(outcomes) - 1
    assert summary["failures"]["cross_thread"] == 1
    assert summary["seconds"] == 4
