"""A simulated operator as a device. Like a person, it also resets, records and labels."""

import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, cycle

import numpy as np
from std_srvs.srv import Trigger

from copilot_core.cell_frame import CellFrame
from copilot_core.command import POLICY_RATE, Command
from copilot_core.errors import UserError
from copilot_core.geometry import displace, displacement
from copilot_core.pilot import Pilot, View
from copilot_nodes.control.governor import STALE
from copilot_nodes.devices import Reading
from copilot_nodes.devices.view import view_arm
from copilot_nodes.inbox import as_pose, as_row
from copilot_nodes.node import RigNode
from copilot_nodes.recording.episodes import NOT_HEARD
from copilot_nodes.session import Session
from surrogate.pilots import find_pilots

_SEEN = ("robot/pose", "robot/gripper", "robot/wrench", "sim/fixed_pose", "sim/held_pose")
_ASSISTED = ("copilot/status", "scene/fixed_pose", "scene/held_pose")
_START_UP, _ANSWER = 60.0, 20.0  # s to wait for the other nodes, and for a service
_SETTLE = 0.25  # s after a reset
_REGRIP = 0.05  # s for which the deadman is let go before it is pressed again
_AHEAD = 0.1  # s by which the pilot may outrun the simulator, whose status is up to 0.05 s old

Script = Iterator[Reading | None]
"""A stretch of behaviour that yields one reading each time that the device is polled."""


class SimulatedDevice:
    """Performs episodes, one pilot of the family after another."""

    fine = False

    def __init__(self, node: RigNode) -> None:
        if node.profile.driver != "sim":
            raise UserError("a simulated operator never drives a real robot: use robot sim.")
        self._node, self.trouble, self.operator = node, "", ""
        self._pilots = find_pilots(node.setting("pilot", Session.pilot), node.task)
        self._episodes, self._seed = node.setting("episodes", 0), node.setting("seed", 0)
        self._frame = CellFrame.of(node.task)  # A pilot works in that one.
        self._records = bool(node.setting("record", ""))
        self._awaited = ["sim/status", "robot/status", *_SEEN]
        node.watch(*_SEEN[1:], "sim/status", "copilot/residual")
        if node.setting("copilot", ""):  # Without the parts' poses, an episode would go unassisted.
            node.watch(*_ASSISTED)
            self._awaited += _ASSISTED
        services = ["sim/reset", "robot/recover"]
        services += ["recorder/start", "recorder/success", "recorder/failure"] * self._records
        self._clients = {name: node.create_client(Trigger, name) for name in services}
        self._script = self._session()

    def poll(self) -> Reading | None:
        """Return the next reading."""
        return next(self._script, None)

    def _session(self) -> Script:
        node = self._node
        for topic in self._awaited:
            yield from self._wait(partial(node.newest, topic), _START_UP, topic)
        for name, client in self._clients.items():
            yield from self._wait(client.service_is_ready, _START_UP, name)
        yield from self._pause(1.0)  # Our finding them does not mean that they have found us.

        numbers = range(self._episodes) if self._episodes else count()
        for number, name in zip(numbers, cycle(self._pilots), strict=False):
            self.operator = name
            rng = np.random.default_rng([self._seed, number])
            pilot = self._pilots[self.operator](node.task, 1, rng)
            yield from self._call("sim/reset")
            # Until then, the newest status is the last episode's outcome.
            yield from self._wait(self._running, _ANSWER, "sim/status")
            yield from self._pause(_SETTLE)
            if self._records:
                # The recorder may still be discovering the other nodes.
                yield from self._call("recorder/start", passing=NOT_HEARD)
            yield from self._perform(pilot)
            result = node.status_of("sim/status")
            node.get_logger().info(
                f"episode {number + 1}, {self.operator}: {result['outcome']} "
                f"after {result['seconds']} s, peak force {result['peak_force']} N"
            )
            if self._records:
                label = "success" if result["outcome"] == "success" else "failure"
                yield from self._call(f"recorder/{label}")
        node.finished = True

    def _running(self) -> bool:
        return self._node.status_of("sim/status")["outcome"] == "running"

    def _perform(self, pilot: Pilot) -> Script:
        node, view = self._node, self._view()
        pilot.reset(np.ones(1, bool), view)
        goal = Command(self._frame.to_base(view.tool), np.ones((1, 1)))
        due = pressed_at = time.monotonic()
        acted, least_ahead = 0.0, math.inf
        while self._running():
            mode = node.status_of("robot/status")["mode"]
            if mode == "fault":  # A stall of the computer is one, and nobody else is there.
                yield from self._call("robot/recover", passing=STALE)
                yield from self._pause(_SETTLE)
                continue
            if mode != "following" and time.monotonic() - pressed_at > 0.3:
                yield from self._pause(_REGRIP)
                pressed_at = time.monotonic()
                if mode != "holding":
                    continue
                # The arm has stopped short, and the command must start from where it is.
                goal = goal._replace(pose=self._frame.to_base(self._view().tool))
                yield Reading(*goal, engaged=True)
                yield Reading(*goal, engaged=True)
            # The pilot waits for an arm that holds, and for a simulator that a busy computer has
            # slowed. Running on alone, it would be a faster and blinder operator than it is.
            simulated = float(node.status_of("sim/status")["seconds"])
            ahead = acted - simulated if simulated else least_ahead
            least_ahead = min(least_ahead, ahead)
            if mode != "following" or ahead > least_ahead + _AHEAD:
                yield Reading(*goal, engaged=True)
                continue
            acted += 1 / POLICY_RATE
            start, goal = goal, pilot.act(self._view())
            goal = goal._replace(pose=self._frame.to_base(goal.pose))
            step = displacement(start.pose, goal.pose)
            due = max(due, time.monotonic() - 0.5 / POLICY_RATE) + 1 / POLICY_RATE
            while (left := (due - time.monotonic()) * POLICY_RATE) > 0:
                yield Reading(displace(start.pose, (1 - left) * step), goal.gripper, engaged=True)

    def _view(self) -> View:
        tool, gripper, wrench, fixed, held = (self._node.sample(topic) for topic in _SEEN)
        assert tool and gripper and wrench and fixed and held
        arm = view_arm(self._node.sample, self._node.status_of("robot/status"), self._node.profile)
        residual = arm.residual if arm else np.zeros((1, 6))
        poses = [self._frame.to_cell(as_pose(sample)) for sample in (tool, fixed, held)]
        felt, residual = map(self._frame.pairs_to_cell, (as_row(wrench), residual))
        lead = self._node.profile.lead
        return View(poses[0], as_row(gripper), felt, poses[1], poses[2], residual, lead)

    def _released(self) -> Reading | None:
        tool = self._node.sample("robot/pose")
        return Reading(as_pose(tool), None, engaged=False) if tool else None

    def _pause(self, seconds: float) -> Script:
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            yield self._released()

    def _wait(self, ready: Callable[[], object], seconds: float, what: str) -> Script:
        until = time.monotonic() + seconds
        while not ready():
            if time.monotonic() > until:
                raise UserError(f"{what} did not answer in {seconds:g} s: is its node running?")
            yield self._released()

    def _call(self, service: str, passing: str = "") -> Script:
        """Call a service, and again for as long as its refusal starts with `passing`."""
        until = time.monotonic() + _ANSWER
        while True:
            future = self._clients[service].call_async(Trigger.Request())
            yield from self._wait(future.done, _ANSWER, service)
            if (answer := future.result()).success:
                return
            if not (passing and answer.message.startswith(passing)) or time.monotonic() > until:
                raise UserError(f"{service}: {answer.message}.")
            yield from self._pause(_SETTLE)
