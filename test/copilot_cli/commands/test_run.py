"""However `run` ends, it leaves no process and no half bag."""

import os
import signal
import subprocess

import pytest

from copilot_data.bags.bag import Bag

from support import cli
from support.graph import PATIENCE, Probe, children_of, patient_robot, process_state, until


@pytest.fixture
def session(tmp_path):
    """Yield a `run` whose four nodes have just been started, and their process ids."""
    flags = ["--robot", patient_robot(tmp_path), "--device", "topic", "--copilot", "peg"]
    command = [*cli.COMMAND, "run", *flags, "--console", "off", "--record", tmp_path / "bags"]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
    with process:
        try:
            assert any(line.startswith("started") for line in process.stderr)
            nodes = children_of(process.pid)
            assert len(nodes) == 4
            yield process, nodes
        finally:
            process.terminate()


def end(process, nodes, number):
    os.killpg(process.pid, number)
    said = process.communicate(timeout=PATIENCE)[1]
    assert "Traceback" not in said
    until(lambda: not any(map(process_state, nodes)), "every node has gone")
    return process.returncode


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_open_episode_is_kept_as_interrupted(session, tmp_path, number):
    with Probe() as probe:
        probe.press()
        until(lambda: probe.call("recorder/start").success, "the recorder starts")
        probe.move([0, 0, 0.01])
        assert end(*session, number) == (0 if number == signal.SIGINT else -number)
    bag = Bag(tmp_path / "bags" / "ep_0001")
    assert bag.labels["outcome"] == "interrupted"
    assert any(message.topic == "/operator/pose" for message in bag.messages())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_it_can_be_ended_while_the_nodes_are_still_starting(session, number):
    assert end(*session, number) == (0 if number == signal.SIGINT else -number)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--task", "pegg"], "Did you mean peg?"),
        (["--robot", "absent.yaml"], "cannot read absent.yaml"),
        (["--copilot", "."], "is not a copilot"),
        (["--gain", "2"], "from 0 to 1"),
        (["--record", "/dev/null/bags"], "cannot record into"),
        (["--recrod", "bags"], "unrecognized arguments"),
    ],
)
def test_bad_input_is_refused_once_before_any_node_starts(tmp_path, flags, words):
    assert words in cli.refusal("run", *flags, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_folder_that_holds_no_copilot_is_refused(tmp_path):
    flags = ["--copilot", tmp_path, "--record", tmp_path / "bags"]
    assert "manifest.json" in cli.refusal("run", *flags)
    assert not (tmp_path / "bags").exists()


def test_an_impossible_domain_is_refused(monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", "lab")
    assert "ROS_DOMAIN_ID is lab" in cli.refusal("run")
