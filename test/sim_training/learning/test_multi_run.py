"""Several training runs in one command."""

import shutil
from dataclasses import replace

import pytest

from copilot_core.bundle import Copilot
from copilot_core.errors import UserError
from copilot_core.robot import load_robot
from sim_training.learning import multi_run
from sim_training.learning.multi_run import Run, train_many
from sim_training.learning.train import Options
from sim_training.rig import Setup
from surrogate.knn.model import SURROGATE_FOLDER, load_surrogate

from support.cli import snapshot


def shipped_run(name):
    copilot = Copilot(name)
    setup = Setup(copilot.manifest.task, load_robot("fr3"))
    options = Options(seed=copilot.manifest.training["seed"])
    return Run(load_surrogate(copilot.folder / SURROGATE_FOLDER), setup, options)


@pytest.fixture
def trained(monkeypatch):
    """The tasks that were trained. Each run's result is the shipped copilot."""
    tasks = []

    def train(surrogate, setup, out, *more):
        tasks.append(setup.task.name)
        shutil.copytree(Copilot(setup.task.name).folder, out)

    monkeypatch.setattr(multi_run, "train", train)
    return tasks


def test_finished_runs_are_not_trained_again(tmp_path, trained):
    peg, gear = shipped_run("peg"), shipped_run("gear")
    train_many([peg], tmp_path)
    said = []
    manifests = train_many([peg, gear], tmp_path, say=said.append)
    assert trained == ["peg", "gear"]
    assert [manifest.task.name for manifest in manifests.values()] == trained
    assert list(manifests) == [
        tmp_path / f"{run.setup.task.name}-seed{run.options.seed}" for run in (peg, gear)
    ]
    assert said[0] == f"{tmp_path / peg.name} is finished already"


def test_another_runs_copilot_is_neither_taken_for_finished_nor_replaced(tmp_path, trained):
    peg = shipped_run("peg")
    train_many([peg], tmp_path)
    before = snapshot(tmp_path)
    for key, other in {
        "sensors": peg._replace(options=replace(peg.options, uses_force=False)),
        "starting copilot": peg._replace(options=replace(peg.options, start=Copilot("gear"))),
        "steps": peg._replace(options=replace(peg.options, steps=10**9)),
        "bags": peg._replace(surrogate=shipped_run("gear").surrogate),
    }.items():
        with pytest.raises(UserError, match=f"differs in its {key}"):
            train_many([shipped_run("nut"), other], tmp_path)
    with pytest.raises(UserError, match="is a copilot already"):
        train_many([peg], tmp_path / peg.name)
    with pytest.raises(UserError, match="one name"):
        train_many([peg, peg], tmp_path)
    assert snapshot(tmp_path) == before
