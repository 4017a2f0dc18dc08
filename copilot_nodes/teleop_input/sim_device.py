"""A simulated operator as a device. Like a person, it also resets, records and labels."""

import math
import time
from collections.abc import Callable, Generator, Iterator
from functools import partial
from itertools import count, cycle

import numpy as np
from std_srvs.srv import Trigger

from copilot_core.command import POLICY_RATE, Command, clamp_pose
from copilot_core.errors import UserError
from copilot_core.geometry import displace, displacement
from copilot_core.inbox import as_row, sample_pose
from copilot_core.pilot import Pilot, View
from copilot_core.task.cell_frame import CellFrame
from copilot_nodes.devices import Reading
from copilot_nodes.jumps import separation
from copilot_nodes.recorder.episodes import NOT_HEARD
from copilot_nodes.robot_bridge.governor import STALE
from copilot_nodes.ros.node import RigNode
from copilot_nodes.session import Session
from copilot_nodes.teleop_input.arm_view import view_arm
from surrogate.pilots import find_pilots

_SEEN = ("robot/pose", "robot/gripper", "robot/wrench", "sim/fixed_pose", "sim/held_pose")
_ASSISTED = ("copilot/status", "scene/fixed_pose", "scene/held_pose")
_START_UP, _ANSWER = 60.0, 20.0  # s to wait for the other nodes, and for a service
_SETTLE = 0.25  # s after a reset
_RETURN = (0.003, 0.03)  # m and rad a step, by which the command goes back to the hand after a hold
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
        if self._records:
            services += [f"recorder/{word}" for word in ("start", "success", "failure", "discard")]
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
            while not (yield from self._episode(number)):
                pass
        node.finished = True

    def _episode(self, number: int) -> Generator[Reading | None, None, bool]:
        """Perform an episode, and return whether it counts."""
        node, rng = self._node, np.random.default_rng([self._seed, number])
        pilot = self._pilots[self.operator](node.task, 1, rng)
        yield from self._call("sim/reset")
        # Until then, the newest status is the last episode's outcome.
        yield from self._wait(self._running, _ANSWER, "sim/status")
        yield from self._pause(_SETTLE)
        if self._records:
            # The recorder may still be discovering the other nodes.
            yield from self._call("recorder/start", passing=NOT_HEARD)
        interrupted = yield from self._perform(pilot)
        result, name = node.status_of("sim/status"), f"episode {number + 1}, {self.operator}"
        label = "success" if result["outcome"] == "success" else "failure"
        if label == "failure" and interrupted:
            label = "discard"
            node.get_logger().warning(
                f"{name}: not counted and begun again, since a stop or a busy computer cut into it"
            )
        else:
            node.get_logger().info(
                f"{name}: {result['outcome']} "
                f"after {result['seconds']} s, peak force {result['peak_force']} N"
            )
        if self._records:
            yield from self._call(f"recorder/{label}")
        return label != "discard"

    def _running(self) -> bool:
        return self._node.status_of("sim/status")["outcome"] == "running"

    def _perform(self, pilot: Pilot) -> Generator[Reading | None, None, bool]:
        """Drive until the trial is judged. Return whether the bridge cut in meanwhile."""
        node, view = self._node, self._view()
        pilot.reset(np.ones(1, bool), view)
        goal = planned = Command(self._frame.to_base(view.tool), np.ones((1, 1)))
        due, acted, least_ahead, interrupted = time.monotonic(), 0.0, math.inf, False
        while self._running():
            if node.status_of("robot/status")["mode"] != "following":
                interrupted = acted > 0
                goal = yield from self._engage(goal)
                continue
            # The pilot waits for a simulator that a busy computer has slowed. Running on alone, it
            # would be a faster and blinder operator than it is.
            simulated = float(node.status_of("sim/status")["seconds"])
            ahead = acted - simulated if simulated else least_ahead
            least_ahead = min(least_ahead, ahead)
            if ahead > least_ahead + _AHEAD:
                yield Reading(*goal, engaged=True)
                continue
            acted, start = acted + 1 / POLICY_RATE, goal
            metres, radians = separation(goal.pose, planned.pose)
            if metres > _RETURN[0] or radians > _RETURN[1]:  # The arm has held, short of the hand.
                goal = goal._replace(pose=clamp_pose(planned.pose, goal.pose, *_RETURN))
            else:
                planned = pilot.act(self._view())
                goal = planned = planned._replace(pose=self._frame.to_base(planned.pose))
            step = displacement(start.pose, goal.pose)
            due = max(due, time.monotonic() - 0.5 / POLICY_RATE) + 1 / POLICY_RATE
            while (left := (due - time.monotonic()) * POLICY_RATE) > 0:
                yield Reading(displace(start.pose, (1 - left) * step), goal.gripper, engaged=True)
        return interrupted

    def _engage(self, goal: Command) -> Generator[Reading | None, None, Command]:
        """Do what the bridge waits for, and return the command as it then is."""
        status = partial(self._node.status_of, "robot/status")
        if status()["mode"] == "fault":  # A stall of the computer is one, and nobody else is there.
            yield from self._call("robot/recover", passing=STALE)
            yield from self._pause(_SETTLE)
        yield self._released()
        goal = goal._replace(pose=self._frame.to_base(self._view().tool))
        while status()["ready"] == "true":
            yield Reading(*goal, engaged=True)
        return goal

    def _view(self) -> View:
        tool, gripper, wrench, fixed, held = (self._node.sample(topic) for topic in _SEEN)
        assert tool and gripper and wrench and fixed and held
        arm = view_arm(self._node.sample, self._node.status_of("robot/status"), self._node.profile)
        residual = arm.residual if arm else np.zeros((1, 6))
        poses = [self._frame.to_cell(sample_pose(sample)) for sample in (tool, fixed, held)]
        felt, residual = map(self._frame.pairs_to_cell, (as_row(wrench), residual))
        max_error = self._node.profile.max_tracking_error
        return View(poses[0], as_row(gripper), felt, poses[1], poses[2], residual, max_error)

    def _released(self) -> Reading | None:
        tool = self._node.sample("robot/pose")
        return Reading(sample_pose(tool), None, engaged=False) if tool else None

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
