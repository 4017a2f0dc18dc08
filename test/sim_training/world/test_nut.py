import numpy as np
import pytest

from sim_training.world.judge import Outcome

from support.workbench import Workbench

PITCH, STROKE = 0.0035, np.radians(64)


def set_down(n=1, **where):
    return Workbench("nut", np.zeros(n)).move(0.4, **where).move(1, z=-0.009)


def stroke(bench):
    return bench.move(1, yaw=-STROKE).move(0.3)


def regrasp(bench):
    bench.move(0.2, grip=1).move(0.2).move(0.8, yaw=np.pi / 3 - STROKE)
    return bench.move(0.2, grip=0).move(0.3)


def test_the_nut_advances_one_pitch_per_turn():
    bench = set_down().move(1, yaw=-1).move(0.3)
    before = bench.height[0]
    for quarter in range(1, 5):
        bench.move(1.2, yaw=-1 - quarter * np.pi / 2)
    assert before - bench.move(0.3).height[0] == pytest.approx(PITCH, rel=0.03)


def test_pushing_does_not_advance_it_and_pulling_does_not_free_it():
    bench = stroke(regrasp(stroke(set_down()))).move(0.5, z=-0.015).move(0.3)  # pressed with 5 N
    before = bench.height[0]
    assert bench.move(1, z=-0.045).move(1).height[0] == pytest.approx(before, abs=0.0002)
    assert bench.move(1.5, z=0.015).move(0.5).height[0] < before + PITCH / 2  # pulled with 23 N
    assert bench.outcome[0] == Outcome.RUNNING


def test_three_strokes_with_regrasps_succeed_and_two_do_not():
    bench = stroke(regrasp(stroke(set_down())))
    assert bench.outcome[0] == Outcome.RUNNING
    assert stroke(regrasp(bench)).outcome[0] == Outcome.SUCCESS


def test_without_regrasping_each_stroke_undoes_the_last():
    bench = set_down()
    start = bench.height[0]
    for _ in range(4):
        stroke(bench).move(1, yaw=0).move(0.3)
    assert bench.outcome[0] == Outcome.RUNNING
    assert bench.height[0] == pytest.approx(start, abs=0.0002)


def test_a_released_nut_stays_where_it_is():
    bench = stroke(set_down()).move(0.2, grip=1).move(0.3)
    height, heading = bench.height[0], bench.heading[0]
    bench.move(2)
    assert bench.height[0] == pytest.approx(height, abs=0.00005)
    assert bench.heading[0] == pytest.approx(heading, abs=0.02)


def test_it_is_cross_threaded_when_turned_badly_tilted_and_only_then():
    bench = set_down(3, tilt=np.radians([1.5, 5, 8])).move(1)
    assert (bench.outcome == Outcome.RUNNING).all()
    assert list(stroke(bench).outcome) == [Outcome.RUNNING] + [Outcome.CROSS_THREAD] * 2


def test_it_does_not_start_off_centre():
    bench = set_down(3, x=np.array([0.0, 0.004, 0.007]))
    for quarter in range(1, 4):
        bench.move(1.2, yaw=-quarter * np.pi / 2)
    assert list(bench.outcome == Outcome.SUCCESS) == [True, False, False]
    assert (bench.move(1, z=0.008).move(0.5).height[1:] > 0.004).all()  # They lift straight off.
