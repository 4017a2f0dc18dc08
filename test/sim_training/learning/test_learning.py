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
from copilot_core.task_file import load_task
from sim_training.evaluation.trials import run_trials
from sim_training.learning import train as training
from sim_training.learning.env import CRITIC_SIZE, TrainingEnv
from sim_training.learning.networks import ActorCritic
from sim_training.learning.ppo import ENVIRONMENTS, HORIZON, Learner, advantages
from sim_training.learning.rollout import Rollout
from sim_training.learning.train import Options, train
from sim_training.rig import Setup
from sim_training.world.judge import Outcome
from surrogate.knn.model import SURROGATE_FOLDER, load_surrogate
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
    train(surrogate, SETUP, tmp_path / "copilot", Options(steps=40_000))
    copilot = Copilot(tmp_path / "copilot")
    novice = find_pilots("tuning.novice", SETUP.task)["tuning.novice"]
    alone, helped = (
        np.mean(run_trials(SETUP, novice, helper, 60, seed=0).outcome == Outcome.SUCCESS)
        for helper in (None, copilot)
    )
    assert helped > alone + 0.25


def test_a_warm_start_takes_the_networks_of_a_bundle():
    copilot, nets = Copilot("gear"), ActorCritic()
    nets.start_from(copilot)
    assert nets.to_onnx() == copilot.policy
    assert nets.critic_file() == copilot.critic
    copilot.critic = copilot.critic[:100]
    with pytest.raises(UserError, match="damaged critic"):
        nets.start_from(copilot)


def test_training_meets_operators_who_pause_back_out_and_go_elsewhere(surrogate):
    env = TrainingEnv(
        replace(SETUP, starts=surrogate.starts), surrogate, Copilot("peg").spec, 128, 0
    )
    strides = []
    for step in range(40):
        before = env.rig.command.pose.position
        env.step(np.zeros((env.n, 6)))
        strides += list((env.rig.command.pose.position - before)[env.observations.running] * 15)
        if step % 4 == 3:
            env.restart()
    across, up = np.linalg.norm(np.array(strides)[:, :2], axis=1), np.array(strides)[:, 2]
    for speeds in ((0, 0), (0, 0.05), (0.05, 0.05)):
        assert np.sum(np.isclose(across, speeds[0]) & np.isclose(up, speeds[1])) >= 6


def test_a_seed_repeats_a_run_whatever_the_number_of_threads(surrogate, tmp_path):
    def policy(name, threads, seed):
        options = Options(steps=3 * ITERATION, seed=seed)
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
    curve = np.loadtxt(out / "learning_curve.csv", delimiter=",", skiprows=1)
    assert any(f"carrying on from {curve[1, 0]:,.0f} steps" in line for line in said)
    assert len(calls) == len(curve) + 1
    assert json.loads((out / "manifest.json").read_text())["training"]["steps"] == curve[-1, 0]
    assert curve[-2, 0] < options.steps <= curve[-1, 0]
    assert not Copilot(out).spec.uses_force
    assert [path.name for path in tmp_path.iterdir()] == ["copilot"]


def test_actions_that_had_become_all_but_impossible_do_not_spoil_the_weights():
    torch.manual_seed(0)
    learner, steps = Learner(0), (HORIZON, 64)
    flags, zeros = torch.ones(steps, dtype=torch.bool), torch.zeros(steps)
    seen, known = torch.randn(*steps, OBSERVATION_SIZE), torch.zeros(HORIZON + 1, 64, CRITIC_SIZE)
    action, teacher_action = 200 * torch.randn(*steps, 6), torch.ones(*steps, 5)
    before = learner.nets.log_density(learner.nets.actor(seen), action).detach()
    rollout = Rollout(
        seen, known, flags, teacher_action, flags, zeros, action, before, torch.randn(steps), zeros
    )
    learner._update(rollout, teacher_weight=3.0)
    assert all(weights.isfinite().all() for weights in learner.nets.parameters())
