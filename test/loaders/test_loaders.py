"""The real trainers' own loaders, in the environments that `build.sh` makes.

Each script beside this file loads a dataset and saves what it got, to be compared here.
"""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import exports as made

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
T = np.concatenate([np.arange(31), np.arange(16)]) / 15
FRAMES = made.frame_at(T)
OFFLINE = {
    "HF_HUB_OFFLINE": "1",
    "HF_DATASETS_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "WANDB_MODE": "disabled",
    "NO_GCE_CHECK": "true",
    "CUDA_VISIBLE_DEVICES": "",
}


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    return made.session(tmp_path_factory.mktemp("bags"))


@pytest.fixture
def run(tmp_path):
    """Run an environment's Python, offline, and return all that it printed."""
    if "LOADERS" not in os.environ:
        pytest.skip("LOADERS names no folder of environments: `make test-loaders` builds them")
    folder = Path(os.environ["LOADERS"]).resolve()
    settings = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), **OFFLINE}

    def python(environment, *words):
        command = [folder / environment / "bin" / "python", *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True, env=settings, cwd=tmp_path)
        assert done.returncode == 0, done.stderr[-4000:]
        return done.stdout + done.stderr

    return python


def check(found):
    """Compare what a loader returned for the two episodes with how their bags were made."""
    for key, offset, grip in (("action", made.CORRECTION, 1), ("state", made.LAG, 0.9)):
        expected = np.hstack([made.pose_at(T, offset), grip * made.gripper_at(T)])
        np.testing.assert_allclose(found[key], expected, atol=1e-6)
    np.testing.assert_allclose(found["command"][:, :7], made.pose_at(T), atol=1e-6)
    np.testing.assert_allclose(found["wrench"], made.wrench_at(T), atol=1e-6)
    assert list(found["sentence"]) == [made.SENTENCE] * 31 + ["Again."] * 16
    assert list(found["operator"]) == ["ada", "bo"]
    assert list(found["generated"]) == [False, True]
    for step, number in enumerate(FRAMES):
        assert np.abs(found["color"][step].astype(float) - made.color_of(number)).mean() < 4
        np.testing.assert_array_equal(found["millimetres"][step, ..., 0], made.depth_of(number))
        np.testing.assert_array_equal(found["metres"][step, ..., 0], made.depth_of(number, "f"))
        assert found["stamp"][step] == made.stamp_of(number / made.CAMERA_RATE + made.CAMERA_DELAY)


def test_lerobot_loads_it(bags, tmp_path, run):
    made.export(bags, tmp_path / "peg", "lerobot")
    run("lerobot", HERE / "with_lerobot.py", tmp_path / "peg", "found.npz")
    check(np.load(tmp_path / "found.npz"))


def test_lerobot_trains_on_it(bags, tmp_path, run):
    """By the command that the export prints, with a small network and no download."""
    report = made.export(bags, tmp_path / "peg", "lerobot")
    command = report["train"]
    assert command[0] == "lerobot-train"
    small = {"dim_model": 32, "n_heads": 2, "dim_feedforward": 32, "n_encoder_layers": 1}
    small |= {"n_vae_encoder_layers": 1, "chunk_size": 5, "n_action_steps": 5, "device": "cpu"}
    small |= {"pretrained_backbone_weights": "null", "optimizer_lr": 1e-3}
    printed = run(
        *("lerobot", "-m", "lerobot.scripts.lerobot_train", *command[1:]),
        *(f"--policy.{key}={value}" for key, value in small.items()),
        *("--steps=12", "--log_freq=4", "--batch_size=4", "--num_workers=0", "--output_dir=run"),
        "--trackio.enable=false",
    )
    losses = [float(loss) for loss in re.findall(r"\sloss:(\S+)", printed)]
    assert len(losses) == 3 and losses[-1] < losses[0], printed
    saved = tmp_path / "run/checkpoints/last/pretrained_model/config.json"
    policy = json.loads(saved.read_text())
    assert {"observation.images.wrist", "observation.state"} <= policy["input_features"].keys()
    assert policy["output_features"] == {"action": {"type": "ACTION", "shape": [8]}}


def test_tensorflow_datasets_loads_it(bags, tmp_path, run):
    made.export(bags, tmp_path / "data" / "peg" / "1.0.0", "rlds")
    run("tensorflow", HERE / "with_tfds.py", tmp_path / "data", "peg", "found.npz")
    found = np.load(tmp_path / "found.npz")
    check(found)
    assert list(found["last"]) == [*[False] * 30, True, *[False] * 15, True]
    assert list(found["units"]) == ["N"] * 3 + ["N m"] * 3


def test_robomimic_loads_it(bags, tmp_path, run):
    made.export(bags, tmp_path / "peg.hdf5", "hdf5")
    run("lerobot", HERE / "with_robomimic.py", tmp_path / "peg.hdf5", "found.npz")
    found = np.load(tmp_path / "found.npz")
    check(found)
    np.testing.assert_array_equal(found["next_wrench"][:30], found["wrench"][1:31])
    assert found["valid"] == 16
