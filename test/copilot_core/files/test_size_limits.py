"""A file that is far too large gets one line, whichever reader meets it."""

import os
import shutil

import numpy as np
import pytest

from copilot_core.bundle import Copilot
from copilot_core.errors import UserError
from copilot_core.files import size_limits
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from copilot_data.bags.bag import Bag
from surrogate.knn.model import load_surrogate

ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize("load", [load_task, load_robot])
@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("#" * 1_000_001, "over the limit of 1 MB"),
        (ALIASES, "take out its aliases"),
        ("name: &me [*me]", "take out its aliases"),
        ("name:\n" + "- " * 5000 + "x", "nested too deeply"),
    ],
    ids=["long", "aliases", "endless", "deep"],
)
def test_settings(tmp_path, load, text, words):
    (tmp_path / "ours.yaml").write_text(text)
    with pytest.raises(UserError, match=words):
        load(tmp_path / "ours.yaml")


@pytest.mark.parametrize("name", ["manifest.json", "policy.onnx"])
def test_a_bundle(tmp_path, name):
    os.truncate(shutil.copytree(Copilot("peg").folder, tmp_path / "ours") / name, 10**10)
    with pytest.raises(UserError, match=f"{name} is over the limit"):
        Copilot(tmp_path / "ours")


def test_a_bags_metadata(tmp_path):
    (tmp_path / "metadata.yaml").write_text(ALIASES)
    with pytest.raises(UserError, match="aliases"):
        Bag(tmp_path)
    os.truncate(tmp_path / "metadata.yaml", 10**10)
    with pytest.raises(UserError, match="over the limit of 16 MB"):
        Bag(tmp_path)


def test_arrays_count_unpacked_and_are_never_pickles(tmp_path, monkeypatch):
    np.savez(tmp_path / "objects.npz", steps=np.array([{}], object))
    with pytest.raises(ValueError, match="pickle"):
        size_limits.read_arrays(tmp_path / "objects.npz")
    folder = Copilot("peg").folder / "surrogate"
    monkeypatch.setattr(size_limits, "ARRAY_BYTES", (folder / "steps.npz").stat().st_size)
    with pytest.raises(UserError, match="fit it again"):
        load_surrogate(folder)
