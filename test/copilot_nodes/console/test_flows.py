"""Playing, collecting and taking part in a study, in one shared tab against the real server.

The other nodes are stood in for. Nothing is drawn, since that is most of what a page costs.
"""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from copilot_core.cameras import parse_cameras
from copilot_data.bags.bag import Bag
from copilot_data.study.folder import Study
from copilot_data.study.protocol import load_protocol
from copilot_data.study.session import Trial
from copilot_nodes.console.topic_cache import WARN
from copilot_nodes.recorder.closed_episodes import ClosedEpisodes

from support.browser import chromium, shows, tab
from support.console import Served
from support.graph import until

NO_WEBGL = """
const original = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (kind) {
  return kind === "webgl2" ? null : original.call(this, kind);
};
"""
IN_SIGHT = """(node) => {
  const { left, top, right, bottom } = node.getBoundingClientRect();
  const inside = left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
  node.style.pointerEvents = "auto";
  const seen = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
  node.style.pointerEvents = "";
  return inside && node.contains(seen);
}"""
COMMANDS = """
import json, sys, time
from copilot_cli.main import make_parser
from copilot_core.intervals import share_summary
from tqdm import tqdm

given = make_parser().parse_args()
if sys.argv[1] == "train":
    if not (given.bags / "enough").exists():
        sys.exit("error: the bags hold too little.")
    with tqdm(total=10, initial=4, desc="training", disable=None):
        list(tqdm(range(3), "reading", disable=None))
        while not (given.bags / "go").exists():
            time.sleep(0.02)
    print("warning: it was brief", file=sys.stderr)
else:
    given.report.mkdir()
    ways = {"unassisted": [0, 1] * 20, "assisted": [1] * 40}
    figures = {way: share_summary(won) for way, won in ways.items()}
    (given.report / "report.json").write_text(json.dumps(figures))
    (given.report / "index.html").write_text("<h1>The report</h1>")
"""
BAG = Path(__file__).parents[2] / "formats/1/study/bags/ep_0001"
DOWN, UPRIGHT = [1, 0, 0, 0], [0, 0, 0, 1]
PHONES = [{"width": 390, "height": 720}, {"width": 720, "height": 390}]


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def desktop_tab(browser):
    with tab(browser, "about:blank", NO_WEBGL) as shared:
        yield shared


@pytest.fixture(scope="module")
def phone_tab(browser):
    with tab(browser, "about:blank", NO_WEBGL, has_touch=True, is_mobile=True) as shared:
        yield shared


@pytest.fixture
def page(desktop_tab):
    yield desktop_tab
    desktop_tab.goto("about:blank")  # Left open, it would find the next server, and drive it.


@pytest.fixture
def phone(phone_tab):
    yield phone_tab
    phone_tab.goto("about:blank")


def visit(page, rig):
    page.goto("about:blank")
    page.goto(rig.url)
    page.wait_for_selector("body[data-linked=true]")


def in_sight(page, selector):
    found = page.locator(selector).filter(visible=True).all()
    return bool(found) and all(node.evaluate(IN_SIGHT) for node in found)


def drives(page, rig):
    """Return whether Space and W reach the graph."""
    count = len(rig.inputs)
    page.keyboard.down("Space")
    page.keyboard.press("w", delay=50)
    page.keyboard.up("Space")
    seen = len(rig.inputs)
    until(lambda: len(rig.inputs) > seen + 5, "more input has come")
    return any(sent.buttons[0] for sent in rig.inputs[count:])


def judge(rig, seconds, outcome="running", force=0.0, shift=0.0):
    rig.send("robot/wrench", [0, 0, force, 0, 0, 0])
    rig.send("copilot/residual", [shift, 0, 0, *UPRIGHT])
    rig.say("sim/status", outcome=outcome, seconds=str(seconds))


def test_free_play_sums_up_an_attempt_and_offers_the_same_scene_unassisted(page):
    with Served(play=True) as rig:
        visit(page, rig)
        rig.send("operator/gripper", [0])
        for seconds, force, shift in ((1, 0, 0), (30, 12, 0.004), (31, 3, 0)):
            judge(rig, seconds, force=force, shift=shift)
            shows(page, "#clock", re.compile(rf"^{seconds} s$"))
            page.wait_for_timeout(100)
        judge(rig, 31.5, "success")
        shows(page, "#title", "Success")
        shows(
            page, "#result:visible", re.compile(r"with the copilot.*31.5 s.*12.0 N.*4.0 mm", re.S)
        )
        for line in page.locator("#result-plot polyline").all():
            heights = [float(point.split(",")[1]) for point in line.get_attribute("points").split()]
            assert (len(heights), np.argmin(heights)) == (4, 1)
        page.click("#result >> text=Same scene without the copilot")
        until(lambda: rig.calls == [("enable", False), "sim/again"], "the scene is laid out")

        for seconds in (0, 9, 0):  # This one is given up, with the part in the hand.
            judge(rig, seconds)
            shows(page, "#clock", f"{seconds} s")
            page.wait_for_timeout(100)
        shows(page, "#attempts .tally", re.compile(r"with1 of 131.5 s.*without0 of 1"))
        assert page.is_hidden("#result")


def test_a_limit_a_warning_and_a_waiting_gripper_are_shown_in_plain_words(page):
    with Served() as rig:
        visit(page, rig)
        judge(rig, 7.3)
        shows(page, "#clock", "7 of 20 s")
        rig.send("robot/gripper", [1])
        rig.send("operator/gripper", [0])
        shows(page, "#grip", "Gripper will close")
        shows(page, "#detail", "The gripper will close")
        rig.robot(mode="following", warning="slowed near the limit of joint 7")
        shows(page, "#detail", "Slowed near the limit of joint 7")
        shows(page, "#grip", "Gripper closed")
        rig.robot("holding: recovered: release the deadman and press it again", WARN)
        shows(page, "#detail", "let go of Space")
        rig.say("operator/status", "console/joy is silent", WARN)
        shows(page, "#detail", "The keyboard is silent")
        rig.clock.now += 5
        shows(page, "#title", "silent")
        assert not re.search("deadman|console/|emergency", page.inner_text("body"))


def test_the_guide_tells_how_to_level_and_turn_the_nut(page):
    def hold_nut(height, tilt=0.0):
        leaning = Rotation.from_rotvec([-tilt, 0, 0], degrees=True)  # Its top is to the left.
        rig.send("scene/held_pose", [0.5, 0, 0.05 + height, *leaning.as_quat()])
        rig.send("robot/pose", [0.5, 0, 0.066 + height, *DOWN])

    with Served(task="nut", real=True) as rig:
        visit(page, rig)
        page.click("#guiding")
        rig.send("robot/gripper", [0.6])
        rig.send("scene/fixed_pose", [0.5, 0.02, 0.05, *UPRIGHT])
        hold_nut(0.02)
        shows(page, "#moves", re.compile("^Aleft 20 mm$"))
        rig.send("scene/fixed_pose", [0.5, 0, 0.05, *UPRIGHT])
        hold_nut(0, tilt=4)
        shows(page, "#moves", "←tilt left 4°")
        hold_nut(0)
        shows(page, "#moves", ".clockwise 180°")


def test_the_guide_says_to_lift_and_aim_better_when_the_copilot_searches_in_vain(page):
    def hold_peg(height):
        rig.send("scene/held_pose", [0.5, 0, 0.05 + height, *UPRIGHT])
        rig.send("robot/pose", [0.5, 0, 0.05 + height + rig.setup.task.grasp.height, *DOWN])

    with Served(real=True) as rig:
        visit(page, rig)
        page.click("#guiding")
        rig.send("robot/gripper", [0.1])
        rig.send("scene/fixed_pose", [0.5, 0.002, 0.05, *UPRIGHT])
        hold_peg(0.01)
        shows(page, "#step-words", "Push it home")
        rig.say("copilot/status", "assisting", gain="1.0", enabled="true")
        hold_peg(0)
        shows(page, "#step-words", "Keep going")
        shows(page, "#moves", re.compile("^Eup 12 mm$"))
        hold_peg(0.01)
        shows(page, "#moves", re.compile("^Aleft 2(.0)? mm$"))


class Collecting(Served):
    """Has three saved episodes, in the recorder's own list."""

    def __init__(self, **fields):
        self.tally = ClosedEpisodes()
        super().__init__(**fields)
        self.folder = Path(self.setup.record)
        for number in (1, 2, 3):
            self.tally.add(shutil.copytree(BAG, self.folder / f"ep_000{number}"), "success", 6)
        self.say("recorder/status", episode="", **self.tally.values())

    async def trigger(self, service):
        return self.tally.listed() if service == "recorder/list" else await super().trigger(service)

    async def relabel(self, episode, outcome):
        answer = self.tally.relabel(episode, outcome)
        self.say("recorder/status", episode="ep_0004", **self.tally.values())
        return answer


def test_any_episode_is_reviewed_relabelled_and_discarded(page):
    with Collecting(given=("peg", "gripper")) as rig:
        visit(page, rig)
        rig.refuses["recorder/success"] = "no episode is open"
        page.keyboard.press("Enter")
        shows(page, "#notices", "nothing was saved")

        review = page.wait_for_selector("[aria-label='Review ep_0002']")
        page.click("[aria-label='Discard: ep_0002']")
        until((rig.folder / ".discarded/ep_0002").exists, "it is moved aside")
        page.wait_for_selector("[aria-label='Discard: ep_0002'][aria-pressed=true]")
        review.click()  # It is the same button, so no click is lost while the list changes.
        shows(page, "#review-about", re.compile(r"sim-1 · copilot lab · peak \d+ N"))
        shows(page, "#title", "Replay of ep_0002")
        assert len(page.get_attribute("#review-plot polyline", "points").split()) > 50
        assert not drives(page, rig)
        page.click("#review >> text=Failure")
        page.wait_for_selector("#review .failure[aria-pressed=true]")
        assert Bag(rig.folder / "ep_0002").labels["outcome"] == "failure"
        assert "recorder/failure" not in rig.calls  # which would have gone to the open one
        rig.robot(mode="following")  # by another device
        page.wait_for_selector("#review", state="hidden")
        assert drives(page, rig)


def test_the_operator_is_set_only_on_purpose_and_is_remembered(page, tmp_path):
    named = ("recorder", "operator", "bob")
    with Served(record=str(tmp_path)) as rig:
        visit(page, rig)
        page.click("#operator")
        page.keyboard.type("bobb w")
        page.click("#title")
        page.click("#who >> text=Cancel")
        page.click("#operator")
        page.keyboard.type("bob\n")
        shows(page, "#operator", "bob")
        assert drives(page, rig)
        assert rig.calls == [named]
    with Served(record=str(tmp_path)) as rig:
        visit(page, rig)
        shows(page, "#operator", "bob")
        assert rig.calls == [named]


def test_a_copilot_is_trained_judged_and_put_to_use_from_the_page(page):
    with Collecting(copilot="") as rig:
        rig.cache["copilot/status"].hear(None)
        rig.actions.training.command = (sys.executable, "-c", COMMANDS)
        visit(page, rig)
        page.click("text=Train a copilot")
        shows(page, "#training", "It failed: the bags hold too little.")
        (rig.folder / "enough").touch()
        page.click("text=Train again")
        shows(page, "#training", "Training: 40 %")
        (rig.folder / "go").touch()
        shows(page, "#training", "the copilot helps: 100.0 % of the trials")
        shows(page, "#training", "it was brief")
        report = page.request.get(page.evaluate("document.querySelector('#report').href"))
        assert report.text() == "<h1>The report</h1>"
        assert page.request.get(f"{rig.origin}/report/peg-2").status == 404

        page.click("#use-trained")
        shows(page, "#notices", "needs both parts' poses")
        for part in ("fixed", "held"):
            rig.send(f"scene/{part}_pose", [0.5, 0, 0, *UPRIGHT])
        page.click("#use-trained")
        shows(page, "#training", "In use")
        shows(page, "#why", "until the parts touch")
        assert rig.calls == [("start", str(rig.folder / "trained/peg-2")), ("copilot", "gain", 1.0)]


@pytest.mark.parametrize("size", PHONES)
def test_a_phone_shows_all_that_driving_needs_and_no_swipe_drives(phone, size):
    phone.set_viewport_size(size)
    with Served(play=True, cameras=tuple(parse_cameras("top=/rgb"))) as rig:
        rig.robot("stopped: stopped on request: call robot/recover", WARN, mode="stopped")
        visit(phone, rig)
        for selector in (".stick", "#title", "#remedy", "#stop", "#guide", ".pads button"):
            assert in_sight(phone, selector), selector
        assert phone.evaluate("document.scrollingElement.scrollHeight") == size["height"]
        phone.tap("figure canvas")
        phone.tap("#remedy")
        shows(phone, "#notices", "recover done")
        assert in_sight(phone, "#notices p")

        stick = phone.locator(".stick").first.bounding_box()
        phone.tap("#menu")
        phone.screenshot()  # A swipe scrolls only what has been painted.
        screen, x, y = phone.context.new_cdp_session(phone), stick["x"] + 50, stick["y"] + 50
        for kind, up in (("touchStart", 0), ("touchMove", 40), ("touchMove", 150)):
            points = [{"x": x, "y": y - up}]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        phone.wait_for_function("() => document.querySelector('aside').scrollTop > 0")
        assert in_sight(phone, "#stop")
        assert not any(sent.buttons[0] for sent in rig.inputs)


def booked(folder, participant, trials):
    study = Study(folder, load_protocol("published", task="nut").model_copy(update={"seed": 0}))
    with study.book(due := study.next_for(participant, "gripper", "keyboard")):
        done = (Trial(outcome="failure", seconds=9, bag="ep_0001"),) * trials
        due.session.saved(due.path, trials=done, started=trials, warm_up=0.0)
    return due.path


def tick(page, score, scales=slice(None)):
    for scale in page.get_by_role("radiogroup").all()[scales]:
        scale.get_by_label(str(score)).check()


def test_a_form_survives_a_reload_and_a_failed_save_but_not_its_participant(page, tmp_path):
    path, ticked = booked(tmp_path, "P1", 10), page.locator("#form :checked")
    with Served(sitting=str(path)) as rig:
        visit(page, rig)
        shows(page, "#form", "P1, think")
        assert not drives(page, rig)
        tick(page, 5, slice(3))
        page.reload()
        shows(page, "#form", "P1, think")
        assert ticked.count() == 3
        tick(page, 5)
        path.rename(kept := tmp_path / "kept")
        path.mkdir()
        page.click("text=Save the answers")
        shows(page, "#notices", "not saved")
        assert in_sight(page, "#notices p")
        assert ticked.count() == 7
        path.rmdir()
        kept.rename(path)
        letter = page.text_content("#form-title")[-1]

    # The next participant's link is opened in the same tab, and their form has the same letter.
    path = booked(tmp_path, "P2", 10)
    methods = json.loads((tmp_path / "sittings/p1.1.json").read_text())["methods"]
    path.write_text(json.dumps(json.loads(path.read_text()) | {"methods": methods}))
    with Served(port=int(rig.origin.rpartition(":")[2]), sitting=str(path)) as rig:
        page.evaluate("(link) => { location = link; }", rig.url)
        shows(page, "#form", f"P2, think of all your trials with method {letter}")
        assert ticked.count() == 0


def test_a_form_fits_a_phone(phone, tmp_path):
    phone.set_viewport_size(PHONES[0])
    with Served(sitting=str(booked(tmp_path, "P1", 10))) as rig:
        visit(phone, rig)
        assert in_sight(phone, "#scales div:first-child > *")
        tick(phone, 7)
        phone.tap("text=Save the answers")
        until(lambda: rig.actions.session.answers, "they are saved")


def test_a_trial_is_blind_and_is_voided_by_the_experimenter_or_a_closed_tab(page, tmp_path):
    heard = []
    with Served(real=True, sitting=str(booked(tmp_path, "P1", 1))) as rig:
        rig.send("robot/pose", [0.5, 0, 0.1, *DOWN])
        rig.send("operator/pose", [0.5, 0.00432, 0.1, *DOWN])
        rig.send("copilot/residual", [0, -0.00432, 0, *UPRIGHT])
        rig.say("copilot/status", "the force is far beyond its training", WARN, gain="1.0")
        page.once("websocket", lambda socket: socket.on("framereceived", lambda t: heard.append(t)))
        visit(page, rig)
        page.click("#study >> text=Void trial 1")
        page.keyboard.type("a slip of Backspace\n")
        shows(page, "#title", "Trial 1 of 10")
        assert rig.calls == [("relabel", "ep_0001", "discarded")]

        page.keyboard.press("Enter")
        until(lambda: "robot/reset" in rig.calls, "the arm is reset")
        rig.robot(arrivals="1")
        shows(page, "#title", "Ready")
        rig.robot(arrivals="1", mode="following")
        page.wait_for_selector("body[data-study=open]")
        until(lambda: page.title() and any('"frame"' in text for text in heard), "a frame has come")
        assert not re.search('0.00432|opilot|training|assist|gain"', "".join(heard))
        page.goto("about:blank")
        until(lambda: len(rig.actions.session.voided) == 2, "the open trial is void")
    (stored,) = Study(tmp_path).sessions()
    assert [(voided.reason, voided.outcome) for voided in stored.voided] == [
        ("a slip of Backspace", "failure"),
        ("the page was closed", ""),
    ]
    assert not stored.trials
