"""Whole studies, by the command and a real browser: in simulation, and on the rehearsal arm."""

import re
import shutil
import signal
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest
from sensor_msgs.msg import Joy

from copilot_core.bundle import Copilot
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from copilot_data.bags.bag import Bag
from copilot_data.study.folder import Study
from surrogate.pilots import find_pilots

from support import cli, commands
from support.browser import chromium, shows, tab
from support.graph import PATIENCE, Probe, patient_robot, until
from support.person import Person
from support.rehearsal import profile, rehearsal

PROTOCOL = "methods: {alone: none, shipped: peg, ours: lab}\ntasks: {peg: 1}\nwarm_up: 0\n"


@contextmanager
def session(folder, device, robot):
    log = folder / "log"
    words = ["study", "study", "--participant", "sim-1", "--protocol", "protocol.yaml"]
    words += ["--device", device, "--robot", robot]
    with (
        log.open("w") as file,
        subprocess.Popen([*cli.COMMAND, *words], cwd=folder, stderr=file) as process,
    ):
        try:
            link = re.compile(r"http://\S+")
            until(lambda: link.search(log.read_text()) or process.poll(), "the console is up")
            yield link.search(log.read_text())[0]
        finally:
            process.send_signal(signal.SIGINT)
            process.wait(PATIENCE)
            print(log.read_text())
    assert process.returncode == 0
    assert "Traceback" not in log.read_text()


def take_trial(page, person, number):
    def ready():
        title, bridge = page.text_content("#title"), person.status("robot_bridge")
        if title.startswith("Trial"):
            page.keyboard.press("Enter")
        pressable = bridge.get("homing") == "waiting" and not person.engaged
        person.engaged = bridge.get("homing") == "moving" or pressable
        page.wait_for_timeout(300)
        return title == "Ready"

    shows(page, "#trial", re.compile(rf"Trial {number} of 3, method [ABC]"))
    person.position, person.gripper = np.zeros(3), 1.0
    until(ready, "the trial is ready")
    (pilot,) = find_pilots("held_out.experienced", task := load_task("peg")).values()
    person.attempt(
        pilot(task, 1, np.random.default_rng(number)), load_robot("gripper").max_tracking_error
    )
    person.engaged = False
    shows(page, "#form", "your trials with method")
    for scale in page.get_by_role("radiogroup").all():
        scale.get_by_label(str(number)).check()
    page.get_by_text("Save the answers").click()


@pytest.mark.slow
def test_a_simulated_operator_takes_part_with_a_break(tmp_path):
    shutil.copytree(Copilot("peg").folder, tmp_path / "lab")
    (tmp_path / "protocol.yaml").write_text(PROTOCOL)
    with chromium() as browser:
        for numbers, then in (((1,), "Trial 2"), ((2, 3), "Finished")):
            with (
                session(tmp_path, "topic", patient_robot(tmp_path)) as link,
                Person() as person,
                tab(browser, link, viewport={"width": 960, "height": 640}) as page,
            ):
                shows(page, "#health", re.compile(r"Recorder(room|ready)"))
                assert page.is_hidden("#switch")
                for number in numbers:
                    take_trial(page, person, number)
                shows(page, "#title", then)
                heard = person.node.get_subscriptions_info_by_topic
                assert "console" in [end.node_name for end in heard("/robot/wrench")]
                assert "console" not in [end.node_name for end in heard("/copilot/residual")]

    (done,) = Study(tmp_path / "study").sessions()
    assert [done.answers[method] for method in done.order] == [(n,) * 7 for n in (1, 2, 3)]
    assert "success" in [trial.outcome for trial in done.trials]
    for method, trial in zip(done.order, done.trials, strict=True):
        bag = Bag(tmp_path / "study/bags" / trial.bag)
        judged = trial.outcome.replace("timeout", "running")  # The console keeps the time.
        assert (bag.labels["operator"], bag.labels["sim_outcome"]) == ("sim-1", judged)
        assert bag.assisted == (method != "alone")
        assert bag.labels["copilot"] == ("lab" if method == "ours" else "peg")
    report = commands.report("study", tmp_path / "study", "--report")
    assert [row["method"] for row in report["operators"]] == ["shipped", "ours"]


class Pad(Probe):
    """A gamepad, as the joy package's node publishes it."""

    DEADMAN, SUCCESS = 4, 3

    def __init__(self):
        self.down, self.up, self._joy = set(), 0.0, None
        super().__init__()
        self._joy = self.node.create_publisher(Joy, "joy", 1)

    def _publish(self):
        axes = [
            0.0,
            0.0,
            1.0,
            0.0,
            self.up * np.random.default_rng().uniform(0.9, 1),
            1.0,
            0.0,
            0.0,
        ]
        if self._joy:
            self._joy.publish(Joy(axes=axes, buttons=[int(n in self.down) for n in range(11)]))

    def begin_trial(self, page):
        def ready():
            title, homing = page.text_content("#title"), self.status("robot_bridge").get("homing")
            if title.startswith("Trial"):
                page.keyboard.press("Enter")
            hold = homing == "moving" or (homing == "waiting" and not self.down)
            self.down = {self.DEADMAN} if hold else set()
            page.wait_for_timeout(300)
            return title == "Ready" and not hold

        until(ready, "the trial is ready")
        self.down = {self.DEADMAN}
        page.wait_for_selector("body[data-study=open]")


@pytest.mark.slow
def test_a_study_runs_on_a_rehearsed_robot_with_a_gamepad(tmp_path):
    robot = profile(tmp_path, "rehearsal")
    (tmp_path / "protocol.yaml").write_text(
        "methods: {alone: none, helped: peg}\ntasks: {peg: 1}\nwarm_up: 0\nforms: false\n"
    )
    with (
        rehearsal(robot),
        session(tmp_path, "joy_node", robot) as link,
        Pad() as pad,
        chromium() as browser,
        tab(browser, link, viewport={"width": 960, "height": 640}) as page,
    ):
        shows(page, "#health", re.compile(r"Robot\d+ Hz|Robotonly"))
        page.click("#remedy:has-text('Arm')")
        shows(page, "#title", "Trial 1 of 2")
        pad.begin_trial(page)
        page.click("#stop")
        shows(page, "#notices", "does not count")
        pad.down = set()
        page.click("#remedy:has-text('Recover')")

        pad.begin_trial(page)
        start, pad.up = pad.tool[2], 0.6
        until(lambda: pad.tool[2] > start + 0.01, "the stick has lifted the arm")
        pad.up, pad.down = 0.0, {pad.DEADMAN, pad.SUCCESS}
        shows(page, "#trial", "Trial 2 of 2")
        pad.down = set()
        pad.begin_trial(page)
        shows(page, "#trial", "Finished")

    (done,) = Study(tmp_path / "study").sessions()
    assert [trial.outcome for trial in done.trials] == ["success", "timeout"]
    assert [(voided.trial, voided.reason) for voided in done.voided] == [(1, "the arm was stopped")]
    for method, trial in zip(done.order, done.trials, strict=True):
        labels = Bag(tmp_path / "study/bags" / trial.bag).labels
        assert (labels["device"], float(labels["gain"])) == ("joy_node", method == "helped")
    assert len(commands.report("study", tmp_path / "study", "--report")["voided"]) == 1
