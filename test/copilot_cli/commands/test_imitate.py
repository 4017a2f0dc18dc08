"""From bags to a diffusion policy, which is judged in simulation and drives through the graph."""

import shutil

import h5py
import numpy as np
import pytest
import torch

from copilot_core.diffusion.policy import Policy
from copilot_core.diffusion.schedule import SIGNAL, sample
from copilot_core.robot import load_robot
from copilot_data.bags.bag import Bag, find_bags
from copilot_data.mapping.topic_map import load_map
from copilot_nodes.session.supervisor import Graph
from sim_training.imitation import imitate as training
from sim_training.imitation.dataset import read_demonstrations, to_dataset
from sim_training.imitation.networks import Denoiser
from sim_training.imitation.recipe import load_recipe

from support import commands
from support.graph import Probe, patient_robot, quiet, until
from support.trials import record


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bags")
    record(folder, load_robot("gripper"), 12)
    return folder


@pytest.fixture(scope="module")
def policy(bags, tmp_path_factory):
    torch.set_num_threads(1)
    out = tmp_path_factory.mktemp("imitate") / "policy"
    report = commands.report("imitate", bags, "--out", out, "--steps", 800)
    assert report["episodes"] == sum(Bag(p).labels["outcome"] == "success" for p in find_bags(bags))
    return out


def test_a_briefly_trained_policy_picks_the_part_up(policy):
    report = commands.report("evaluate", policy, "--trials", 12)
    assert report["trials"] == 12 and report["grasp"]["success"] >= 0.25


def test_sampling_with_the_exact_denoiser_gives_both_modes_in_their_shares():
    def exact(noisy, level):  # of actions that are 0.5 four times in five, and else -0.5
        signal = SIGNAL[level]
        return 0.5 * np.tanh(0.5 * signal**0.5 * noisy / (1 - signal) + np.log(4) / 2)

    drawn = sample(exact, (4000,), np.random.default_rng(0))
    assert np.mean(np.abs(np.abs(drawn) - 0.5) < 0.01) > 0.98
    assert np.mean(drawn > 0) == pytest.approx(0.8, abs=0.04)


def test_the_published_kind_of_network_trains_and_is_stored(bags, tmp_path):
    size = tmp_path / "narrow.yaml"
    narrow = load_recipe("paper").model_copy(update={"widths": (8, 16, 16), "batch": 4, "steps": 2})
    size.write_text(narrow.model_dump_json())
    commands.report(
        "imitate", bags / "ep_0001", "--outcome", "any", "--size", size, "--out", tmp_path / "p"
    )
    assert commands.report("evaluate", tmp_path / "p", "--trials", 1)["trials"] == 1


def test_an_interrupted_run_carries_on_to_the_same_policy(bags, tmp_path, monkeypatch):
    shown = read_demonstrations([Bag(bags / "ep_0001")], load_map(None), (), (16, 16))
    recipe, loss, calls = load_recipe("tiny"), Denoiser.loss, []
    whole = training.imitate(shown, None, recipe, tmp_path / "whole")

    def interrupted(*arguments):
        calls.append(1)
        if len(calls) == 10:
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(training, "_SAVE_EVERY", 0.0)
    monkeypatch.setattr(Denoiser, "loss", interrupted)
    with pytest.raises(KeyboardInterrupt):
        training.imitate(shown, None, recipe, tmp_path / "cut")
    assert not (tmp_path / "cut").exists()
    again = training.imitate(shown, None, recipe, tmp_path / "cut")
    assert len(calls) == recipe.steps + 1
    assert again.manifest.denoiser_sha256 == whole.manifest.denoiser_sha256


def test_bad_input_gets_one_line(bags, policy, tmp_path):
    out = ("--out", tmp_path / "new")
    assert "no camera wrist" in commands.refusal("imitate", bags, *out, "--cameras", "wrist")
    assert "small" in commands.refusal("imitate", bags, *out, "--size", "smal")
    assert "already exists" in commands.refusal("imitate", bags, "--out", policy)
    assert "for peg, not gear" in commands.refusal("evaluate", policy, "--task", "gear")
    assert "--stress is for a copilot" in commands.refusal("evaluate", policy, "--stress")
    assert "needs a person" in commands.refusal("run", "--policy", policy)
    assert "not a policy" in commands.refusal("run", "--policy", bags, "--device", "keyboard")
    cut = shutil.copytree(policy, tmp_path / "cut")
    (cut / "encoder.onnx").write_bytes(b"")
    assert "missing or damaged" in commands.refusal("evaluate", cut)


def test_it_drives_live_until_the_operator_takes_over_and_the_frames_tell(bags, policy, tmp_path):
    folder = tmp_path / "driven"
    session = quiet(
        robot=patient_robot(tmp_path), device="topic", policy=str(policy), record=str(folder)
    )
    with Graph(session), Probe() as probe:
        probe.position = np.zeros(3)
        probe.until_says("teleop_input", "released")
        until(lambda: probe.call("recorder/start").success, "the recorder starts")
        start = until(lambda: probe.tool is not None and [probe.tool], "the arm is heard")[0]
        probe.press()
        until(lambda: np.linalg.norm(probe.tool - start) > 0.04, "the policy has moved the arm")
        assert probe.status("teleop_input")["driver"] == "policy"
        probe.position = probe.position + np.array([0, 0, 0.015])
        until(lambda: probe.status("teleop_input")["driver"] == "operator", "it hands over")
        low = probe.tool[2]
        probe.glide([0, 0, 0.1])
        until(lambda: probe.tool[2] > low + 0.06, "the operator has lifted the arm")
        assert probe.call("recorder/success").success

    shutil.copytree(bags / "ep_0002", folder / "ep_0002")
    out = ("--out", tmp_path / "set.hdf5", "--outcome", "any")
    commands.report("export", folder, "--format", "hdf5", *out)
    with h5py.File(tmp_path / "set.hdf5") as file:
        flags, plain = (file[f"data/demo_{i}/by_policy"][:] for i in (0, 1))
    assert flags.any() and not flags[-1] and not plain.any()

    (shown,) = read_demonstrations([Bag(folder / "ep_0001")], load_map(None), (), (16, 16))
    assert len(to_dataset([shown], Policy(policy).senses, 1).state) == np.sum(~flags)
    assert "a policy drove" in commands.refusal("fit", folder / "ep_0001", "--out", tmp_path / "s")
