"""A real browser, and a person at its keyboard."""

import math
import shutil
import time
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from rclpy.qos import qos_profile_sensor_data
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import JointState

from copilot_nodes.devices.preset import load_device

from support.graph import PATIENCE, until

LAPTOP = {"viewport": {"width": 1366, "height": 768}}
FLAGS = [
    *("--disable-gpu", "--enable-unsafe-swiftshader", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# The keys that move along and about the base's axes, forwards and backwards, from behind the arm.
_KEYS = [("w", "s"), ("a", "d"), ("e", "q"), ("ArrowLeft", "ArrowRight"), ("ArrowDown", "ArrowUp")]


@contextmanager
def chromium():
    sync_api = pytest.importorskip("playwright.sync_api")
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("there is no chromium on PATH")
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def tab(browser, url, script="", **options):
    """Yield a page. Any error in it, a breach of its security policy included, fails the test."""
    errors = []
    with browser.new_context(**LAPTOP | options) as context:
        page = context.new_page()
        page.set_default_timeout(1000 * PATIENCE)
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("console", lambda said: _is_error(said) and errors.append(said.text))
        if script:
            page.add_init_script(script)
        page.goto(url)
        yield page
    assert not errors


def _is_error(said):
    return "GL_INVALID" in said.text or (said.type == "error" and "WebSocket" not in said.text)


def shows(page, selector, words):
    page.locator(selector).filter(has_text=words).first.wait_for()


class Person:
    """Sees the simulator's truth as eyes would, and moves the arm only by pressing keys."""

    def __init__(self, page, probe):
        self.page, self._probe, self._preset, self._seen = page, probe, load_device("keyboard"), {}
        kinds = dict.fromkeys(("robot/pose", "sim/held_pose", "sim/fixed_pose"), PoseStamped)
        for topic, kind in (kinds | {"robot/gripper": JointState}).items():
            keep = partial(self._seen.__setitem__, topic)
            probe.node.create_subscription(kind, topic, keep, qos_profile_sensor_data)
        until(lambda: len(self._seen) == 4, "the scene is seen")

    def see(self, topic):
        """Return a position, and the tilt about x and y of a z axis from upright."""
        p, q = self._seen[topic].pose.position, self._seen[topic].pose.orientation
        axis = Rotation.from_quat([q.x, q.y, q.z, q.w]).apply([0, 0, 1])
        return np.array([p.x, p.y, p.z, *(np.sign(axis[2]) * np.array([-axis[1], axis[0]]))])

    def engage(self):
        """Hold the deadman, pressing it again if the arm does not follow."""
        deadline = time.monotonic() + PATIENCE
        while not self._following():
            assert time.monotonic() < deadline, self._probe.status("robot_bridge")
            self.page.keyboard.up("Space")
            self._probe.until_says("teleop_input", "released")
            self.page.keyboard.down("Space")
            patience = time.monotonic() + 2
            while not self._following() and time.monotonic() < patience:
                time.sleep(0.02)

    def steer(self, topic, goal, within):
        """Tap keys until a pose is at `goal`. Axes with an infinite tolerance are left alone."""
        deadline = time.monotonic() + 2 * PATIENCE
        while (wrong := abs(error := goal - self._at_rest(topic)) > within).any():
            assert time.monotonic() < deadline, f"{topic} is still {error} from its goal"
            self.engage()
            self._tap(error * wrong)

    def insert_peg(self):
        free, hole = math.inf, self.see("sim/fixed_pose") * [1, 1, 1, 0, 0]
        peg = self.see("sim/held_pose") * [1, 1, 0, 0, 0]
        self.engage()
        grasp = peg + np.array([0, 0, 0.041, 0, 0])
        self.steer("robot/pose", grasp, [0.002, 0.002, free, 0.008, 0.008])
        self.steer("robot/pose", grasp, [0.001, 0.001, 0.002, free, free])
        self.page.keyboard.press("g")
        until(lambda: self._seen["robot/gripper"].position[0] < 0.12, "the fingers have closed")
        high, low = (hole + np.array([0, 0, height, 0, 0]) for height in (0.015, -0.0245))
        self.steer("sim/held_pose", high, [free, free, 0.008, free, free])
        self.steer("sim/held_pose", high, [0.0004, 0.0004, free, 0.01, 0.01])
        self.steer("sim/held_pose", low, [free, free, 0.002, free, free])
        return self.see("sim/held_pose")[:3] - hole[:3]

    def _following(self):
        return self._probe.status("robot_bridge").get("mode") == "following"

    def _at_rest(self, topic):
        before = math.inf
        while abs((now := self.see(topic)) - before)[:3].max() > 2e-4:
            before = now
            time.sleep(0.08)
        return now

    def _tap(self, error):
        preset, keyboard = self._preset, self.page.keyboard
        seconds = 0.85 * abs(error) / np.repeat([preset.speed, preset.angular_speed], [3, 2])
        if fine := seconds.max() < 0.05:
            seconds /= preset.fine
            keyboard.down("Shift")
        ramp = preset.ramp
        seconds = np.where(seconds < ramp / 2, np.sqrt(2 * ramp * seconds), seconds + ramp / 2)
        for axis in np.flatnonzero(error):  # one at a time, as two-finger typists do
            key = _KEYS[axis][int(error[axis] < 0)]
            keyboard.press(key, delay=1000 * seconds[axis])
        if fine:
            keyboard.up("Shift")
