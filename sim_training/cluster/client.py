"""The `JobRunner` of a Ray cluster to which this process is connected."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from copilot_core.errors import UserError, first_line
from sim_training.cluster.serialization import deserialize, serialize, versions

T = TypeVar("T")
_RETRIES = 4  # of a job whose process or node has died
_AHEAD = 4  # jobs sent for each that can run, so that one slow job leaves no core idle
_GLANCE = 2.0  # s between two looks at the nodes


def _entry() -> Callable[[dict[str, str], bytes], tuple[str, bytes | str]]:
    """Return what a node runs. Being nested, it is sent whole, and needs nothing of ours there."""

    def run(expected: dict[str, str], serialized: bytes) -> tuple[str, bytes | str]:
        import socket
        import sys

        try:
            from sim_training.cluster.serialization import work
        except ImportError as error:
            return socket.gethostname(), (
                f"{sys.executable} cannot import {error.name}: install this version of "
                "teleop_copilot there, and start Ray from its environment."
            )
        return socket.gethostname(), work(expected, serialized)

    return run


class Cluster:
    """Sends jobs to the nodes. Ray runs those of a lost node again on another."""

    def __init__(self, say: Callable[[str], object], cores: int) -> None:
        """Check every node that takes jobs, so that a wrong one is named before any work."""
        self._say, self._nodes = say, _working_nodes()
        self._cores = min([cores, *(count for _, count in self._nodes.values())])
        self._run: Any = ray.remote(max_retries=_RETRIES, num_cpus=self._cores)(_entry())
        self._waiting = False
        checks = [
            self._run.options(
                num_cpus=0, scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=True)
            ).remote(versions(), serialize((int, ())))
            for node in self._nodes
        ]
        for check in checks:
            self._result(check)

    def __call__(self, function: Callable[..., T], jobs: Sequence[tuple[Any, ...]]) -> Iterator[T]:
        """Yield each job's result, in order."""
        unsent, sent = deque(jobs), deque[Any]()
        try:
            while unsent or sent:
                places = sum(count // self._cores for _, count in self._nodes.values())
                while unsent and len(sent) < _AHEAD * max(places, 1):
                    serialized = serialize((function, tuple(unsent.popleft())), self._cores)
                    sent.append(self._run.remote(versions(), serialized))
                result = self._result(sent[0])
                sent.popleft()
                yield result
        finally:
            for job in sent if ray.is_initialized() else ():
                ray.cancel(job)

    def _result(self, job: Any) -> Any:
        while not ray.wait([job], timeout=_GLANCE)[0]:
            self._glance()
        self._glance()
        try:
            node, answer = ray.get(job)
        except ray.exceptions.RayTaskError:
            raise  # A fault in the job's own code, which its traceback shows.
        except ray.exceptions.RayError as error:
            raise UserError(
                f"the cluster could not finish a job ({first_line(error)}): see to its nodes and "
                "their memory, then run the same command."
            ) from error
        if isinstance(answer, str):
            raise UserError(f"on the node {node}: {answer}")
        return deserialize(answer)

    def _glance(self) -> None:
        before, self._nodes = self._nodes, _working_nodes()
        for node in before.keys() - self._nodes.keys():
            self._say(f"warning: the node {before[node][0]} is lost; its jobs will run again.")
        stuck = all(count < self._cores for _, count in self._nodes.values())
        if stuck and not self._waiting:
            self._say(f"waiting for a node with {self._cores} CPU(s) to join the cluster")
        self._waiting = stuck


def _working_nodes() -> dict[str, tuple[str, int]]:
    """Return the name and the CPUs of each living node that has any, by its ID."""
    return {
        node["NodeID"]: (node["NodeManagerHostname"], int(node["Resources"]["CPU"]))
        for node in ray.nodes()
        if node["Alive"] and node["Resources"].get("CPU", 0) >= 1
    }
