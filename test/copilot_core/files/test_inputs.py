"""A pointer of Git LFS is named as one, whichever reader meets it."""

import shutil

import pytest

from copilot_core.bundle import Copilot
from copilot_core.errors import UserError
from copilot_core.robot import load_robot
from copilot_core.task.own_parts.meshes import read_solid
from copilot_data.bags.writing.recovery import recover_copy
from copilot_data.csv_logs.log import Reading, read_log
from surrogate.knn.model import load_surrogate

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d' * 32}\nsize 12345\n"
READERS = {
    "plug.stl": lambda path: read_solid(path, "mm"),
    "plug.obj": lambda path: read_solid(path, "mm"),
    "log.csv": lambda path: read_log(path, Reading()),
    "bag.mcap": lambda path: recover_copy(path, path.with_name("new")),
    "robot.yaml": load_robot,
    "manifest.json": lambda path: Copilot(path.parent),
    "policy.onnx": lambda path: Copilot(path.parent),
    "critic.npz": lambda path: Copilot(path.parent),
    "surrogate/steps.npz": lambda path: load_surrogate(path.parent),
}


@pytest.mark.parametrize("name", READERS)
def test_a_pointer_in_place_of_a_file(tmp_path, name):
    path = shutil.copytree(Copilot("peg").folder, tmp_path / "clone") / name
    path.write_text(POINTER)
    with pytest.raises(UserError, match=f"{name} is a Git LFS pointer.*git lfs pull"):
        READERS[name](path)
