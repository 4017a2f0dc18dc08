"""The rehearsal arm as a process, and profiles for it that a busy machine does not trip."""

import json
import os
import subprocess
from contextlib import contextmanager

from copilot_nodes.session import NodeSpec
from copilot_nodes.supervisor import node_command, stop_processes

PATIENT = {"operator": 5, "copilot": 5, "robot": 3, "answer": 90}


def profile(folder, extends, name="lab", **sections):
    """Write a profile, and return its path."""
    path = folder / f"{name}.yaml"
    path.write_text(json.dumps({"extends": str(extends), "timeouts": PATIENT} | sections))
    return str(path)


@contextmanager
def rehearsal(robot, namespace="/", **parameters):
    """Run the arm. `parameters` may be task, seed, hidden, and parts to keep poses back."""
    command = node_command(NodeSpec("rehearsal", {"robot": robot, **parameters}), namespace)
    process = subprocess.Popen(command, env=os.environ, stdin=subprocess.DEVNULL)
    try:
        yield process
    finally:
        stop_processes([process])
