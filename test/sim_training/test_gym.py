"""The training environment through the Gymnasium API."""

import numpy as np
import pytest

from copilot_core.bundle import Copilot
from copilot_core.errors import UserError

from support.cli import renamed_task

gymnasium = pytest.importorskip("gymnasium", reason="the extra `gym` is not installed")

ID = "sim_training.gym:teleop_copilot/Assist-v0"


@pytest.fixture(scope="module")
def env():
    return gymnasium.make(ID, task="peg")


@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_has_no_complaint(env):
    from gymnasium.utils.env_checker import check_env

    check_env(env.unwrapped, skip_render_check=True)


def test_a_trial_ends_with_its_outcome_and_its_last_observation(env):
    seen, info = env.reset(seed=1)
    first, ended, policy = seen, False, Copilot("peg").infer
    while not ended:
        assert "outcome" not in info
        seen, reward, ended, truncated, info = env.step(policy(seen[None])[0])
        assert seen in env.observation_space and not truncated
    assert info["is_success"] == (info["outcome"] == "success") == (reward > 0)
    np.testing.assert_array_equal(info["critic"][: len(seen)], seen)
    following, info = env.reset()
    assert "outcome" not in info
    assert not np.allclose(following, seen) and not np.allclose(following, first)


def test_the_batch_replaces_trials_as_they_end_and_rewards_good_actions():
    def returns(policy):
        batch = gymnasium.make_vec(ID, 64, threads=1)
        seen, info = batch.reset(seed=0)
        total, successes = 0, 0
        for _ in range(45):
            seen, reward, ended, _, info = batch.step(policy(seen))
            assert seen in batch.observation_space
            np.testing.assert_array_equal(info.get("_final_obs", np.zeros(64, bool)), ended)
            for row in np.flatnonzero(ended):
                assert not np.allclose(info["final_obs"][row], seen[row])
                successes += info["final_info"]["is_success"][row]
            total += reward.sum()
        return total, successes

    idle, helped = returns(lambda seen: np.zeros((64, 6))), returns(Copilot("peg").infer)
    assert helped[0] > idle[0] and helped[1] > idle[1] > 0


def test_a_policy_is_judged_as_a_copilot_is(env):
    judge = env.unwrapped.problem.judge
    alone, helped = (judge(p, 16, pilot="tuning.novice") for p in (None, Copilot("peg").infer))
    assert helped["trials"] == 16
    assert helped["success"] > alone["success"]


def test_slips_are_named(env, tmp_path):
    env.reset(seed=0)
    with pytest.raises(UserError, match=r"shape \(1, 3\)"):
        env.step(np.zeros(3))
    with pytest.raises(UserError, match="knows the task peg"):
        gymnasium.make(ID, task="gear", surrogate="peg").reset()
    with pytest.raises(UserError, match="no surrogate ships for dowel"):
        gymnasium.make(ID, task=renamed_task(tmp_path)).reset()
