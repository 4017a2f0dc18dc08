import json
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
import torch

from copilot_core.bundle import POLICY, Copilot
from copilot_core.errors import UserError
from copilot_core.policy_step import OBSERVATION_SIZE
from copilot_core.robot import load_robot
from copilot_core.task import load_task
from sim_training.evaluation.trials import run_trials
from sim_training.learning import train as training
from sim_training.learning.networks import ActorCritic
from sim_training.learning.ppo import ENVIRONMENTS, HORIZON, Learner, advantages
from sim_training.learning.train import Options, train
from sim_training.rig import Setup
from sim_training.world.judge import Outcome
from surrogate.model import SURROGATE_FOLDER, load_surrogate
from surrogate.pilots import find_pilots

ITERATION = ENVIRONMENTS * HORIZON
SETUP = Setup(load_task("peg"), load_robot("gripper"))


@pytest.fixture(scope="module")
def surrogate():
    return load_surrogate(Copilot("peg").folder / SURROGATE_FOLDER)


def test_advantages_are_the_discounted_sums_of_the_errors():
    reward, value = torch.tensor([[1.0], [2], [3]]), torch.tensor([[0.5], [0.2], [0.7], [0.9]])
    errors = [1 + 0.96 * 0.2 - 0.5, 2 - 0.2, 3 + 0.96 * 0.9 - 0.7]
    found = advantages(reward, value, torch.tensor([[False], [True], [False]]))
    assert found[:, 0].tolist() == pytest.approx([errors[0] + 0.96 * 0.85 * errors[1], *errors[1:]])


def test_the_onnx_policy_is_the_actor():
    nets, seen = ActorCritic(), torch.randn(5, OBSERVATION_SIZE)
    torch.nn.init.normal_(nets.actor[-1].weight)
    session = onnxruntime.InferenceSession(nets.to_onnx())
    (action,) = session.run(None, {"observation": seen.numpy()})
    np.testing.assert_allclose(action, nets.actor(seen).detach(), atol=1e-5)


def test_a_short_training_helps_an_operator_that_it_has_not_met(surrogate, tmp_path):
    train(surrogate, SETUP, tmp_path / "copilot", Options(steps=100_000))
    copilot = Copilot(tmp_path / "copilot")
    novice = find_pilots("tuning.novice", SETUP.task)["tuning.novice"]
    alone, helped = (
        np.mean(run_trials(SETUP, novice, helper, 60, seed=0).outcome == Outcome.SUCCESS)
        for helper in (None, copilot)
    )
    assert helped > alone + 0.25


def test_a_seed_repeats_a_run_whatever_the_number_of_threads(surrogate, tmp_path):
    def policy(name, threads, seed):
        options = Options(steps=9 * ITERATION, seed=seed)
        train(surrogate, replace(SETUP, threads=threads), tmp_path / name, options)
        return (tmp_path / name / POLICY).read_bytes()

    assert policy("a", 1, seed=1) == policy("b", 2, seed=1) != policy("c", 2, seed=2)


def test_an_interrupted_run_leaves_no_bundle_and_carries_on(surrogate, tmp_path, monkeypatch):
    out, options = tmp_path / "copilot", Options(steps=4 * ITERATION, uses_force=False)
    iterate, calls = Learner.iterate, []

    def interrupted_once(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return iterate(*arguments)

    monkeypatch.setattr(Learner, "iterate", interrupted_once)
    monkeypatch.setattr(training, "_SAVE_EVERY", 0)
    with pytest.raises(KeyboardInterrupt):
        train(surrogate, SETUP, out, options)
    assert not out.exists()
    with pytest.raises(UserError, match="differs in its seed"):
        train(surrogate, SETUP, out, replace(options, seed=1))

    said = []
    train(surrogate, SETUP, out, options, said.append)
    assert any(f"carrying on from {2 * ITERATION:,} steps" in line for line in said)
    assert len(calls) == 5
    assert json.loads((out / "manifest.json").read_text())["training"]["steps"] == 4 * ITERATION
    assert not Copilot(out).spec.uses_force
    assert [path.name for path in tmp_path.iterdir()] == ["copilot"]
