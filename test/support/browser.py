"""A real browser, and a person at its keyboard."""

import math
import re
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
_READ_GUIDE = """[
  document.querySelector("#step-words").textContent,
  [...document.querySelectorAll("#moves li")]
    .map((li) => [li.firstChild.dataset.code, li.textContent]),
]"""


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

    def follow_guide(self):
        """Do only what the page's guide says, until the attempt is over. Return all its words."""
        page, said, deadline = self.page, [], time.monotonic() + 2 * PATIENCE
        while page.is_hidden("#result"):
            assert time.monotonic() < deadline, said[-5:]
            self.engage()
            self._rest()
            words, moves = page.evaluate(_READ_GUIDE)
            said.append((words, moves))
            for code, text in moves:  # one at a time, as two-finger typists do
                self._tap(code, text)
        page.keyboard.up("Space")
        return said

    def _following(self):
        return self._probe.status("robot_bridge").get("mode") == "following"

    def _rest(self):
        """Wait until the arm and its fingers are still, and the page has shown that."""
        before = math.inf
        while True:
            now = np.append(
                self.see("robot/pose")[:3], self._seen["robot/gripper"].position[0] / 25
            )
            if abs(now - before).max() < 2e-4:
                return self.page.wait_for_timeout(250)
            before = now
            time.sleep(0.08)

    def _tap(self, code, text):
        preset, keyboard = self._preset, self.page.keyboard
        if not (amount := re.search(r"([\d.]+)( mm|°)", text)):
            return keyboard.press(code, delay=50)
        speed = 1000 * preset.speed if amount[2] == " mm" else math.degrees(preset.angular_speed)
        seconds, ramp = 0.85 * float(amount[1]) / speed, preset.ramp
        if fine := seconds < 0.02:
            seconds /= preset.fine
            keyboard.down("Shift")
        seconds = math.sqrt(2 * ramp * seconds) if seconds < ramp / 2 else seconds + ramp / 2
        keyboard.press(code, delay=1000 * seconds)
        if fine:
            keyboard.up("Shift")
