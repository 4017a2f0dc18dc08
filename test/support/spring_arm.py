"""A real robot's driver with no robot: a massless spring, with a vendor's own wrench habits."""

from contextlib import contextmanager

import numpy as np
from scipy.spatial.transform import Rotation

from copilot_core.geometry import Pose
from copilot_nodes.robot_bridge.bridge import Bridge
from copilot_nodes.robots.gripping import GripperGoals
from copilot_nodes.robots.tool import Tool
from copilot_nodes.tools.commissioning.scripted_motion import ScriptedMotion

from support.clock import Clock

DT, GRASP_SECONDS = 0.02, 0.5


class SpringArm:
    """Rigid until it is started. Change its attributes to make it misbehave.

    `fastest` is the top speed at which an arm with the profile's damping would trail its targets.
    """

    def __init__(self, sign=-1, axes="tool"):
        self.clock, self.sign, self.axes = Clock(), sign, axes
        self.bias = np.array([1.0, -2.0, 1.5, 0.05, 0.0, -0.1])
        self.rest = Pose(
            np.array([[0.5, 0.0, 0.2]]), Rotation.from_euler("xz", [[np.pi, 0.4]]).as_quat()
        )
        self.push, self.lever, self.floor = np.zeros(3), np.zeros(3), -np.inf
        self.stiffness, self.sag, self.opening = 1000.0, 0.0, 1.0
        self.controlled = self.silent = self.blind = self.jammed = self.stuck = False
        self.goals, self.fastest, self.running = [], 0.0, 0
        self.read_fault, self._started = "", False
        self.wander = np.zeros(6)  # by which each new push changes the wrench's offset for good
        self._pushed = False

    @contextmanager
    def connect(self, profile):
        self._tool, self._goals = Tool(profile, self.clock), GripperGoals(self._grip)
        self._lag = profile.compliance.damping / profile.compliance.stiffness
        bridge = Bridge(self, profile, self.clock)

        def spin():
            self.clock.now += DT
            bridge.tick()

        yield ScriptedMotion(bridge, profile, self.clock, spin)

    def read(self):
        self._goals.poll()
        if self.push.any() and not self._pushed:
            self.bias = self.bias + self.wander
        self._pushed = self.push.any()
        if not self.silent:
            position = self.rest.position + self.controlled * (
                self.push / self.stiffness - [0, 0, self.sag]
            )
            sunk = max(self.floor - position[0, 2], 0.0)
            force = self.push + np.array([0, 0, sunk * self.stiffness])
            pair = np.array([force, np.cross(self.lever, force)])
            if self.axes == "tool":
                pair = Rotation.from_quat(self.rest.orientation[0]).inv().apply(pair)
            raw = (self.sign * pair.reshape(1, 6) + self.bias) * (not self.blind)
            end = self.rest._replace(position=position + np.array([0, 0, sunk]))
            state = self._tool.state(end, raw, self.opening, self.clock())
            self._state = state._replace(fault=self.read_fault, warning=self._goals.trouble)
        return self._state

    def send(self, target, gripper):
        if self.controlled and not self.stuck:
            velocity = (target.position - self._trailing) / self._lag
            self._trailing = self._trailing + DT * velocity
            self.fastest = max(self.fastest, np.linalg.norm(velocity))
            self.rest = target
        self._goals.ask(gripper)

    def start(self):
        yield from self._tool.tare(self.read)
        self.controlled = self._started = True
        self._trailing = self.rest.position

    def reflex(self):
        self.silent, self.controlled = True, False

    def recover(self):
        yield "clearing the error"
        self.silent, self.read_fault = False, ""
        yield "activating the controller"
        self.controlled, self._trailing = self._started, self.rest.position

    def _grip(self, opened):
        self.goals.append(opened)
        self.running += 1
        assert self.running == 1, "a goal has come while another runs"
        until = self.clock() + GRASP_SECONDS
        while self.clock() < until:
            yield "moving"
        self.running -= 1
        self.opening = self.opening if self.jammed else float(opened)
