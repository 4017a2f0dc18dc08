"""The page in a real browser, against the real server. Only the graph and the headset are faked."""

import io
import re
import time

import numpy as np
import pytest
from PIL import Image as Picture
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Image

from copilot_core.cameras import parse_cameras
from copilot_core.topics import ACTIONS
from copilot_data.study.folder import Study
from copilot_data.study.protocol import load_protocol
from copilot_data.study.session import Trial
from copilot_nodes.console.topic_cache import WARN

from support.browser import chromium, shows, tab
from support.console import TOKEN, Served
from support.graph import until

MARKUP = '<img src="x" onerror="document.title=1"><b>&amp;'
BRASS = [0.85, 0.62, 0.2]
HEADSET = """
window.hand = { emulated: false, pressed: [] };
const eye = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];
const pose = () => ({
  emulatedPosition: hand.emulated,
  transform: { position: { x: 0.1, y: 0.2, z: -0.3 }, orientation: { x: 0, y: 0.6, z: 0, w: 0.8 } },
  views: [{ projectionMatrix: eye, transform: { inverse: { matrix: eye } } }],
});
const button = (i) => ({ get pressed() { return hand.pressed.includes(i); } });
const buttons = [0, 1, 2, 3, 4, 5].map(button);
const session = Object.assign(new EventTarget(), {
  visibilityState: "visible",
  interactionMode: "MODE",
  inputSources: [{ handedness: "right", gripSpace: {}, gamepad: { axes: [0, 0, 0, 0], buttons } }],
  updateRenderState(state) { this.renderState = state; },
  requestReferenceSpace: async () => new EventTarget(),
  requestAnimationFrame: (step) => setTimeout(step, 50, 0, { getPose: pose, getViewerPose: pose }),
});
const xr = { isSessionSupported: async () => true, requestSession: async () => session };
Object.defineProperty(navigator, "xr", { value: xr });
const context = WebGL2RenderingContext.prototype;
context.getParameter = () => "a graphics card";
context.makeXRCompatible = async () => {};
window.XRWebGLLayer = class {
  framebuffer = null;
  getViewport = () => ({ x: 0, y: 0, width: 9, height: 9 });
};
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


def sends(rig, deadman, axes=(0,) * 6):
    """Wait for input that is newer than this call and is as given, and return it."""
    count = len(rig.inputs)

    def found():
        newest = rig.inputs[count:][-1:]
        return next((i for i in newest if (i.buttons[0], i.axes) == (deadman, tuple(axes))), None)

    return until(found, f"the page sends {deadman}, {axes}")


def lay_out(rig):
    """The peg is in the hand, 2 mm to the left of the hole and 5 mm above it."""
    rig.send("robot/pose", [0.5, 0.002, 0.075, 1, 0, 0, 0])
    rig.send("robot/gripper", [0.1])
    rig.send("scene/fixed_pose", [0.5, 0, 0.029, 0, 0, 0, 1])
    rig.send("scene/held_pose", [0.5, 0.002, 0.034, 0, 0, 0, 1])


def middle_of(page, view, colour):
    """Return how far right of a view's centre the pixels of about that hue are, or None."""
    shot = Picture.open(io.BytesIO(page.locator(view).screenshot())).convert("RGB")
    pixels = np.asarray(shot)[60:-60] + 1.0
    hues = pixels / np.linalg.norm(pixels, axis=2, keepdims=True)
    columns = np.nonzero(hues @ colour / np.linalg.norm(colour) > 0.998)[1]
    return columns.mean() - shot.width / 2 if len(columns) > 20 else None


def test_keys_and_mouse_drive_and_losing_the_focus_lets_go(browser):
    with Served() as rig, tab(browser, rig.url) as page:
        keys = page.keyboard
        shows(page, "#no-scene", "not known")
        sends(rig, 0)
        assert TOKEN not in page.url
        for key in ("w", "Space", "d", "ArrowDown"):
            keys.down(key)
        sends(rig, 1, [1, -1, 0, 0, 1, 0])
        for key in ("w", "d", "ArrowDown"):
            keys.up(key)
        page.mouse.move(800, 200)
        page.mouse.down()
        page.mouse.move(740, 400)  # in the view that looks ahead
        sends(rig, 1, [0, 0.25, -1, 0, 0, 0])

        page.evaluate("document.body.appendChild(document.createElement('iframe')).focus()")
        shows(page, "#title", "Click here to drive")
        until(lambda: rig.inputs[-1].buttons[0] == 0, "the deadman is released")
        count = len(rig.inputs)
        time.sleep(0.2)
        assert len(rig.inputs) == count
        page.mouse.up()
        page.click("#title")
        keys.down("Space")  # It is still down, so this is the key repeating.
        sends(rig, 0)
        keys.up("Space")

        pressed = ["b", "y", "n", "Delete", "u", "h", "r", "c", "-", "=", "Enter", "Backspace"]
        assert len([*pressed, "Escape"]) == len(ACTIONS)
        for key in pressed:
            keys.press(key)
        until(lambda: rig.calls.count("recorder/failure") == 2, "the last key is obeyed")
        assert [call for call in rig.calls if call != "robot/reset"] == [
            *(f"recorder/{name}" for name in ("start", "success", "failure", "discard", "undo")),
            *("robot/home", "robot/recover", ("enable", False)),
            *(("copilot", "gain", 0.9), ("copilot", "gain", 1.0)),
            *("recorder/success", "recorder/failure"),
        ]
        rig.calls.clear()
        page.click("#operator")
        keys.type("buy hen")  # Typing is no action and no deadman, but Escape still stops.
        keys.press("Escape")
        keys.press("Enter")
        until(lambda: ("recorder", "operator", "buy hen") in rig.calls, "the operator changes")
        assert [call for call in rig.calls[:-1] if call != "robot/reset"] == ["robot/stop"]


def test_a_real_robot_is_drawn_armed_and_its_words_stay_text(browser):
    cameras = tuple(parse_cameras("top=/rgb+/depth"))
    with Served(real=True, cameras=cameras) as rig, tab(browser, rig.origin) as page:
        lay_out(rig)
        rig.send("operator/pose", [0.5, 0.008, 0.075, 1, 0, 0, 0])
        rig.send("copilot/residual", [0, -0.014, 0, 0, 0, 0, 1])
        rig.robot(f"holding: {MARKUP}", armed="false")
        rig.say("recorder/status", MARKUP, WARN, episode=MARKUP, operator=MARKUP)
        for topic, encoding, size in (("/rgb", "rgb8", 3), ("/depth", "16UC1", 2)):
            fields = {"height": 8, "width": 8, "step": 8 * size, "data": b"\x02" * 64 * size}
            rig.cache[topic].hear(Image(encoding=encoding, **fields))
        for token, title in (("not-the-token", "Wrong token"), (TOKEN, "Not armed")):
            page.fill("#token", token)
            page.keyboard.press("Enter")
            shows(page, "#title", title)

        for selector in ("#detail", "#health", "#recording"):
            assert MARKUP in page.text_content(selector)
        assert page.text_content("#operator") == MARKUP
        assert page.locator("img, b").count() == 0
        page.click("#remedy")
        page.click("#stop")
        until(lambda: rig.calls == ["robot/arm", "robot/stop"], "both buttons have acted")

        shows(page, "#ahead .reading", re.compile(r"2.0 mm left\s5.0 mm above"))
        hues = ([0.27, 0.72, 1], BRASS, [1, 0.47, 0.86])
        until(lambda: middle_of(page, "#ahead", hues[1]), "the peg is drawn")
        command, peg, corrected = (middle_of(page, "#ahead", hue) for hue in hues)
        assert command < peg < 0 < corrected
        rig.say("operator/status", seat="180")
        shows(page, "#ahead .reading", "2.0 mm right")
        page.click("figure button")
        shows(page, "figcaption", "top depth · 0.50 to 0.52 m")


def test_a_controller_is_a_pose_only_while_it_is_tracked(browser):
    with Served(drives="webxr", real=True) as rig:
        lay_out(rig)
        with tab(browser, rig.url, HEADSET.replace("MODE", "world-space")) as page:
            assert sends(rig, 0).pose is None
            shows(page, "#ahead .reading", "2.0 mm left")
            until(lambda: middle_of(page, "#ahead", BRASS), "the peg is drawn without a worker")
            page.click("#enter-xr")
            # A squeeze counts only after the hand has been seen open, in a frame but the first.
            until(lambda: sum(bool(sent.pose) for sent in rig.inputs) > 1, "poses come")
            page.evaluate("hand.pressed = [1]")
            pose = sends(rig, 1).pose
            assert pose[:3] == (0.3, -0.1, 0.2)  # It is ahead, to the right, and up,
            turn = Rotation.from_quat(pose[3:]).as_rotvec()  # and turned about the vertical.
            np.testing.assert_allclose(turn, [0, 0, 2 * np.arcsin(0.6)])
            page.evaluate("hand.emulated = true")
            assert sends(rig, 0).pose is None
            page.evaluate("hand.emulated = false; hand.pressed = [1, 3]")
            until(lambda: rig.calls == ["robot/stop"] and rig.inputs[-1].pose, "it is found again")
            assert rig.inputs[-1].buttons[0] == 0  # The squeeze went on, so it does not count.


@pytest.mark.parametrize("drives", ["keys", "webxr"])
def test_a_touch_screen_drives_while_it_is_touched(browser, drives):
    phone = {"viewport": {"width": 400, "height": 800}, "has_touch": True, "is_mobile": True}
    script = HEADSET.replace("MODE", "screen-space")
    with Served(drives=drives) as rig, tab(browser, rig.url, script, **phone) as page:
        shows(page, "#no-scene", "not known")
        sends(rig, 0)
        if drives == "webxr":
            page.tap("#enter-xr")
            until(lambda: rig.inputs[-1].pose, "a pose comes")
        control = page.locator("#phone .hold" if drives == "webxr" else ".stick").first
        control.scroll_into_view_if_needed()
        box, screen = control.bounding_box(), page.context.new_cdp_session(page)
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        for kind, up in (("touchStart", 0), ("touchMove", 60)):
            points = [{"x": x, "y": y - up}]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        sends(rig, 1, [drives == "keys", 0, 0, 0, 0, 0])
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        sends(rig, 0)


@pytest.mark.slow
def test_a_sideways_hole_is_seen_and_steered_from_above(browser):
    with Served(task="plug", real=True) as rig, tab(browser, rig.url) as page:
        along_y = [0.5**0.5, 0, 0, 0.5**0.5]
        rig.send("robot/pose", [0.422, 0.085, 0.251, *along_y[:3], -along_y[3]])
        rig.send("robot/gripper", [0.1])
        rig.send("scene/fixed_pose", [0.42, 0.121, 0.25, *along_y])
        rig.send("scene/held_pose", [0.422, 0.116, 0.251, *along_y])
        shows(page, "#across .reading", "5.0 mm short")
        shows(page, "#ahead .reading", "1.0 mm above")
        page.keyboard.down("Space")
        box = page.locator("#across").bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] - 20
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x, y - 200)
        sends(rig, 1, [0, 1, 0, 0, 0, 0])


def test_a_study_hides_the_copilot_and_takes_only_whole_forms(browser, tmp_path):
    study = Study(tmp_path, load_protocol("published", task="nut"))
    with study.book(due := study.next_for("P1", "gripper", "keyboard")):
        trials = (Trial(outcome="success", seconds=9, bag="ep_0001"),) * 10
        due.session.saved(due.path, trials=trials, warm_up=0.0)
    with Served(sitting=str(due.path)) as rig, tab(browser, rig.url) as page:
        for score, method in enumerate(due.session.methods.values(), 2):
            shows(page, "#form", f"method {method.letter}")
            assert page.is_hidden("#switch")
            for scale in page.get_by_role("radiogroup").all():
                page.get_by_text("Save the answers").click()
                scale.get_by_label(str(score)).check()
            page.get_by_text("Save the answers").click()
        shows(page, "#title", "Finished")
    assert study.sessions()[0].answers == {"unassisted": (2,) * 7, "copilot": (3,) * 7}
