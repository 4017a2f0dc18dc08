"""The rehearsal arm as a process, and profiles for it that a busy machine does not trip."""

import json
import os
import shutil
import subprocess
import sys
from collections import deque
from contextlib import contextmanager

import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, WrenchStamped

from copilot_core.robot import load_robot
from copilot_nodes.session import NodeSpec
from copilot_nodes.session.supervisor import node_command, stop_processes

from support.graph import Probe, until
from support.interfaces import with_interfaces

_INSIDE = "TELEOP_COPILOT_TEST_INSIDE"
PATIENT = {"operator": 5, "copilot": 5, "robot": 5, "answer": 90}
FED = {  # sections that make `rehearsal` an admittance controller, which the bridge feeds
    "controller": "admittance",
    "compliance": {"damping": 300, "angular_damping": 3.7},
    "ros2": {"wrench_feed": "ft_sensor_wrench"},
}
CELL = {"workspace_low": [0.2, -0.35, 0.0], "workspace_high": [0.8, 0.35, 0.5]}


def profile(folder, extends, name="lab", **sections):
    """Write a profile that may be armed, and return its path."""
    path, keys = folder / f"{name}.yaml", {"extends": str(extends), "timeouts": PATIENT} | sections
    keys["limits"] = CELL | sections.get("limits", {})
    keys["wrench"] = {"verified": True} | sections.get("wrench", {})
    path.write_text(json.dumps(keys))
    return str(path)


def commissioned(name):
    """Return a shipped real profile as if it had been through `first-run`."""
    robot = load_robot(name)
    wrench = robot.wrench.model_copy(update={"verified": True})
    return robot.model_copy(update={"wrench": wrench, "unset_limits": ()})


@contextmanager
def rehearsal(robot, namespace="/", **parameters):
    """Run the arm. `parameters` may be task, seed, hidden, and parts to keep poses back."""
    command = node_command(NodeSpec("rehearsal", {"robot": robot, **parameters}), namespace)
    process = subprocess.Popen(command, env=os.environ, stdin=subprocess.DEVNULL)
    try:
        yield process
    finally:
        stop_processes([process])


class Environment(Probe):
    """Does to the rehearsal arm what the world does to a real one."""

    def __init__(self, robot):
        super().__init__()
        self.fed, self._heights = None, deque([0.0], maxlen=20)
        self.node.create_subscription(PoseStamped, "sim/tool_pose", self._on_tool, 1)
        self._pushes = self.node.create_publisher(WrenchStamped, "sim/push", 1)
        self.node.create_subscription(
            DiagnosticStatus, "sim/gripper", lambda message: self._on_status(message, "hand"), 1
        )
        if feed := load_robot(robot).ros2.wrench_feed:
            self.node.create_subscription(WrenchStamped, feed, self._on_feed, 1)

    def push(self, force):
        message = WrenchStamped()
        message.wrench.force.x, message.wrench.force.y, message.wrench.force.z = map(float, force)
        until(self._pushes.get_subscription_count, "the arm can be pushed")
        self._pushes.publish(message)

    @property
    def height(self):
        return self._heights[-1]

    @property
    def told(self):
        status = self.diagnostics.get("/rehearsal")
        return status and {pair.key: pair.value for pair in status.values}

    def is_at_rest(self):
        heights = list(self._heights)
        return max(heights) - min(heights) < 0.0002

    def settle(self):
        """Wait until the arm has had time to start moving, and is at rest."""
        self._heights.clear()
        until(lambda: len(self._heights) == self._heights.maxlen, "the arm reports")
        until(self.is_at_rest, "the arm is at rest")

    def reflex(self):
        self.call("sim/reflex")

    def blind(self):
        self.call("sim/blind")

    def _on_tool(self, message):
        self._heights.append(message.pose.position.z)

    def _on_feed(self, message):
        self.fed = [message.wrench.force.x, message.wrench.force.y, message.wrench.force.z]

    def _publish(self):
        """It is no device."""


def rerun(request, interfaces=False, private_network=False):
    """Run this test again in a process with the vendors' interfaces, or with no network.

    Return False in that process, where the test goes on.
    """
    if os.environ.get(_INSIDE):
        return False
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-qx",
        "--tb=short",
        "-m",
        "",
        "-p",
        "no:cacheprovider",
    ]
    command.append(f"{request.path}::{request.node.name}")
    environment = dict(os.environ)
    if interfaces:
        environment = with_interfaces(request.config.cache.mkdir("interfaces"))
    if private_network:
        private = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
            pytest.skip("this computer gives no private network namespace")
        command = private + command
    done = subprocess.run(command, env=environment | {_INSIDE: "1"}, capture_output=True, text=True)
    assert done.returncode == 0 and "1 passed" in done.stdout, done.stdout[-6000:] + done.stderr
    return True
