"""Traced code must give what the array code gives."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from copilot_core import command, one_robot
from copilot_core.bundle import Copilot
from copilot_core.geometry import Pose, from_rotvec
from copilot_core.policy_step import pack_memory
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from copilot_core.tracing import traced
from sim_training.evaluation.trials import policy_steps
from sim_training.rig import Rig, Setup
from surrogate.pilots import find_pilots


@pytest.mark.parametrize(("name", "task"), [("peg", "peg"), ("any", "plug"), ("nut", "nut")])
def test_a_traced_policy_step_agrees_with_trainings_through_a_whole_trial(name, task):
    setup = Setup(load_task(task), load_robot("gripper"), threads=1)
    copilot = Copilot(name).working_on(setup.task, setup.robot)
    (pilot,) = find_pilots("tuning.novice", setup.task).values()
    rig, fast, engaged = Rig(setup, pilot, 1, seed=1), copilot.for_one_robot(), 0
    for _ in policy_steps(rig, copilot):
        ours, theirs = (step(rig.inputs(), rig.memory) for step in (fast, copilot.step))
        assert_allclose(pack_memory(ours), pack_memory(theirs), atol=1e-7)
        engaged += bool(ours.active.any())
    assert engaged > 3


def test_traced_geometry_agrees_on_random_poses_and_leaves_nan_to_numpy():
    rng = np.random.default_rng(0)
    for case in range(200):
        a, b = (Pose(rng.normal(size=(1, 3)), from_rotvec(rng.normal(size=(1, 3)))) for _ in "ab")
        if case == 0:
            a.position[0, 1] = np.nan
        bounds = rng.uniform(0, 3, 2).tolist()
        ours, theirs = (each.clamp_pose(a, b, *bounds) for each in (one_robot, command))
        assert_allclose(np.hstack(ours), np.hstack(theirs), atol=1e-12)


def test_a_division_by_zero_gives_what_numpy_gives():
    with np.errstate(divide="ignore"):
        assert_array_equal(traced(lambda x: 1 / x, np.ones(2))(np.array([2.0, 0.0])), [0.5, np.inf])


def test_code_that_branches_on_a_value_is_refused_and_not_frozen_on_one_branch():
    with pytest.raises(TypeError, match="must not branch"):
        traced(lambda x: x if x[0] else -x, np.ones(1))
