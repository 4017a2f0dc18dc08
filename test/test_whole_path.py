"""From a bare arm to an assisted session, by the commands that a lab types.

The arm is the rehearsal one, on the franka_ros2 and CRISP topics, with dynamics that no command
is told. The operator is simulated.
"""

import subprocess
import time
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest

from copilot_core.bundle import Copilot
from copilot_core.files.config import read_mapping
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from copilot_data.bags.bag import Bag, find_bags
from copilot_data.bags.streams import read_contents
from copilot_nodes.session.supervisor import stop_processes
from surrogate.simulated.habits import load_operators
from surrogate.simulated.operator import SimulatedOperator

from support.cli import COMMAND, report
from support.graph import until
from support.person import Person
from support.rehearsal import profile

HIDDEN = {
    "stiffness": 750,
    "damping": 60,
    "angular_stiffness": 9,
    "angular_damping": 0.6,
    "delay": 0.04,
    "friction": 0.5,
    "payload": 0.1,
    "gripper_lag": 0.1,
    "gripper_speed": 0.08,
}


@contextmanager
def running(*words):
    process = subprocess.Popen([*COMMAND, *map(str, words)], stdin=subprocess.DEVNULL)
    try:
        yield process
    finally:
        stop_processes([process])


class Lab:
    """One cell, with its parts fastened down, and the files that it gathers."""

    def __init__(self, folder):
        task = load_task("peg")
        layout = task.layout.model_copy(update={"position_spread": 0.0})
        self.task, self.task_file = task.model_copy(update={"layout": layout}), folder / "task.yaml"
        self.task_file.write_text(self.task.model_dump_json())
        self.robot = profile(folder, "rehearsal")
        self.hidden = profile(folder, self.robot, "hidden", dynamics=HIDDEN)
        self.parts, self.bags = folder / "parts.yaml", folder / "bags"
        self.identified, self.copilot = folder / "identified.yaml", folder / "copilot"
        self._rng = np.random.default_rng(0)

    def flags(self, robot=None):
        robot = robot or self.robot
        return "--task", self.task_file, "--robot", robot, "--device", "topic", "--console", "off"

    @contextmanager
    def session(self, *words):
        """Start the arm and a command, and yield its process and the operator."""
        arm = ("--robot", self.robot, "--hidden", self.hidden, "--task", self.task_file)
        with (
            running("rehearse", *arm, "--no-poses"),
            running(*words) as process,
            Person() as person,
        ):
            yield process, person

    def perform(self, person, **habits):
        (usual,) = load_operators(self.task).families["demonstrator"].values()
        pilot = SimulatedOperator(usual.model_copy(update=habits), self.task, 1, self._rng)
        return person.perform(pilot, load_robot(self.robot).max_tracking_error)


def teach(lab):
    words = ("teach", lab.bags.with_name("teaching"), "--live", *lab.flags(), "--out", lab.parts)
    with lab.session(*words) as (process, person):
        person.arm()
        carefully = partial(lab.perform, person, misjudgement=(0, 0, 0), tilt_error=0)
        assert any(carefully() for _ in range(4))
        assert process.wait(90) == 0
    taught = read_mapping(lab.parts)["fixed"]["taught"]["position"]
    np.testing.assert_allclose(taught[:2], lab.task.layout.fixed, atol=0.004)


def record(lab):
    with lab.session("run", *lab.flags(), "--parts", lab.parts, "--record", lab.bags) as (
        _,
        person,
    ):
        person.arm()
        outcomes = []
        while len(outcomes) < 3 or not any(outcomes):
            assert len(outcomes) < 8
            outcomes.append(lab.perform(person))


def identify(lab):
    found = report("identify", lab.bags, "--robot", lab.robot, "--out", lab.identified)
    print(found)
    assert found["dynamics"]["stiffness"] == pytest.approx(HIDDEN["stiffness"], rel=0.1)
    assert found["dynamics"]["delay"] == pytest.approx(HIDDEN["delay"], abs=1 / 15)


def train(lab):
    flags = ("--task", lab.task_file, "--robot", lab.identified, "--out", lab.copilot)
    report("train", lab.bags, *flags, "--steps", 10_000)
    assert Copilot(lab.copilot).spec.compliance == load_robot(lab.identified).measured


def assist(lab):
    assisted = lab.bags.with_name("assisted")
    more = ("--parts", lab.parts, "--copilot", lab.copilot, "--record", assisted)
    with lab.session("run", *lab.flags(lab.identified), *more) as (process, person):
        person.arm()
        until(lambda: "gain" in person.status("copilot"), "the copilot runs")
        print("assisted success:", lab.perform(person))
        assert process.poll() is None
    bag = Bag(find_bags(assisted)[0])
    assert bag.assisted
    assert read_contents(bag).streams["/copilot/residual"].values[:, :2].any()  # only on contact


def replay(lab):
    (bag, *_) = (path for path in find_bags(lab.bags) if Bag(path).labels["outcome"] == "success")
    with lab.session("replay", bag, *lab.flags()) as (process, person):
        until(lambda: "/replay" in person.diagnostics and person.tool is not None, "it is up")
        start, person.engaged = person.tool, True
        until(lambda: "to be armed" in person.diagnostics["/replay"].message, "it asks for arming")
        person.engaged = False
        person.arm()
        until(lambda: "hold the deadman" in person.diagnostics["/replay"].message, "it waits")
        time.sleep(0.5)
        assert np.linalg.norm(person.tool - start) < 0.005
        person.press()
        assert process.wait(120) == 0
        np.testing.assert_allclose(person.tool[:2], lab.task.layout.fixed, atol=0.01)


@pytest.mark.slow
def test_teach_record_identify_train_assist_and_replay(tmp_path):
    lab = Lab(tmp_path)
    for step in (teach, record, identify, train, assist, replay):
        step(lab)
