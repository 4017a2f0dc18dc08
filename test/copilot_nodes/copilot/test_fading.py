"""The gain schedule: its rule, its memory in the bags, and the way to the copilot and the page."""

import asyncio

import numpy as np
import pytest

from copilot_core.errors import UserError
from copilot_data.bags.bag import Bag
from copilot_data.bags.edits import Edit
from copilot_data.bags.writing.episode_store import move_aside
from copilot_nodes.console.summary import summary
from copilot_nodes.copilot.fading import Attempt, Fader, Level, level_after
from copilot_nodes.recorder.trainees import Trainees
from copilot_nodes.session import Session
from copilot_nodes.session.supervisor import Graph

from support.bags import line, write_bag
from support.console import Rig
from support.graph import Probe, patient_robot, quiet, until


def episode(folder, outcome, gain=0.0, **labels):
    usual = {"task": "peg", "operator": "ada", "copilot": "peg", "gain": str(gain)}
    return write_bag(folder, {"operator/pose": line(0.1)}, outcome=outcome, **usual | labels)


def practise(chance, episodes):
    """Return the gains and outcomes of someone whose `chance` of success follows the gain."""
    attempts = []
    for luck in np.arange(episodes) * 0.618034 % 1:  # spread evenly from 0 to 1
        gain = level_after(attempts).gain
        attempts.append(Attempt(luck < chance(gain), gain))
    return np.transpose(attempts)[::-1]


def test_the_gain_goes_for_whoever_needs_none_and_stays_for_whoever_does():
    gains, _ = practise(lambda gain: 1.0, 22)
    assert (gains[0], gains[10], gains[20], gains[21]) == (1, 0.5, 0, 0)
    gains, succeeded = practise(lambda gain: 0.55 + 0.6 * gain, 300)
    assert gains[50:].mean() == pytest.approx(0.5, abs=0.1)
    assert succeeded.mean() == pytest.approx(6 / 7, abs=0.02)


def test_successes_with_more_help_earn_nothing_and_a_failure_brings_help_back():
    assert level_after([Attempt(True, 1.0)] * 30).gain == 0.95
    alone = [Attempt(True, 0.0)] * 30
    assert level_after([*alone, Attempt(False, 0.0)]) == (0.3, "up after a failure")
    assert level_after([*alone, *[Attempt(False, 0.0)] * 3], most=0.7).gain == 0.7


def test_each_operator_carries_on_from_their_own_bags_as_they_are_labelled_now(tmp_path):
    assert Trainees(tmp_path, "peg", 0.8).level("ada").gain == 0.8
    for gain in (1.0, 0.95):
        episode(tmp_path / "monday", "success", gain)
    last = episode(tmp_path / "tuesday", "success", 0.9, operator="Ada")
    episode(tmp_path, "success", operator="bo")
    for labels in ({"task": "nut"}, {"generated": "true"}):
        episode(tmp_path, "success", **labels)
    episode(tmp_path, "interrupted")
    (episode(tmp_path, "success") / "metadata.yaml").write_text("{")

    trainees = Trainees(tmp_path, "peg", 1.0)
    assert [trainees.level(name).gain for name in ("ada", "bo", "cy")] == [0.85, 0.95, 1]
    Bag(last).edit(Edit(labels={"outcome": "failure"}))
    trainees.look()
    assert trainees.level("ada") == (1, "fading for ada: up after a failure")
    move_aside(last)
    trainees.look()
    assert trainees.level("ada").gain == 0.9


def test_the_gain_glides_to_its_level_unless_it_was_set_by_hand():
    fader, gains = Fader(), [1.0]
    for status in ({}, {"fade_gain": "nan"}, {"fade_gain": "-1"}):
        fader.hear(status)
    assert fader.step(1.0) == 1.0
    fader.hear(Level(0.2, "why").values())
    for _ in range(30):
        gains.append(fader.step(gains[-1]))
    assert gains[-1] == 0.2 and abs(np.diff(gains)).max() < 0.04
    fader.by_hand = True
    assert fader.step(0.9) == 0.9
    assert fader.values()["fade_reason"] == "set by hand; the schedule would give 20 %"


def test_the_console_gives_the_reason_and_hands_the_gain_back():
    rig = Rig()
    rig.say("copilot/status", "assisting", gain="0.5", fade="paused", fade_reason="set by hand")
    shown = summary(rig.setup, rig.cache, rig.actions, [])["copilot"]
    assert (shown["fade"], shown["by_hand"]) == ("Set by hand", True)
    asyncio.run(rig.actions.act("fade"))
    assert rig.calls == ["copilot/fade"]


@pytest.mark.parametrize("given", [{"copilot": "peg"}, {"record": "bags"}])
def test_fading_needs_a_copilot_and_a_recorder(given):
    with pytest.raises(UserError, match="give a copilot, and a folder"):
        Session(fade=True, **given)


def test_a_live_session_follows_the_schedule_and_records_its_gain(tmp_path):
    folder = tmp_path / "bags"
    for _ in range(8):
        episode(folder, "success")
    fields = {"copilot": "peg", "record": str(folder), "operator": "ada", "fade": True}
    session = quiet(robot=patient_robot(tmp_path), device="topic", **fields)
    with Graph(session), Probe() as probe:

        def reaches(gain):
            until(lambda: probe.status("copilot").get("gain") == gain, f"the gain is {gain}")

        reaches("0.6")
        probe.press()
        until(lambda: probe.call("recorder/start").success, "the recorder starts")
        assert probe.call("recorder/failure").success
        reaches("0.9")
        assert probe.status("copilot")["fade_reason"] == "fading for ada: up after a failure"
        assert probe.set_gain(0.7).successful
        until(lambda: probe.status("copilot")["fade"] == "paused", "the schedule has paused")
        assert probe.status("copilot")["gain"] == "0.7"
        assert probe.call("copilot/fade").success
        reaches("0.9")
    assert Bag(folder / "ep_0009").labels["gain"] == "0.6"
