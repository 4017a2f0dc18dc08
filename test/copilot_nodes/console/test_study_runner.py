"""A study's trials on a real robot, where a person judges and the console keeps the time."""

import asyncio
import json

import pytest

from copilot_core.files.config import load_config
from copilot_data.study.folder import Study
from copilot_data.study.protocol import Protocol
from copilot_data.study.session import StudySession
from copilot_nodes.console.summary import summary

from support.console import Rig, settle


class Participant(Rig):
    def __init__(self, folder, warm_up=0, real=True):
        protocol = Protocol(methods={"alone": "none", "helped": "peg"}, tasks={"peg": 2})
        study = Study(folder, protocol.model_copy(update={"warm_up": float(warm_up)}))
        with study.book(due := study.next_for("P1", "franka", "keyboard")):
            self.path, self.arrivals = due.path, 0
        super().__init__(real=real, sitting=str(due.path))

    @property
    def stored(self):
        return load_config(StudySession, self.path)

    def shown(self):
        return self.actions.amend(summary(self.setup, self.cache, self.actions, []))

    async def hears(self, **values):
        self.send("operator/pose", [0.5, 0, 0.1, 1, 0, 0, 0])
        await super().hears(arrivals=str(self.arrivals), **values)

    async def begin(self):
        await self.actions.act("success_next")
        await settle()
        self.arrivals += 1
        for mode in ("holding", "following", "following"):
            await self.hears(mode=mode)

    async def wait(self, seconds, copilot=True):
        self.clock.now += seconds
        await self.hears()
        if copilot:
            self.say("copilot/status", "assisting", gain="1.0")
        await asyncio.sleep(0.2)


def test_trials_follow_the_order_end_at_the_time_limit_and_resume(tmp_path):
    async def sit():
        rig = Participant(tmp_path)
        await rig.begin()
        await rig.wait(7)
        assert rig.shown()["clock"]["text"] == "13 s left"
        await rig.actions.act("success")
        await rig.begin()
        await rig.wait(21)
        assert rig.calls[-3:-1] == ["recorder/failure", "robot/reset"]
        await rig.begin()  # The session ends with this one open.
        gains = [call[2] for call in rig.calls if call[:2] == ("copilot", "gain")]
        assert gains == [float(method == "helped") for method in rig.stored.order[:3]]

        rig = Participant(tmp_path)
        assert rig.shown()["prompt"]["title"].startswith("Trial 3 of 4, method ")
        await rig.begin()
        await rig.actions.act("discard")
        for _ in range(2):
            await rig.begin()
            await rig.actions.act("failure_next")
            form = rig.shown()["study"]["form"]["id"]
            await rig.actions.act("success_next")
            assert rig.actions.notices[-1][1:] == (False, "answer the questions first")
            await rig.actions.fill_in("another", (7,) * 7)
            await rig.actions.fill_in(form, (1,) * 7)
        await rig.hears()
        assert rig.shown()["prompt"]["title"] == "Finished"
        return rig.stored

    stored = asyncio.run(sit())
    found = [(trial.outcome, trial.seconds) for trial in stored.trials]
    assert found == [("success", 7), ("timeout", 21), ("failure", 0), ("failure", 0)]
    assert (stored.started, stored.answers) == (6, {"alone": (1,) * 7, "helped": (1,) * 7})
    reasons = [(voided.trial, voided.reason) for voided in stored.voided]
    assert reasons == [(3, "the session ended"), (3, "discarded at the console")]


@pytest.mark.parametrize("cause", ["the arm was stopped", "the input was lost"])
def test_a_trial_that_is_cut_off_is_done_again_and_is_no_time_out(tmp_path, cause):
    async def sit():
        rig = Participant(tmp_path)
        await rig.begin()
        if "stopped" in cause:
            await rig.hears(mode="stopped")
        rig.clock.now += 1
        await asyncio.sleep(0.2)
        await rig.wait(30)
        assert (rig.stored.trials, [voided.reason for voided in rig.stored.voided]) == ((), [cause])
        assert rig.shown()["prompt"]["title"].startswith("Trial 1 of 4")

    asyncio.run(sit())


def test_a_fault_counts_until_it_is_voided_which_takes_its_form_back_too(tmp_path):
    async def sit():
        rig = Participant(tmp_path)
        for _ in range(3):
            await rig.begin()
            await rig.hears(mode="fault")
            await asyncio.sleep(0.2)
            await rig.hears()
        assert [trial.outcome for trial in rig.stored.trials] == ["fault"] * 3
        await rig.actions.fill_in(rig.shown()["study"]["form"]["id"], (2,) * 7)
        await rig.actions.act("success_next")  # The fourth is being set up.
        for _ in range(2):
            await rig.actions.void(3, "the cable came out")
        assert (len(rig.stored.trials), rig.stored.answers, rig.actions.phase) == (2, {}, "")
        assert [(voided.trial, voided.answers) for voided in rig.stored.voided] == [(3, (2,) * 7)]

    asyncio.run(sit())


def test_the_clock_starts_with_the_first_press_in_simulation_too(tmp_path):
    async def sit():
        rig = Participant(tmp_path, real=False)
        rig.say("sim/status", outcome="running", seconds="0.00")
        await rig.begin()
        await rig.wait(8)
        rig.say("sim/status", outcome="success", seconds="5.00")
        await asyncio.sleep(0.2)
        assert [(trial.outcome, trial.seconds) for trial in rig.stored.trials] == [("success", 8)]

    asyncio.run(sit())


def test_the_warm_up_is_unassisted_unrecorded_and_lasts_its_time(tmp_path):
    async def sit():
        rig = Participant(tmp_path, warm_up=300)
        await rig.begin()
        await rig.wait(200)
        await rig.begin()
        assert rig.shown()["clock"]["text"] == "1:40 left"
        assert "recorder/start" not in rig.calls
        assert ("copilot", "gain", 1.0) not in rig.calls
        await rig.wait(101)
        await rig.begin()
        assert (rig.calls[-1], rig.stored.warm_up) == ("recorder/start", 0)

    asyncio.run(sit())


@pytest.mark.parametrize("action", ["copilot", "gain_up", "fade", "start", "undo"])
def test_the_participant_can_neither_see_nor_change_the_method(tmp_path, action):
    rig = Participant(tmp_path)
    rig.say("copilot/status", "assisting", gain="0.75")
    asyncio.run(rig.actions.act(action))
    asyncio.run(rig.actions.set_gain(0.5))
    asyncio.run(rig.actions.set_operator("P2"))
    assert not rig.calls
    shown = json.dumps(rig.shown())
    assert not [word for word in ("alone", "helped", "0.75", "orrect") if word in shown]


def test_a_trial_in_which_the_copilot_died_does_not_count(tmp_path):
    async def sit():
        rig = Participant(tmp_path)
        await rig.begin()
        await rig.wait(5, copilot=False)
        assert "recorder/discard" in rig.calls
        assert "the copilot has died" in rig.actions.notices[-1][2]
        assert not rig.stored.trials

    asyncio.run(sit())
