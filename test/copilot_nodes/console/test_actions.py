"""What each action calls, in what order, and what the operator is told."""

import asyncio
import math
import sys
from functools import wraps
from pathlib import Path

import pytest

from copilot_core.topics import ACTIONS
from copilot_nodes.console.controls import Controls
from copilot_nodes.console.health import health, plain
from copilot_nodes.console.protocol import Input
from copilot_nodes.console.summary import prompt, summary
from copilot_nodes.console.topic_cache import ERROR, OK, WARN, Status, part_of_page

from support.clock import Clock
from support.console import Rig, settle
from support.graph import process_state, until

POSE = [0.5, 0, 0.1, 1, 0, 0, 0]


def asynchronous(test):
    return wraps(test)(lambda *values, **named: asyncio.run(test(*values, **named)))


def last_notice(rig):
    return rig.actions.notices[-1][1:]


@pytest.mark.parametrize("real", [False, True])
@asynchronous
async def test_one_key_labels_resets_unrecorded_and_records_from_the_next_press(real):
    rig = Rig(real=real)
    await rig.actions.act("failure_next")
    await settle()
    await rig.hears(homing="waiting")
    await rig.hears(mode="following", homing="moving")
    assert (rig.calls, rig.actions.phase) == (["recorder/failure", "robot/reset"], "resetting")
    await rig.hears()  # The operator let go halfway, and the bridge forgot the reset.
    await rig.hears(mode="following", homing="moving")
    assert rig.calls[2:] == ["robot/reset"]
    await rig.hears(arrivals="1")
    assert (rig.calls[3:], rig.actions.phase) == ([] if real else ["sim/reset"], "ready")
    rig.calls.clear()
    await rig.hears(arrivals="1", mode="following")
    await rig.hears(arrivals="1", mode="following")
    assert (rig.calls, rig.actions.phase) == (["recorder/start"], "")


@pytest.mark.parametrize("action", ["stop", "home", "cancel"])
@pytest.mark.parametrize("arrived", [False, True])
@asynchronous
async def test_the_next_episode_can_be_called_off(action, arrived):
    rig = Rig()
    await rig.actions.act("success_next")
    await settle()
    await rig.hears(arrivals=str(int(arrived)))
    await rig.actions.act(action)
    rig.calls.clear()
    for mode in ("holding", "following"):
        await rig.hears(arrivals="1", mode=mode)
    assert (rig.calls, rig.actions.phase) == ([], "")


@asynchronous
async def test_nothing_is_reset_while_an_episode_could_not_be_labelled():
    rig = Rig()
    rig.refuses["recorder/success"] = "no"
    rig.say("recorder/status", episode="ep_0001")
    await rig.actions.act("success_next")
    await settle()
    assert (rig.calls, last_notice(rig)) == (["recorder/success"], (False, "no"))
    rig.say("recorder/status", episode="")  # With none open, the key only resets.
    await rig.actions.act("success_next")
    await settle()
    assert rig.calls[-1] == "robot/reset"
    await rig.actions.act("start")
    assert "recorder/start" not in rig.calls


@asynchronous
async def test_a_refused_reset_or_a_fault_ends_the_wait_and_says_so():
    rig = Rig()
    rig.refuses["robot/reset"] = "the arm is stopped"
    await rig.actions.act("success_next")
    await settle()
    assert (rig.actions.phase, last_notice(rig)) == ("", (False, "the arm is stopped"))
    rig.refuses.clear()
    await rig.actions.act("success_next")
    await settle()
    for mode in ("holding", "fault", "following"):
        await rig.hears(arrivals="1", mode=mode)
    assert "recorder/start" not in rig.calls
    assert "no episode was started" in last_notice(rig)[1]


@asynchronous
async def test_stop_does_not_wait_for_a_recorder_that_hangs():
    rig = Rig()
    rig.hangs.add("recorder/success")
    stuck = asyncio.create_task(rig.actions.act("success_next"))
    await settle()
    await rig.actions.act("stop")
    assert (rig.calls[-1], stuck.done()) == ("robot/stop", False)


@pytest.mark.parametrize("action", ACTIONS)
@asynchronous
async def test_every_word_reaches_a_node(action):
    rig = Rig()
    await rig.actions.act(action)
    assert rig.calls


@asynchronous
async def test_quick_presses_add_up_before_the_copilot_has_reported_them():
    rig = Rig()
    for action in ("gain_up", "gain_down", "gain_down", "copilot", "copilot"):
        await rig.actions.act(action)
    assert [call[-1] for call in rig.calls] == [1.0, 0.9, 0.8, False, True]
    rig.clock.now += 2
    rig.say("copilot/status", gain="0.3", enabled="false")  # as by `ros2 param set`
    assert (rig.actions.copilot("gain"), rig.actions.copilot("enabled")) == (0.3, 0)


@pytest.mark.parametrize(
    ("fields", "action", "words"),
    [
        ({"copilot": ""}, "gain_up", "no copilot"),
        ({"record": ""}, "start", "records nothing"),
        ({"device": "sim"}, "discard", "simulated operator"),
        ({}, "dance", "no action dance"),
    ],
)
@asynchronous
async def test_what_a_session_cannot_do_is_refused(fields, action, words):
    rig = Rig(**fields)
    await rig.actions.act(action)
    assert not rig.calls
    assert words in last_notice(rig)[1]


@asynchronous
async def test_the_operator_changes_only_between_episodes():
    rig = Rig()
    for name in ("x" * 65, "two\nlines", " 007 "):
        await rig.actions.set_operator(name)
    rig.say("recorder/status", episode="ep_0001")
    await rig.actions.set_operator("Zoë")
    assert (rig.calls, rig.actions.operator) == ([("recorder", "operator", "007")], "007")


@asynchronous
async def test_copilots_are_switched_only_while_the_arm_holds_and_can_be_switched_back():
    rig = Rig()
    rig.actions.training.stage, rig.actions.training.copilot = "done", Path("/trained/peg-1")
    for part in ("fixed", "held"):
        rig.send(f"scene/{part}_pose", POSE)
    rig.robot(mode="following")
    await rig.actions.act("use_trained")
    assert not rig.calls
    rig.robot()
    for action in ("use_trained", "use_trained", "use_earlier"):
        await rig.actions.act(action)
    assert [call[2] for call in rig.calls if call[0] == "copilot"] == ["/trained/peg-1", "peg"]


@asynchronous
async def test_cancelling_a_training_ends_its_process():
    rig = Rig()
    script = "import os, sys, time; print(os.getpid(), file=sys.stderr); time.sleep(300)"
    rig.actions.training.command = (sys.executable, "-c", script)
    await rig.actions.act("train")
    pid = await asyncio.to_thread(until, lambda: rig.actions.training.status()["said"], "it runs")
    await rig.actions.act("cancel_training")
    await asyncio.to_thread(until, lambda: not process_state(pid), "it has ended")
    assert not rig.actions.training.running


def test_only_the_drivers_timely_input_passes_and_leaving_releases():
    clock, sent = Clock(), []
    controls = Controls(lambda given: sent.append(given.buttons[0]), clock, timeout=0.12)

    def offer(page, deadman, late=0.0):
        clock.now += 0.02
        time = clock.now - 77 - late
        controls.offer(page, Input(type="input", time=time, axes=[0] * 6, buttons=(deadman, 0, 0)))

    controls.take("a")
    offer("a", 1)  # It was down before.
    offer("b", 0)
    assert not sent
    for deadman, late in ((0, 0), (1, 0.05), (0, 0.5), (1, 0.3), (1, 0)):
        offer("a", deadman, late)
    controls.leave("b")
    assert sent == [0, 1, 1]
    controls.take("b")
    offer("a", 1)
    assert sent == [0, 1, 1, 0]


@pytest.mark.parametrize(
    ("robot", "phase", "title", "action"),
    [
        ({}, "", "Holding", ""),
        ({"armed": "false"}, "", "Not armed", "arm"),
        ({"mode": "fault", "armed": "false"}, "", "Fault", "recover"),
        ({"homing": "waiting"}, "resetting", "Hold Space to reset", "cancel"),
        ({"level": WARN}, "resetting", "Let go, then hold Space to reset", "cancel"),
        ({}, "ready", "Ready", "cancel"),
        ({"level": WARN, "text": "holding: lost the operator"}, "ready", "Holding", ""),
    ],
)
def test_the_banner_says_what_to_do_next(robot, phase, title, action):
    rig = Rig()
    rig.robot(**robot)
    shown = prompt(rig.setup, rig.cache, phase)
    assert (shown.title, shown.action) == (title, action)
    rig.clock.now += 5
    assert "silent" in prompt(rig.setup, rig.cache, phase).title


def test_it_says_why_the_copilot_disengages():
    rig = Rig()

    def why():
        return summary(rig.setup, rig.cache, rig.actions, [])["copilot"]["why"]

    rig.say("copilot/status", "scene/held_pose is stale", gain="1.0", enabled="true")
    assert why() == "Disengaged: the held part's pose is stale"
    rig.say("copilot/status", "assisting", gain="0.0", enabled="true")
    assert why() == "Disengaged: the gain is 0"
    rig.clock.now += 5
    assert "plain teleoperation" in why()
    assert (
        plain("bags/robot/pose/ep_1: call robot/recover") == "bags/robot/pose/ep_1: press Recover"
    )


def test_each_streams_health_is_in_plain_words():
    rig = Rig()
    rig.send("operator/pose", POSE)
    for step in range(301):
        rig.clock.now += 0.01
        rig.send("robot/wrench", [0] * 6)
        if step % 10 == 0:
            rig.send("robot/pose", POSE)
    rig.send("scene/held_pose", [math.nan] * 7)
    rig.say("recorder/status", "the disk is nearly full", WARN)
    rig.cache.diagnostics["sim_cameras"] = (rig.clock(), Status(ERROR, "no OpenGL", {}))

    def rows():
        return {row.name: row[1:] for row in health(rig.setup, rig.cache, [])}

    assert rows() == {
        "Device": (ERROR, "silent for 3 s"),
        "Robot": (WARN, "only 10 of 75 Hz: a busy computer?"),
        "Force": (OK, "100 Hz"),
        "Parts": (ERROR, "unusable: it holds NaN, infinity or no value"),
        "Copilot": (ERROR, "silent for 3 s"),
        "Recorder": (WARN, "the disk is nearly full"),
        "Sim cameras": (ERROR, "no OpenGL"),
    }
    rig.send("robot/wrench", [0] * 6, age=-40)
    assert rows()["Force"] == (WARN, "its stamps are 40 s off: check the clocks")


def test_the_page_knows_its_part_with_each_device():
    parts = [part_of_page(name) for name in ("keyboard", "webxr", "gello", "gamepad", "sim")]
    assert parts == ["keys", "webxr", "deadman", "", ""]
