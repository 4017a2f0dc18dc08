import shlex
import subprocess
import sys

import pytest

from copilot_cli.main import COMMANDS, make_parser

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
    modules = "copilot recorder robot_bridge teleop_input robots.drivers.sim devices.sim"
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
