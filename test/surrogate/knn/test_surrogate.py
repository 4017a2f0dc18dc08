from functools import partial

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from copilot_core.bundle import Copilot
from copilot_core.errors import UserError
from copilot_core.geometry import Pose, multiply, rotate
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.evaluation.trials import run_trials
from sim_training.rig import Setup
from sim_training.world.judge import Outcome
from surrogate.drift import Drift
from surrogate.knn.calibration import LARGEST_AIM_ERROR, calibrate
from surrogate.knn.model import ARRAYS, SURROGATE_FOLDER, load_surrogate
from surrogate.knn.pilot import KnnPilot
from surrogate.knn.search import Knn
from surrogate.knn.state import GROUPS, Carrying, grip_tilt


def shipped(task):
    return load_surrogate(Copilot(task).folder / SURROGATE_FOLDER)


def success(task, n, aim_error):
    surrogate = shipped(task)
    setup = Setup(load_task(task), load_robot("gripper"), starts=surrogate.starts)
    trials = run_trials(setup, partial(KnnPilot, surrogate, aim_error=aim_error), None, n, seed=0)
    return np.mean(trials.outcome == Outcome.SUCCESS)


@pytest.mark.parametrize(("task", "least"), [("gear", 0.3), ("nut", 0.08)])
def test_the_surrogate_does_the_whole_task_in_new_scenes(task, least):
    assert success(task, 32, 0.0) >= least  # They succeed in about 0.6 and 0.25 of trials.


def test_aim_error_lowers_success():
    assert success("peg", 40, 0.0) > success("peg", 40, LARGEST_AIM_ERROR) + 0.2


def test_calibration_finds_the_aim_error_of_a_known_curve():
    rng = np.random.default_rng(0)

    def attempt(aim):
        return rng.random(len(aim)) < 1 / (1 + np.exp((aim - 0.002) / 0.0005))

    assert calibrate(attempt, 0.73, 4000) == pytest.approx(0.0015, abs=0.0001)
    assert calibrate(lambda aim: aim < 0, 0.7, 20) == 0


def test_neighbours_are_those_of_a_brute_force_search():
    surrogate = shipped("peg")
    weights, states = surrogate.manifest.weights, surrogate.steps.state
    scale = np.concatenate([[weights[group]] * size for group, size in GROUPS.items()])
    queries = states[::400] + np.random.default_rng(0).normal(0, 0.001, states[::400].shape)
    index, chance = Knn(surrogate.steps, weights).neighbours(queries)
    distance = np.linalg.norm((queries[:, None] - states) * scale, axis=2)
    np.testing.assert_allclose(np.take_along_axis(distance, index, 1), np.sort(distance)[:, :10])
    assert (np.diff(chance) <= 0).all()


def test_letting_go_is_a_regrasp_only_away_from_the_pick():
    def carrying(path):
        tracker = Carrying(1)
        return [tracker.update(np.array([[x, 0, z]]), np.array([[g]]))[0] for x, z, g in path]

    lifted = [(0, 0, 1), (0, 0, 0), (0, 0.03, 0)]
    assert carrying([*lifted, (0.15, 0.03, 0), (0.15, 0.03, 1)]) == [0, 0, 1, 1, 1]
    assert carrying([*lifted, (0, 0.03, 1)]) == [0, 0, 1, 0]


def test_the_grip_tilt_stands_a_part_upright_that_was_gripped_askew():
    down, origin = np.array([[1.0, 0, 0, 0]]), np.zeros((1, 3))
    askew = Rotation.from_rotvec([[0.04, -0.03, 0]]).as_quat()
    tool = multiply(down, grip_tilt(Pose(origin, down), Pose(origin, askew)))
    in_hand = Rotation.from_quat(down).inv().apply(Rotation.from_quat(askew).apply([0, 0, 1]))
    np.testing.assert_allclose(rotate(tool, in_hand), [[0, 0, 1]], atol=1e-4)


def test_drift_keeps_unit_variance_and_forgets_in_its_time():
    drift = Drift(20_000, 1, seconds=2.0, rng=np.random.default_rng(0))
    drift.redraw(np.ones(20_000, bool))
    first = drift.value
    for _ in range(30):
        drift.step()
    assert drift.value.std() == pytest.approx(1, abs=0.03)
    assert np.mean(first * drift.value) == pytest.approx(np.exp(-1), abs=0.03)


def test_a_surrogate_that_holds_a_pickle_is_refused(tmp_path):
    surrogate = shipped("peg")
    surrogate.save(tmp_path)
    np.testing.assert_array_equal(load_surrogate(tmp_path).steps.state, surrogate.steps.state)
    np.savez(tmp_path / ARRAYS, starts=np.array([{}]), **surrogate.steps._asdict())
    with pytest.raises(UserError, match="damaged"):
        load_surrogate(tmp_path)
