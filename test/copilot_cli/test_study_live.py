"""A whole study: the command, a real browser, and a simulated operator on the `topic` device."""

import re
import shutil
import signal
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest

from copilot_core.bundle import Copilot
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from copilot_data.bag import Bag
from copilot_data.study.folder import Study
from surrogate.pilots import find_pilots

from support import cli, commands
from support.browser import chromium, shows, tab
from support.graph import PATIENCE, patient_robot, until
from support.person import Person

PROTOCOL = "methods: {alone: none, shipped: peg, ours: lab}\ntasks: {peg: 1}\nwarm_up: 0\n"


@contextmanager
def sitting(folder):
    log = folder / "log"
    words = ["study", "study", "--participant", "sim-1", "--protocol", "protocol.yaml"]
    words += ["--device", "topic", "--robot", patient_robot(folder)]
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
    person.attempt(pilot(task, 1, np.random.default_rng(number)), load_robot("gripper").lead)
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
                sitting(tmp_path) as link,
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

    (done,) = Study(tmp_path / "study").sittings()
    assert [done.answers[method] for method in done.order] == [(n,) * 7 for n in (1, 2, 3)]
    assert "success" in [trial.outcome for trial in done.trials]
    for method, trial in zip(done.order, done.trials, strict=True):
        bag = Bag(tmp_path / "study/bags" / trial.bag)
        assert (bag.labels["operator"], bag.labels["sim_outcome"]) == ("sim-1", trial.outcome)
        assert bag.assisted == (method != "alone")
        assert bag.labels["copilot"] == ("lab" if method == "ours" else "peg")
    report = commands.report("study", tmp_path / "study", "--report")
    assert [row["method"] for row in report["operators"]] == ["shipped", "ours"]
