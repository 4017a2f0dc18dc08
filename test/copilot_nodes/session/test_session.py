"""The description of a session that the launch files share with `run`."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from copilot_core.errors import UserError
from copilot_nodes.session import BAD_INPUT, Session, ends_session, misspelt
from copilot_nodes.session.domains import claim_domain
from copilot_nodes.session.supervisor import private_domain

ROOT = Path(__file__).resolve().parents[3]


def test_the_copilot_and_the_recorder_start_only_when_asked_for():
    assert [node.name for node in Session(console="off").nodes()] == [
        "robot_bridge",
        "teleop_input",
    ]
    session = Session(copilot="peg", record="bags", cameras="wrist", parts="parts.yaml")
    names = {node.name for node in session.nodes()} | {"copilot_filter"}
    assert names == {path.name for path in (ROOT / "scripts").iterdir() if os.access(path, os.X_OK)}


def test_launch_arguments_get_their_types_and_a_numeric_id_stays_text():
    text = {
        "gain": "1",
        "copilot": "peg",
        "record": "my bags",
        "operator": "007",
        "network": "True",
    }
    session = Session.from_text(text)
    assert session == Session(copilot="peg", record="my bags", operator="007", network=True)
    words = {word for node in session.nodes() for word in node.ros_arguments()}
    assert {"gain:=1.0", 'operator:="007"', 'record:="my bags"', "seed:=0"} <= words


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("gain", "lots", "gain:=lots is not valid"),
        ("gain", "1.5", "from 0 to 1"),
        ("gain", "nan", "from 0 to 1"),
        ("episodes", "-1", "0 or more"),
        ("network", "maybe", "network:=maybe is not valid"),
        ("device", "topics", "Did you mean topic?"),
        ("namespace", "left-arm", "no ROS namespace"),
    ],
)
def test_a_bad_argument_is_named(name, text, words):
    with pytest.raises(UserError) as caught:
        Session.from_text({name: text})
    assert words in str(caught.value)


def test_a_misspelt_launch_argument_is_pointed_out_and_a_foreign_one_is_not():
    (warning,) = misspelt(["task", "recrod", "use_sim_time"])
    assert "Did you mean record:=?" in warning


def test_a_domain_is_given_out_once_until_it_is_let_go():
    first, lock = claim_domain(range(30, 60))
    with lock, pytest.raises(UserError, match="in use"):
        claim_domain([int(first)])
    again, lock = claim_domain([int(first)])
    lock.close()
    assert again == first
    assert private_domain() != private_domain()


def test_only_a_copilot_that_had_started_may_die_alone():
    assert not ends_session("copilot", -9)
    assert ends_session("copilot", BAD_INPUT)
    assert all(ends_session(name, 0) for name in ("robot_bridge", "teleop_input", "recorder"))


def test_a_python_without_our_dependencies_can_describe_a_session_and_says_what_it_lacks():
    def bare(*words):
        command, environment = [sys.executable, "-S", *words], {"PYTHONPATH": str(ROOT)}
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    described = bare("-c", "from copilot_nodes.session import Session; print(Session().nodes())")
    assert "robot_bridge" in described.stdout
    for done in (bare(ROOT / "scripts" / "copilot"), bare("-m", "copilot_cli", "inspect", ".")):
        assert done.returncode == BAD_INPUT
        assert "activate the virtual environment" in done.stderr
        assert len(done.stderr.splitlines()) == 1
