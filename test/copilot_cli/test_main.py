import re
import shlex
import subprocess
import sys
from argparse import ArgumentTypeError
from pathlib import Path

import pytest

from copilot_cli.main import COMMANDS, make_parser
from copilot_core import __version__

from support import cli


def imported_by(*words):
    command = [sys.executable, "-X", "importtime", *words]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip().split(".")[0] for line in done.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    imported = imported_by("-m", "copilot_cli", "--help")
    assert "copilot_cli" in imported
    heavy = {"numpy", "scipy", "sklearn", "torch", "mujoco", "onnxruntime", "rclpy", "pydantic"}
    assert not imported & heavy


def test_no_live_node_imports_torch():
    nodes = "copilot.node recorder.node robot_bridge.node teleop_input.node"
    modules = f"{nodes} robots.drivers.sim teleop_input.sim_device"
    imported = imported_by("-c", "; ".join(f"import copilot_nodes.{m}" for m in modules.split()))
    assert "rclpy" in imported
    assert "torch" not in imported


@pytest.mark.parametrize("module", COMMANDS, ids=lambda module: module.__name__)
def test_each_commands_help_shows_an_example_that_parses(module):
    words = shlex.split(module.EXAMPLE)
    assert make_parser().parse_args(words).execute is module.execute
    assert f"teleop-copilot {module.EXAMPLE}" in cli.run(words[0], "--help").stdout


@pytest.mark.parametrize("words", [[], ["fitt"], ["fit"], ["evaluate", "peg", "--trials", "0"]])
def test_a_bad_command_line_gets_one_line(words):
    assert "--help" in cli.refusal(*words)


def commands():
    return make_parser()._subparsers._group_actions[0].choices


def test_help_lists_every_command_once_and_the_first_five_first():
    listed = re.findall(r"^  ([a-z][a-z-]+) ", make_parser().format_help(), re.MULTILINE)
    assert listed[:5] == ["play", "demo", "run", "train", "export"]
    assert sorted(listed) == sorted(commands())


def test_the_version_is_that_of_the_package():
    assert cli.run("--version").stdout == f"teleop-copilot {__version__}\n"
    root = Path(__file__).resolve().parents[2]
    assert f"<version>{__version__}<" in (root / "package.xml").read_text()
    assert f'version="{__version__}"' in (root / "setup.py").read_text()


def is_a_number(action, text):
    try:
        return isinstance(action.type(text), int | float)
    except (ValueError, ArgumentTypeError):
        return False


@pytest.mark.parametrize(
    "absurd",
    ["1000000000000", "1e12", "9" * 400, "1e-30", "-1", "nan", "inf"],
    ids=lambda text: text[:13],
)
def test_no_flag_takes_an_absurd_number(absurd):
    taken = {
        (name, action.option_strings[0])
        for name, command in commands().items()
        for action in command._actions
        if action.type not in (None, int, float) and is_a_number(action, absurd)
        if not (absurd == "1e-30" and is_a_number(action, "0"))
    }
    assert not taken
