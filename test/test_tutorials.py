"""The tutorials' commands, in their order and at a small size. A script stands in for the reader.

The browser's part of the first tutorial is followed in copilot_cli/commands/test_play.py.
"""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from copilot_core.files.config import read_mapping
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from copilot_data.bags.bag import Bag
from copilot_nodes.session.supervisor import stop_processes
from surrogate.simulated.habits import load_operators
from surrogate.simulated.operator import SimulatedOperator

from support import cli
from support.bags import demonstrate
from support.bystander import attended
from support.graph import PATIENCE, patient_robot, until
from support.manual import Tutorial, blocks
from support.person import Person
from support.rehearsal import PATIENT, Environment

SCRIPTED = ("--device", "topic", "--console", "off")
FEW_TRIALS = ("--trials", 2, "--no-intent")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MUJOCO_GL", "disable")  # Clips are slow, and tested with the report.


def succeed(words):
    done = cli.run(*words)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def running(words):
    process = subprocess.Popen([*cli.COMMAND, *map(str, words)], stdin=subprocess.DEVNULL)
    try:
        yield process
    finally:
        stop_processes([process])


class Reader(Person):
    """Puts the peg back where it was, as in a cell whose parts are fastened down."""

    def call(self, service, *more, **fields):
        return super().call(service.replace("sim/reset", "sim/again"), *more, **fields)

    def arm(self):
        """Put the peg back first, as the tutorial says: an arm that presses is not armed."""
        self.until_says("robot_bridge", "not armed")
        self.new_scene()
        super().arm()

    def insert(self):
        """Record careful attempts until one succeeds."""
        task, rng = load_task("peg"), np.random.default_rng(0)
        (usual,) = load_operators(task).families["demonstrator"].values()
        careful = usual.model_copy(update={"misjudgement": (0, 0, 0), "tilt_error": 0})
        pilot, lead = (
            SimulatedOperator(careful, task, 1, rng),
            load_robot("lab.yaml").max_tracking_error,
        )
        assert any(self.perform(pilot, lead) for _ in range(4))


def test_feel_the_copilot():
    with Tutorial("play") as tutorial:
        assert tutorial.next("play") == ["play"]  # as test_play.py starts it
        succeed(tutorial.next("evaluate", *FEW_TRIALS))
    assert Path("report/index.html").is_file()


def test_train_on_your_own_bags(tmp_path):
    simulated = ("--device", "sim", "--episodes", 1, "--console", "off")
    simulated += ("--robot", patient_robot(tmp_path))
    with Tutorial("train") as tutorial:
        succeed(tutorial.next("run", *simulated))
        demonstrate(Path("bags"), 5)  # The rest, faster than in real time.
        assert "ep_0006" in succeed(tutorial.next("inspect"))
        succeed(tutorial.next("label"))
        succeed(tutorial.next("train", "--steps", 1))
        succeed(tutorial.next("evaluate", *FEW_TRIALS))
        succeed(tutorial.next("run", *simulated))
        assert "lerobot-train" in succeed(tutorial.next("export", "--outcome", "any"))
    manifest = json.loads(Path("copilot/manifest.json").read_text())
    assert len(manifest["source_bags"]) == 5
    assert Bag(Path("assisted/ep_0001")).labels["copilot_sha256"] == manifest["policy_sha256"]
    for written in ("review/index.html", "evaluation/index.html", "dataset/meta/info.json"):
        assert Path(written).is_file()


def test_run_on_a_real_arm():
    """The steps are those for a real robot, whose cell does not say where its parts are."""
    with Tutorial("real_arm") as tutorial, running(tutorial.next("rehearse", "--no-poses")):
        (cell,) = blocks(tutorial.page, "yaml")
        Path("cell.yaml").write_text(f"{cell}timeouts: {json.dumps(PATIENT)}\n")
        with Environment("cell.yaml") as world:
            until(lambda: world.told, "the arm is up")
            assert "/current_pose" in succeed(tutorial.next("doctor"))
            status, printed = attended(world, *tutorial.next("first-run"))
            assert status == 0, printed

        with running(tutorial.next("teach", *SCRIPTED)) as teaching, Reader() as reader:
            reader.arm()
            reader.insert()
            assert teaching.wait(PATIENCE) == 0
        assert {"fixed", "held"} <= set(read_mapping(Path("parts.yaml")))

        with running(tutorial.next("run", *SCRIPTED)), Reader() as reader:
            reader.arm()
            assert reader.status("robot_bridge")["shadow"] == "true"

        with running(tutorial.next("run", *SCRIPTED)), Reader() as reader:
            reader.arm()
            until(lambda: "gain" in reader.status("copilot"), "the copilot runs")
            reader.insert()
    labels = Bag(max(Path("bags").glob("ep_????"))).labels
    assert (labels["outcome"], labels["copilot"], float(labels["gain"])) == ("success", "peg", 0.5)
