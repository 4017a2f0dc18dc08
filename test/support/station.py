"""An operator's station without ROS: real controls and bridge, a fake clock and a fake arm."""

import json
import time
from collections import defaultdict
from types import SimpleNamespace

import numpy as np

from copilot_core.geometry import Pose, from_rotvec
from copilot_core.inbox import Sample
from copilot_core.robot import load_robot
from copilot_nodes.devices.preset import load_device
from copilot_nodes.robot_bridge.bridge import Bridge, Mode
from copilot_nodes.robots import RobotState
from copilot_nodes.teleop_input.arm_view import view_arm
from copilot_nodes.teleop_input.controls import Controls

from support.clock import Clock

PROFILE = load_robot("gripper")
START, DOWN, DT = np.array([0.5, 0.0, 0.2]), [1.0, 0.0, 0.0, 0.0], 0.01
X, Y, Z = np.eye(3)


def soon(condition, what):
    """Wait for a driver's thread."""
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.001)


def preset_file(folder, **keys):
    path = folder / "mine.yaml"
    path.write_text(json.dumps(keys, default=str))
    return str(path)


def joy(axes=(), down=(), size=(6, 15)):
    """Return a Joy message, given the deflected axes by number and the buttons that are down."""
    values = [float(dict(axes).get(number, 0)) for number in range(size[0])]
    return SimpleNamespace(axes=values, buttons=[int(n in down) for n in range(size[1])])


def pose(position, rotation=(0, 0, 0, 1), frame="room"):
    p = SimpleNamespace(**dict(zip("xyz", position, strict=True)))
    q = SimpleNamespace(**dict(zip("xyzw", rotation, strict=True)))
    header = SimpleNamespace(frame_id=frame)
    return SimpleNamespace(header=header, pose=SimpleNamespace(position=p, orientation=q))


def _values(*parts):
    return np.hstack(parts)[0].tolist()


class Station:
    """Is also the drivers' host, and an arm that goes where it is sent but for a rigid floor."""

    timeout = PROFILE.timeouts.operator

    def __init__(self, device, seat=0.0, shadow=False, tool=None):
        self.clock, self.floor, self.fingers = Clock(), -np.inf, 1.0
        self.target = tool or Pose(START[None], np.array([DOWN]))
        self.topics = {}  # what is published at each step: a message, or a function that gives one
        self.published, self.actions, self.path = defaultdict(list), [], []
        self.residual, self.reading, self._callbacks = None, None, defaultdict(list)
        self.bridge = Bridge(self, PROFILE, self.clock, shadow=shadow)
        preset = load_device(device)
        self.controls = Controls(preset, self, PROFILE, seat, self._look, self.actions.append)
        self.source = self.controls.main.source

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.controls.close()

    def wake(self):
        pass

    def subscribe(self, topic, kind, callback):
        self._callbacks[topic].append(callback)

    def publisher(self, topic, kind):
        return lambda **fields: self.published[topic].append(fields)

    def read(self):
        sunk = max(self.floor - self.target.position[0, 2], 0)
        tool = self.target._replace(position=self.target.position + sunk * Z)
        wrench = np.array([[0, 0, sunk * PROFILE.compliance.stiffness, 0, 0, 0]])
        return RobotState(tool, wrench, np.array([[self.fingers]]), self.clock())

    def send(self, target, gripper):
        self.target, self.fingers = target, self.fingers if gripper is None else gripper

    @property
    def position(self):
        return self.target.position[0]

    @property
    def following(self):
        return self.bridge.mode == Mode.FOLLOWING

    def deliver(self, topic, message, age=0.0):
        for callback in self._callbacks[topic]:
            callback(message, age)

    def run(self, seconds, each=None):
        """Let time pass, and return how far the target moved."""
        before, bridge = self.position, self.bridge
        for _ in range(round(seconds / DT)):
            self.clock.now += DT
            if each:
                each()
            for topic, message in self.topics.items():
                self.deliver(topic, message() if callable(message) else message)
            bridge.tick()
            self.reading = reading = self.controls.poll()
            if reading:
                bridge.on_command(Sample(_values(*reading.pose), self.clock.stamp, 0, "base"))
                bridge.on_heartbeat(reading.engaged)
                if reading.gripper is not None:
                    bridge.gripper.offer(Sample(_values(reading.gripper), self.clock.stamp))
                if self.residual is not None:
                    target = _values(reading.pose.position + self.residual, reading.pose[1])
                    bridge.correction.note_target(Sample(target, self.clock.stamp, 0, "base"))
            self.path.append(self.position)
        return self.position - before

    def keys(self, *down, axes=()):
        """Hold the console's buttons, and deflect its axes."""
        self.topics["console/joy"] = joy(axes, down, (6, 3))

    def press(self):
        """Let go of the console's deadman and press it."""
        self.keys()
        self.run(0.03)
        self.keys(0)
        return self.run(0.03)

    def seconds_to_stop(self):
        assert self.following
        started = self.clock()
        while self.following and self.clock() - started < 5:
            self.run(DT)
        return self.clock() - started

    def _look(self):
        bridge = self.bridge
        samples = {
            "robot/pose": Sample(_values(*bridge.state.tool)),
            "robot/gripper": Sample([self.fingers]),
        }
        if self.residual is not None:
            turn = from_rotvec(np.zeros((1, 3)))
            samples["copilot/residual"] = Sample(_values(self.residual[None], turn))
        shadow = str(bridge.shadow).lower()
        status = {"mode": str(bridge.mode), "homing": bridge.homing, "shadow": shadow}
        return view_arm(samples.get, status, PROFILE)
