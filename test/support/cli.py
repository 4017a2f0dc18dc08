"""The command, run as a user runs it."""

import json
import subprocess
import sys

from copilot_core.task_file import load_task

COMMAND = [sys.executable, "-m", "copilot_cli"]


def run(*words, **options):
    command = [*COMMAND, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def report(*words):
    done = run(*words, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(*words, **options):
    """Return the one line with which the command refuses."""
    done = run(*words, **options)
    assert done.returncode == 2, done.stderr
    assert len(done.stderr.splitlines()) == 1, done.stderr
    assert done.stderr.startswith("error: ")
    return done.stderr


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def renamed_task(folder):
    """Return the path of a task that is the peg's in all but its name."""
    path = folder / "dowel.yaml"
    path.write_text(load_task("peg").model_copy(update={"name": "dowel"}).model_dump_json())
    return str(path)
