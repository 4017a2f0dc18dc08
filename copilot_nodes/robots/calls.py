"""Services and actions of other nodes, called without blocking."""

from collections.abc import Generator
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient

from copilot_core.errors import UserError
from copilot_nodes.robots import wait
from copilot_nodes.ros.interfaces import interface
from copilot_nodes.ros.node import RigNode

Answer = Generator[str, None, Any]


class Service:
    """A client. It is made early, so that discovery is over when it is needed."""

    def __init__(self, node: RigNode, kind: str, name: str) -> None:
        self._name, self._kind = name, interface(kind)
        self._client, self._seconds = (
            node.create_client(self._kind, name),
            node.profile.timeouts.answer,
        )

    def call(self, doing: str, **fields: Any) -> Answer:
        """Return the response."""
        silent = f"{self._name} does not answer: check that the robot's bring-up is running"
        yield from wait(self._client.service_is_ready, self._seconds, doing, silent)
        future = self._client.call_async(self._kind.Request(**fields))
        try:
            yield from wait(future.done, self._seconds, doing, silent)
        except UserError:
            self._client.remove_pending_request(future)
            raise
        return future.result()

    def require(self, doing: str, cure: str, **fields: Any) -> Answer:
        """Call, and complain unless the response says `success` or `ok`, or has a `ret` of 0."""
        answer = yield from self.call(doing, **fields)
        code = getattr(answer, "ret", None)
        if not getattr(answer, "success", getattr(answer, "ok", code == 0)):
            said = " ".join(getattr(answer, "error", getattr(answer, "message", "")).split())
            said = f"code {code}" if code else said
            raise UserError(f"{self._name} refused{f' ({said})' if said else ''}: {cure}")


class Action:
    """An action's client."""

    def __init__(self, node: RigNode, kind: str, name: str) -> None:
        self._name, self._kind = name, interface(kind)
        self._client, self._seconds = (
            ActionClient(node, self._kind, name),
            node.profile.timeouts.answer,
        )

    def perform(self, doing: str, cure: str, **fields: Any) -> Answer:
        """Send a goal, and complain unless it succeeds."""
        silent = f"{self._name} does not answer: check that the robot's bring-up is running"
        yield from wait(self._client.server_is_ready, self._seconds, doing, silent)
        sent = self._client.send_goal_async(self._kind.Goal(**fields))
        yield from wait(sent.done, self._seconds, doing, silent)
        if not sent.result().accepted:
            raise UserError(f"{self._name} rejected its goal: {cure}")
        ended = sent.result().get_result_async()
        yield from wait(ended.done, self._seconds, doing, f"{self._name} does not finish: {cure}")
        if ended.result().status != GoalStatus.STATUS_SUCCEEDED:
            raise UserError(f"{self._name} failed: {cure}")
