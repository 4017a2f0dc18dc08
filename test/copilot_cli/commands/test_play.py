"""A whole session: `play`, a real browser, and keys pressed as the guide says."""

import os
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from std_msgs.msg import String

from copilot_data.bags.bag import Bag
from copilot_nodes.ros.messages import status_values

from support import cli
from support.browser import Person, chromium, shows, tab
from support.graph import PATIENCE, Probe, children_of, patient_robot, until


@pytest.fixture
def playing(tmp_path, monkeypatch):
    """Yield the link that `play` gave the desktop's browser, with this process in its domain."""
    link, opener, log = tmp_path / "link", tmp_path / "browser", tmp_path / "log"
    opener.write_text(f'#!/bin/sh\necho "$1" > {link}.new && mv {link}.new {link}\n')
    opener.chmod(0o755)
    command = [*cli.COMMAND, "play", "--robot", patient_robot(tmp_path)]
    environment = os.environ | {"BROWSER": str(opener)}
    with (
        log.open("w") as file,
        subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=file) as process,
    ):
        try:
            until(lambda: link.exists() or process.poll() is not None, "a browser is opened")
            assert link.exists(), log.read_text()
            variables = Path(f"/proc/{children_of(process.pid)[0]}/environ").read_text()
            domain = re.search(r"ROS_DOMAIN_ID=(\d+)", variables)[1]
            assert domain != os.environ["ROS_DOMAIN_ID"]
            monkeypatch.setenv("ROS_DOMAIN_ID", domain)
            yield link.read_text().strip()
        finally:
            process.send_signal(signal.SIGINT)
            process.wait(PATIENCE)
            print(log.read_text())
    assert process.returncode == 0
    assert "Traceback" not in log.read_text()


def test_the_guide_leads_to_a_seated_peg_and_inspect_finds_the_episode(playing, tmp_path):
    with chromium() as browser, Probe() as probe:
        pedal = probe.node.create_publisher(String, "operator/action", 10)
        with tab(browser, playing, viewport={"width": 1024, "height": 640}) as page:
            person, keys = Person(page, probe), page.keyboard
            shows(page, "#health", re.compile(r"Recorder(room|ready)"))
            shows(page, "#why", "Disengaged while the arm holds")
            until(lambda: _named(page, probe, "Zoë <b>"), "the operator is changed")
            until(lambda: _started(page), "the recorder starts")

            first = person.see("sim/held_pose")
            steps = {words.partition(".")[0] for words, _ in person.follow_guide()}
            assert {"Move over the peg", "Close the gripper", "Lift the peg"} <= steps
            shows(page, "#result-title", "Success, with the copilot")
            tip = (person.see("sim/held_pose") - person.see("sim/fixed_pose"))[:3]
            assert np.hypot(*tip[:2]) < 0.001
            assert tip[2] < -0.0225
            shows(page, "#ahead .reading", re.compile(r"2\d mm in"))

            keys.press("n")  # a slip, which the list makes good
            page.click("[aria-label='Success: ep_0001']")
            shows(page, "#successes", "1")
            page.click("#result >> text=Same scene without the copilot")
            shows(page, "#why", "Switched off")
            until(lambda: np.allclose(person.see("sim/held_pose"), first, atol=1e-3), "it is back")

            keys.press("Enter")
            shows(page, "#title", "to reset")
            until(lambda: _reset(page), "the next episode is armed")
            assert page.is_hidden("#recording")
            until(lambda: person.see("sim/held_pose")[2] < 0.001, "a new peg stands on the table")
            person.engage()
            shows(page, "#recording", "ep_0002")

        # The tab was closed with the deadman down. A pedal works without it.
        until(lambda: probe.status("robot_bridge")["mode"] == "holding", "the arm holds")
        until(lambda: not probe.node.count_subscribers("sim/qpos"), "the console idles")
        until(pedal.get_subscription_count, "the pedal is heard")
        pedal.publish(String(data="failure"))
        until((tmp_path / "runs/play/ep_0002").exists, "the second episode is saved")

    episodes = cli.report("inspect", tmp_path / "runs/play")["episodes"]
    assert [episode["outcome"] for episode in episodes] == ["success", "failure"]
    labels = Bag(tmp_path / "runs/play/ep_0001").labels
    assert (labels["device"], labels["operator"], labels["copilot"]) == (
        "keyboard",
        "Zoë <b>",
        "peg",
    )


def _named(page, probe, name):
    page.click("#operator")
    page.fill("#operator-id", name)
    page.keyboard.press("Enter")
    page.wait_for_timeout(300)
    told = probe.diagnostics.get("/recorder")
    return status_values(told).get("operator") == name


def _reset(page):
    """Do as the banner says, until it says that the next episode is armed."""
    if "to reset" in page.text_content("#title"):
        page.keyboard.up("Space")
        page.wait_for_timeout(200)
        if "to reset" in page.text_content("#title"):
            page.keyboard.down("Space")
    page.wait_for_timeout(1000)
    return "Ready" in page.text_content("#title")


def _started(page):
    """The recorder refuses until it has found the other nodes."""
    page.keyboard.press("b")
    page.wait_for_timeout(300)
    return page.is_visible("#recording")


@pytest.mark.parametrize(
    ("flags", "words"),
    [(["--robot", "rehearsal"], "for simulated robots"), (["--console", "off"], "use `run`")],
)
def test_it_drives_no_real_robot_and_needs_its_console(tmp_path, flags, words):
    assert words in cli.refusal("play", *flags, cwd=tmp_path)
    assert not list(tmp_path.iterdir())
