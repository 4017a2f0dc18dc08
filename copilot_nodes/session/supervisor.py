"""Starting and stopping a session's processes without `ros2 launch`."""

import atexit
import importlib.util
import os
import subprocess
import sys
import time
from collections.abc import Collection
from typing import IO, Self

from copilot_core.errors import UserError, install
from copilot_nodes.session import (
    COPILOT_DIED,
    PARENT_VARIABLE,
    NodeSpec,
    Session,
    ends_session,
    exit_status,
)
from copilot_nodes.session.domains import claim_domain

_GRACE = 10.0  # s that a node gets to finish its work
_PRIVATE = range(215, 232)  # Labs use low domains, and 102 to 214 fall on Linux's ephemeral ports.


def require_ros() -> None:
    """Refuse to go on where rclpy is not installed."""
    if importlib.util.find_spec("rclpy") is None:
        raise UserError(
            "ROS 2 is not available: source your ROS's setup.bash, or on a machine without ROS "
            f"{install('ros-wheels')}."
        )


def private_domain() -> str:
    """Return a domain that is this process's until it ends; a new one at each call."""
    # Starting by process id keeps clear of the nodes of a run that has only just been killed.
    domain, lock = claim_domain(sorted(_PRIVATE, key=lambda d: (d - os.getpid()) % len(_PRIVATE)))
    atexit.register(lock.close)
    return domain


def node_command(node: NodeSpec, namespace: str) -> list[str]:
    """Return the command line of one node."""
    command = [sys.executable, "-m", f"copilot_nodes.{node.name}.node", "--ros-args"]
    return [*command, "-r", f"__ns:={namespace}", *node.ros_arguments()]


def stop_processes(processes: Collection[subprocess.Popen[bytes]]) -> None:
    """Ask each node to stop, in order, and kill those that have not in good time."""
    for process in processes:
        process.terminate()  # SIGINT would draw a traceback from one that is still importing.
    deadline = time.monotonic() + _GRACE
    for process in processes:
        try:
            process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


class Graph:
    """A running session. As a context manager, it leaves no process behind."""

    def __init__(self, session: Session, domain: str | None = None, log: IO[str] | None = None):
        """Start the nodes, in the DDS `domain` if one is given, writing to `log` or to stderr."""
        require_ros()
        environment = {"RCUTILS_CONSOLE_OUTPUT_FORMAT": "[{name}] {message}", **os.environ}
        environment |= session.environment() | ({"ROS_DOMAIN_ID": domain} if domain else {})
        environment[PARENT_VARIABLE] = str(os.getpid())  # We may die before a node can look.
        self._log = log or sys.stderr
        self.processes = {
            node.name: subprocess.Popen(
                node_command(node, session.ros_namespace),
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C comes to us, and we stop them in order.
            )
            for node in session.nodes()
        }
        self._running = dict(self.processes)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def poll(self) -> int | None:
        """Return the exit status of the node that ended the session; None while it goes on."""
        for name, process in list(self._running.items()):
            if process.poll() is None:
                continue
            status = exit_status(process.returncode)
            if ends_session(name, status):
                if status < 0:
                    self._say(f"error: {name} was killed by signal {-status}.")
                return status if status >= 0 else 1
            del self._running[name]
            self._say(f"warning: {COPILOT_DIED}")
        return None

    def _say(self, line: str) -> None:
        print(line, file=self._log, flush=True)

    def wait(self) -> int:
        """Wait for the session to end, and return its exit status."""
        while (status := self.poll()) is None:
            time.sleep(0.1)
        return status

    def stop(self) -> None:
        """Stop every node: the bridge first, so that the arm holds before anything else goes."""
        stop_processes(self.processes.values())
