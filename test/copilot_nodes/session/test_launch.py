"""Both launch files, loaded as `ros2 launch` loads them."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from copilot_core.errors import UserError
from copilot_nodes.session import BAD_INPUT
from copilot_nodes.session.supervisor import stop_processes

from support.graph import Probe, patient_robot, until
from support.launching import load

ROOT = Path(__file__).resolve().parents[3]
TELEOP, ASSISTED = (ROOT / "launch" / f"{name}.launch.py" for name in ("teleop", "assisted"))


def start(node):
    """Start a node with the command line that launch_ros makes."""
    assert node.package == "teleop_copilot"
    names = ["-r", f"__node:={node.name}", "-r", f"__ns:={node.namespace}"]
    words = ["--ros-args", *node.ros_arguments, "--ros-args", *names]
    command = [sys.executable, ROOT / "scripts" / node.executable, *words]
    return subprocess.Popen(command, env=os.environ | node.additional_env)


def test_with_no_arguments_only_the_assisted_one_has_a_copilot(monkeypatch):
    plain, assisted = (load(path, monkeypatch)[1] for path in (TELEOP, ASSISTED))
    assert set(plain) == {"robot_bridge", "teleop_input", "console"}
    assert set(assisted) == {*plain, "copilot"}
    assert 'copilot:="peg"' in assisted["copilot"].ros_arguments
    assert 'copilot:="nut"' in load(ASSISTED, monkeypatch, task="nut")[1]["copilot"].ros_arguments


def test_the_nodes_that_it_describes_drive_an_arm(monkeypatch, tmp_path):
    given = {"robot": patient_robot(tmp_path), "device": "topic", "console": "off"}
    _, nodes = load(ASSISTED, monkeypatch, namespace="left", gain="0.5", **given)
    processes = [start(node) for node in nodes.values()]
    try:
        with Probe("/left") as probe:
            probe.press()
            probe.move([0, 0, 0.01])
            until(lambda: probe.status("copilot").get("gain") == "0.5", "the copilot has its gain")
    finally:
        stop_processes(processes)


@pytest.mark.parametrize(
    ("path", "given", "words"),
    [(TELEOP, {"copilot": "peg"}, "use assisted.launch.py"), (ASSISTED, {"gain": "2"}, "0 to 1")],
)
def test_a_bad_argument_is_refused(monkeypatch, path, given, words):
    with pytest.raises(UserError, match=words):
        load(path, monkeypatch, **given)


def test_a_nodes_exit_ends_the_launch_unless_it_is_a_copilot_that_died(monkeypatch):
    context, nodes = load(ASSISTED, monkeypatch)

    def ended(name, returncode):
        return nodes[name].on_exit(SimpleNamespace(returncode=returncode), context)

    assert ended("copilot", -signal.SIGKILL) is None
    assert type(ended("teleop_input", 0)).__name__ == "Shutdown"
    for name, returncode in (("copilot", BAD_INPUT), ("robot_bridge", -signal.SIGKILL)):
        with pytest.raises(UserError, match=f"{name} failed"):
            ended(name, returncode)
