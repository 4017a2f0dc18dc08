"""The real LeRobot, in the environment that `make lerobot` builds, on a live simulated session."""

import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from sensor_msgs.msg import Joy

from copilot_nodes.session.supervisor import Graph
from teleop_copilot import read_episodes

from support import commands
from support.bags import demonstrate
from support.graph import Probe, patient_robot, quiet, until
from support.opengl import need_opengl

PYTHON = Path(
    os.environ.get("LOADERS", Path(__file__).parents[1] / ".loaders"), "lerobot/bin/python"
)
pytestmark = pytest.mark.skipif(not PYTHON.exists(), reason="`make lerobot` has not been run")

ROBOT = ("--robot.type=teleop_copilot", f"--robot.python={sys.executable}")
STICK = ("--teleop.discover_packages_path=stick", "--teleop.type=stick")
SMALL = {"dim_model": 32, "n_heads": 2, "dim_feedforward": 32, "n_encoder_layers": 1}
SMALL |= {"use_vae": "false", "chunk_size": 5, "n_action_steps": 5, "device": "cpu"}
SMALL |= {"pretrained_backbone_weights": "null", "optimizer_lr": 1e-3}
# As LeRobot's gamepad reports a stick that is pushed up.
TELEOPERATOR = """
from dataclasses import dataclass
from lerobot.teleoperators import Teleoperator, TeleoperatorConfig

@TeleoperatorConfig.register_subclass("stick")
@dataclass
class StickConfig(TeleoperatorConfig): pass

class Stick(Teleoperator):
    name, is_connected, is_calibrated, feedback_features = "stick", True, True, {}
    action_features = dict.fromkeys(("delta_x", "delta_y", "delta_z", "gripper"), float)
    connect = calibrate = configure = disconnect = send_feedback = lambda *_: None
    def get_action(self): return {"delta_x": 0, "delta_y": 0, "delta_z": 0.25, "gripper": 1}
"""


@pytest.fixture
def lerobot(tmp_path):
    (tmp_path / "stick").mkdir()
    (tmp_path / "stick/__init__.py").write_text(TELEOPERATOR)
    kept = {k: v for k, v in os.environ.items() if k == "PATH" or k.startswith("ROS_")}
    offline = dict.fromkeys(("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "OMP_NUM_THREADS"), "1")
    settings = kept | offline | {"HOME": str(tmp_path), "HF_HUB_DISABLE_TELEMETRY": "1"}

    def run(script, *words):
        command = [PYTHON.absolute(), "-m", f"lerobot.scripts.lerobot_{script}", *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True, env=settings, cwd=tmp_path)
        assert done.returncode == 0, done.stderr[-4000:]

    return run


def train(lerobot, folder, *words, steps):
    sizes = [f"--policy.{key}={value}" for key, value in SMALL.items()]
    rest = ("--batch_size=8", "--num_workers=0", "--output_dir=act", "--trackio.enable=false")
    lerobot("train", *words, *sizes, f"--steps={steps}", *rest)
    return folder / "act"


@contextmanager
def attended(tmp_path, **settings):
    """Run a session in which a person presses the deadman whenever the bridge is ready."""
    session = quiet(robot=patient_robot(tmp_path), device="lerobot", **settings)
    with Graph(session), Probe() as probe:
        keys, pressed = probe.node.create_publisher(Joy, "console/joy", 1), threading.Event()

        def hold():
            bridge = probe.status("robot_bridge")
            if probe.status("teleop_input")["message"] not in ("released", "engaged"):
                pressed.clear()
            elif bridge.get("ready") == "true":
                pressed.set()
            keys.publish(Joy(axes=[0.0] * 6, buttons=[int(pressed.is_set()), 0, 0]))

        probe.node.create_timer(0.02, hold)
        until(lambda: probe.tool is not None, "the arm is heard")
        yield probe


def record(lerobot, folder, *words):
    named = ("--dataset.repo_id=local/set", f"--dataset.root={folder}", "--dataset.single_task=Up.")
    sizes = ("--dataset.num_episodes=1", "--dataset.episode_time_s=3", "--dataset.fps=15")
    quietly = ("--dataset.push_to_hub=false", "--play_sounds=false")
    lerobot("record", *ROBOT, *STICK, *named, *sizes, *quietly, *words)


def test_it_records_our_arm_and_we_read_what_it_recorded(lerobot, tmp_path):
    with attended(tmp_path, copilot="any") as probe:
        start = probe.tool
        record(lerobot, tmp_path / "set", "--robot.wrench=true")
        until(lambda: probe.status("robot_bridge")["mode"] == "holding", "the arm holds")
        end = probe.tool
    (episode,) = read_episodes(tmp_path / "set")
    assert end[2] > start[2] + 0.01 and episode.wrench.shape == (len(episode), 6)
    np.testing.assert_allclose(episode.tool.position[[0, -1]], [start, end], atol=0.012)
    np.testing.assert_allclose(episode.command.position, episode.tool.position, atol=0.01)


def test_its_act_drives_a_session_and_a_takeover_is_recorded_and_exported(lerobot, tmp_path):
    demonstrate(tmp_path / "bags", 3)
    out = ("--format", "lerobot", "--outcome", "any", "--out")
    exported = commands.report("export", tmp_path / "bags", *out, tmp_path / "set")
    policy = train(lerobot, tmp_path, *exported["train"][1:], steps=40)
    session = quiet(
        robot=patient_robot(tmp_path),
        device="topic",
        copilot="any",
        policy=str(policy),
        policy_python=str(PYTHON.absolute()),
        record=str(tmp_path / "driven"),
    )
    with Graph(session), Probe() as probe:
        probe.position = np.zeros(3)
        probe.until_says("teleop_input", "released")
        until(lambda: probe.call("recorder/start").success, "the recorder starts")
        start = probe.tool
        probe.press()
        until(lambda: np.linalg.norm(probe.tool - start) > 0.02, "the policy has moved the arm")
        assert probe.status("teleop_input")["driver"] == "policy"
        probe.position = probe.position + np.array([0, 0, 0.015])
        until(lambda: probe.status("teleop_input")["driver"] == "operator", "it hands over")
        low = probe.tool[2]
        probe.glide([0, 0, 0.1])
        until(lambda: probe.tool[2] > low + 0.05, "the operator has lifted the arm")
        assert probe.call("recorder/success").success
    commands.report("export", tmp_path / "driven", *out, tmp_path / "round")
    flags = pq.read_table(tmp_path / "round/data/chunk-000/file-000.parquet")[
        "by_policy"
    ].to_pylist()
    assert any(flags) and not flags[-1]


@pytest.mark.slow
def test_it_teleoperates_and_rolls_out_a_policy_that_sees(lerobot, tmp_path):
    need_opengl()
    sight = ("--robot.images=wrist", "--robot.width=64", "--robot.height=48")
    with attended(tmp_path, cameras="wrist") as probe:
        start = probe.tool
        lerobot("teleoperate", *ROBOT, *STICK, "--fps=30", "--teleop_time_s=2")
        assert probe.tool[2] > start[2] + 0.01
        record(lerobot, folder := tmp_path / "set", *sight)
        assert (
            "observation.images.wrist"
            in json.loads((folder / "meta/info.json").read_text())["features"]
        )
        named = (
            "--dataset.repo_id=local/set",
            f"--dataset.root={folder}",
            "--dataset.video_backend=pyav",
        )
        policy = train(
            lerobot, tmp_path, *named, "--policy.type=act", "--policy.push_to_hub=false", steps=5
        )
        top, path = probe.tool, f"--policy.path={policy}/checkpoints/last/pretrained_model"
        rest = (
            "--duration=3",
            "--fps=15",
            "--return_to_initial_position=false",
            "--play_sounds=false",
        )
        lerobot("rollout", "--strategy.type=base", path, *ROBOT, *sight, *rest)
        assert np.linalg.norm(probe.tool - top) > 0.005
    flags = ("--policy-python", PYTHON.absolute(), "--task", "peg", "--robot", "gripper")
    assert commands.report("evaluate", policy, *flags, "--trials", 1)["trials"] == 1
