import numpy as np
import pytest

from sim_training.world.judge import Outcome

from support.workbench import Workbench


def test_the_peg_goes_in_within_the_chamfer_and_is_blocked_outside_it():
    bench = Workbench("peg", np.zeros(4))
    bench.move(0.4, x=np.array([0, 0.7, 1.6, 4]) / 1000).move(2, z=-0.026)
    assert list(bench.outcome) == [Outcome.SUCCESS] * 2 + [Outcome.RUNNING] * 2
    assert (bench.height[2:] > -0.001).all()


def test_the_hole_has_the_true_clearance():
    bench = Workbench("peg", np.zeros(2)).move(1.5, z=-0.02)
    bench.move(0.5, x=np.array([0.001, -0.001])).move(0.3)
    assert np.ptp(bench.part.position[:, 0]) == pytest.approx(0.000114, abs=0.00004)


def test_the_wrench_is_what_the_block_does_to_the_tool():
    bench = Workbench("peg").move(0.4, x=0.008).move(1, z=-0.01).move(0.5)
    assert bench.cell.truth.wrench[0, 2] == pytest.approx(10, abs=0.7)  # 10 mm at 1000 N/m


def test_pressing_past_the_limit_fails_the_trial():
    bench = Workbench("peg", np.zeros(2)).move(0.4, x=0.008)
    bench.move(2, z=np.array([-0.035, -0.045])).move(0.4)
    assert list(bench.outcome) == [Outcome.RUNNING, Outcome.FORCE]


@pytest.mark.parametrize("task", ["peg", "gear", "nut"])
def test_a_part_that_is_let_go_drops(task):
    bench = Workbench(task).move(0.8, y=-0.12, z=0.08)
    assert bench.outcome[0] == Outcome.RUNNING
    assert bench.move(0.2, grip=1).move(0.8).outcome[0] == Outcome.DROP


def test_friction_is_all_that_holds_the_part_and_perception_hides_its_slip():
    bench = Workbench("peg").move(0.4, x=0.008)

    def grasp(state):
        return state.tool.position[0, 2] - state.held.position[0, 2]

    true, sensed = grasp(bench.cell.truth), grasp(bench.cell.sensed)
    assert grasp(bench.move(1, z=-0.03).cell.truth) == pytest.approx(true, abs=0.0003)
    bench.move(1, z=-0.088).move(0.5)  # Two fingers at 40 N hold 80 N.
    assert grasp(bench.cell.truth) < true - 0.003
    assert grasp(bench.cell.sensed) == pytest.approx(sensed, abs=0.0003)
