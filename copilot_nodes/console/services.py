"""The other nodes' services, for coroutines in the server's thread."""

import asyncio
from typing import Any

from rcl_interfaces.srv import SetParameters
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_srvs.srv import SetBool, Trigger

from copilot_nodes.console.board import Setup
from copilot_nodes.console.desk import Answer

_PATIENCE = 10.0  # s; closing a long bag is the slowest
_DISCOVERY = 2.0  # s that a node which has only just started is given to be found


class RosServices:
    """Every client is made at the start, so that a stop does not wait for discovery."""

    def __init__(self, node: Node, setup: Setup) -> None:
        names = [f"robot/{name}" for name in ("stop", "recover", "home", "reset", "arm")]
        kinds = dict.fromkeys(names if setup.profile.real else [*names, "sim/reset"], Trigger)
        if setup.record:
            names = ["start", "success", "failure", "discard", "undo"]
            kinds |= {f"recorder/{name}": Trigger for name in names}
            kinds["recorder/set_parameters"] = SetParameters
        if setup.copilot:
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
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        if not (answer := await self._call(f"{node}/set_parameters", request)):
            return _unanswered(node)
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
