"""The other nodes' services, for coroutines in the server's thread."""

import asyncio
import os
import subprocess
from typing import Any

from rcl_interfaces.srv import SetParameters
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_srvs.srv import SetBool, Trigger

from copilot_nodes.console.topic_cache import Answer, Setup, TopicCache
from copilot_nodes.session import PARENT_VARIABLE, NodeSpec
from copilot_nodes.session.supervisor import node_command, stop_processes

_PATIENCE = 10.0  # s; closing a long bag is the slowest
_START = 60.0  # s that a copilot node is given to start
_DISCOVERY = 2.0  # s that a node which has only just started is given to be found
_OF_SIMULATOR = ("sim/reset", "sim/again")


class RosServices:
    """Every client is made at the start, so that a stop does not wait for discovery."""

    def __init__(self, node: Node, setup: Setup, cache: TopicCache) -> None:
        self._setup, self._cache, self._namespace = setup, cache, node.get_namespace()
        self._copilots: list[subprocess.Popen[bytes]] = []
        names = [f"robot/{name}" for name in ("stop", "recover", "home", "reset", "arm")]
        kinds = dict.fromkeys(names if setup.profile.real else [*names, *_OF_SIMULATOR], Trigger)
        if setup.record:
            names = ["start", "success", "failure", "discard", "undo", "list"]
            kinds |= {f"recorder/{name}": Trigger for name in names}
            kinds["recorder/set_parameters"] = kinds["recorder/relabel"] = SetParameters
        if setup.copilot or setup.record:  # One may be trained from what is recorded.
            kinds |= {"copilot/enable": SetBool, "copilot/set_parameters": SetParameters}
            kinds["copilot/fade"] = Trigger
        self._clients = {name: node.create_client(kind, name) for name, kind in kinds.items()}

    async def trigger(self, service: str) -> Answer:
        """Call a Trigger."""
        answer = await self._call(service, Trigger.Request())
        return (answer.success, answer.message) if answer else _unanswered(service)

    async def enable_copilot(self, on: bool) -> Answer:
        """Call `copilot/enable`."""
        answer = await self._call("copilot/enable", SetBool.Request(data=on))
        return (answer.success, answer.message) if answer else _unanswered("copilot")

    async def set_parameter(self, node: str, name: str, value: float | str) -> Answer:
        """Set one of a node's parameters."""
        return await self._set(f"{node}/set_parameters", name, value)

    async def relabel(self, episode: str, outcome: str) -> Answer:
        """Call `recorder/relabel`."""
        return await self._set("recorder/relabel", episode, outcome)

    async def start_copilot(self, folder: str) -> Answer:
        """Start a copilot node, at a gain of 0, and wait until it is heard. It ends with ours."""
        task, robot = self._setup.given
        node = NodeSpec("copilot", {"task": task, "robot": robot, "copilot": folder, "gain": 0.0})
        process = subprocess.Popen(
            node_command(node, self._namespace),
            env=os.environ | {PARENT_VARIABLE: str(os.getpid())},
            stdin=subprocess.DEVNULL,
        )
        self._copilots.append(process)
        give_up = self._cache.clock() + _START
        while not self._cache.status("copilot/status"):
            if process.poll() is not None or self._cache.clock() > give_up:
                process.kill()
                return False, "the copilot did not start: look at the terminal"
            await asyncio.sleep(0.1)
        return True, ""

    def close(self) -> None:
        """Stop the nodes that were started here."""
        stop_processes(self._copilots)

    async def _set(self, service: str, name: str, value: float | str) -> Answer:
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        if not (answer := await self._call(service, request)):
            return _unanswered(service)
        return answer.results[0].successful, answer.results[0].reason

    async def _call(self, service: str, request: Any) -> Any:
        client, loop = self._clients[service], asyncio.get_running_loop()
        give_up, answered = loop.time() + _DISCOVERY, asyncio.Event()
        while not client.service_is_ready():
            if loop.time() > give_up:
                return None
            await asyncio.sleep(0.02)
        future = client.call_async(request)
        future.add_done_callback(lambda _: loop.call_soon_threadsafe(answered.set))
        try:
            await asyncio.wait_for(answered.wait(), _PATIENCE)
        except TimeoutError:
            client.remove_pending_request(future)
            return None
        return future.result()


def _unanswered(service: str) -> Answer:
    return False, f"the {service.partition('/')[0]} does not answer: look at the terminal"
