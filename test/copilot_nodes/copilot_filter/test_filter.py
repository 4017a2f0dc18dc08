"""The copilot alone: its logic, and the node between a lab's topics."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, TwistStamped, WrenchStamped
from numpy.testing import assert_allclose

from copilot_core.bundle import Copilot
from copilot_core.corrector import Corrector
from copilot_core.inbox import Sample
from copilot_core.robot import load_robot
from copilot_nodes.copilot_filter.filters import Filter, State
from copilot_nodes.ros.messages import fill, to_sample
from copilot_nodes.session.supervisor import stop_processes

from support.graph import Probe, patient_robot, until
from support.launching import load

ROOT = Path(__file__).resolve().parents[3]
ROBOT, DT, SPEED, FLOOR = load_robot("gripper"), 0.01, 0.02, 0.1
DOWN = [1.0, 0.0, 0.0, 0.0]


def touching(target):
    """Return the pose and the wrench of a spring of 1000 N/m over a rigid floor."""
    sunk = max(FLOOR - target[2], 0)
    return [*target[:2], target[2] + sunk, *DOWN], [0, 0, 1000 * sunk + 1e-9 * target[2], 0, 0, 0]


class Lab:
    """An operator who comes down on the floor and pushes on, and a controller that integrates."""

    def __init__(self, kind, sign=1, axes="base"):
        copilot = Copilot("any")
        self.corrector = Corrector(copilot.working_on(copilot.manifest.task, ROBOT), ROBOT, 1.0)
        self.filter, self.kind, self.now = Filter(self.corrector, ROBOT, sign, axes), kind, 0.0
        self.wanted, self.target = np.array([[0.5, 0, FLOOR + 0.01]] * 2)
        self.reads = sign * np.tile([1, -1, -1] if axes == "tool" else [1, 1, 1], 2)
        self.frame = "sensor" if axes == "tool" else "world"

    def run(self, seconds, speed=SPEED, **spoilt):
        for _ in range(round(seconds / DT)):
            self.now += DT
            self.wanted[2] -= speed * DT
            pose, wrench = touching(self.target)
            felt = Sample(list(self.reads * wrench), frame=self.frame)
            state = State(Sample(pose, frame="world"), felt)._replace(**spoilt)
            if self.kind == "pose":
                command = Sample([*self.wanted, *DOWN], frame="world")
                self.target = np.array(self.filter.pose(command, state, self.now)[:3])
            else:
                command = Sample([0, 0, -speed, 0, 0, 0], frame="world")
                self.target += DT * np.array(self.filter.twist(command, state, self.now)[:3])
        return self.target - self.wanted


@pytest.mark.parametrize("kind", ["pose", "twist"])
@pytest.mark.parametrize(("sign", "axes"), [(1, "base"), (-1, "tool")])
def test_it_eases_a_press_and_gives_all_of_that_back(kind, sign, axes):
    lab = Lab(kind, sign, axes)
    assert_allclose(lab.run(0.4), 0, atol=1e-12)
    assert lab.run(1.2)[2] > 0.005
    assert lab.corrector.report[:2] == ("assisting", True)
    assert_allclose(lab.run(2, speed=-SPEED), 0, atol=1e-5)


@pytest.mark.parametrize("kind", ["pose", "twist"])
@pytest.mark.parametrize(
    ("spoilt", "words"),
    [
        ({"pose": None}, "nothing has come on robot/pose"),
        ({"pose": Sample([0.5, 0, FLOOR, *DOWN], age=1, frame="world")}, "robot/pose is stale"),
        ({"pose": Sample([np.nan] * 7, frame="world")}, "NaN"),
        ({"wrench": Sample([0.0] * 6, frame="flange")}, "frame 'flange', not 'world'"),
    ],
)
def test_with_a_bad_state_the_command_passes_through(kind, spoilt, words):
    lab = Lab(kind)
    assert lab.run(1.6)[2] > 0.005
    assert_allclose(lab.run(1.2, **spoilt), 0, atol=1e-9)
    assert words in lab.corrector.report.reason


@pytest.mark.parametrize(("kind", "message"), [("pose", PoseStamped), ("twist", TwistStamped)])
def test_the_launch_files_node_answers_each_command_and_no_more(
    kind, message, monkeypatch, tmp_path
):
    topics = {"command": "/hand", "corrected": "/target", "pose": "/tool", "wrench": "/force"}
    given = {"type": kind, "robot": patient_robot(tmp_path)} | topics
    (node,) = load(ROOT / "launch/filter.launch.py", monkeypatch, **given)[1].values()
    words = [sys.executable, ROOT / "scripts" / node.executable, "--ros-args", *node.ros_arguments]
    process, heard = subprocess.Popen(words, env=os.environ | node.additional_env), []
    try:
        with Probe() as probe:
            kinds = {"/hand": message, "/tool": PoseStamped, "/force": WrenchStamped}
            outlets = {t: probe.node.create_publisher(k, t, 10) for t, k in kinds.items()}
            probe.node.create_subscription(message, "/target", heard.append, 1000)
            probe.node.create_subscription(
                DiagnosticStatus, "/copilot_filter/status", lambda m: probe._on_status(m), 1
            )

            def send(topic, values):
                fill(sent := kinds[topic](), [float(value) for value in values], 7, "world")
                sent.header.stamp = probe.node.get_clock().now().to_msg()
                outlets[topic].publish(sent)

            def command(height):
                send(
                    "/hand", [0.5, 0, height, *DOWN] if kind == "pose" else [0, 0, -SPEED, 0, 0, 0]
                )

            probe.until_says("copilot_filter", "waiting for a command on /hand")
            assert not heard
            until(lambda: command(0.11) or heard, "a command comes back")
            probe.until_says("copilot_filter", "nothing has come on /tool")
            assert to_sample(heard[0], 0).values[2] == (0.11 if kind == "pose" else -SPEED)
            assert heard[0].header.frame_id == "world"

            began = time.monotonic()

            def assists():
                height = FLOOR + 0.01 - SPEED * (time.monotonic() - began)
                for topic, values in zip(
                    ("/tool", "/force"), touching([0.5, 0, height]), strict=True
                ):
                    send(topic, values)
                command(height)
                return probe.status("copilot_filter")["message"] == "assisting"

            until(assists, "it assists")
            probe.until_says("copilot_filter", "waiting for a command")
            heard.clear()
            send("/hand", [np.nan] * (7 if kind == "pose" else 6))
            probe.until_says("copilot_filter", "a command was dropped")
            assert not heard
    finally:
        stop_processes([process])
