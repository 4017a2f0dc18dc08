import numpy as np
import pytest

from sim_training.world.judge import Outcome

from support.workbench import Workbench

TOOTH = 2 * np.pi / 40


def landed(teeth_out_of_step):
    return Workbench("gear", TOOTH * np.array(teeth_out_of_step)).move(1.2, z=-0.014)


def test_tooth_on_tooth_blocks_the_gear_however_hard_it_is_pushed():
    bench = landed([0, 0.3, 0.5, 0.7]).move(1, z=-0.035)
    assert list(bench.outcome) == [Outcome.SUCCESS] + [Outcome.RUNNING] * 3
    assert (bench.height[1:] > -0.0105).all()


def test_a_small_twist_seats_it():
    bench = landed([0.3, 0.5, 0.7]).move(0.6, yaw=TOOTH).move(0.6, yaw=0).move(0.6, z=-0.021)
    assert (bench.outcome == Outcome.SUCCESS).all()


def test_a_seated_gear_drives_its_neighbours_by_the_ratio_of_their_teeth():
    bench = landed([0]).move(0.6, z=-0.0201).move(0.5, yaw=0.1).move(0.3)

    def angles():
        joint = bench.cell.physics.batch.joint
        return np.ravel([bench.heading, *(joint(f"neighbour{i}").qpos[0] for i in (0, 1))])

    before = angles()
    bench.move(1, yaw=0.1 + 4 * TOOTH).move(0.3)
    turned = angles() - before
    assert turned[1:] / turned[0] == pytest.approx([-40 / 20, -40 / 60], rel=0.03)


def test_off_centre_it_stops_on_top_of_the_shaft():
    bench = Workbench("gear").move(0.4, y=0.003).move(1.5, z=-0.021)
    assert bench.height[0] > -0.001
    assert bench.outcome[0] == Outcome.RUNNING
