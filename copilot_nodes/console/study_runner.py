"""The actions during a user study, which set each trial's method and hide it. Runs without ROS."""

import asyncio
import secrets
from pathlib import Path
from typing import Any

from copilot_core.files.config import load_config
from copilot_data.study.session import QUESTIONS, StudySession, Trial
from copilot_nodes.console.actions import Actions
from copilot_nodes.console.summary import NO_INPUT, NO_ROBOT
from copilot_nodes.console.topic_cache import Answer, Services, Setup, TopicCache

_LABELS = ("success", "failure", "success_next", "failure_next")
_ALLOWED = (*_LABELS, "discard", "recover", "arm", "home", "cancel")
_FIXED = (False, "the study decides that")
_LOOK = 0.05  # s between looks at an open trial
_INPUT_LOST = 0.5  # s without a command, after which a trial has been cut off
_PASSED_ON = ("moving", "gripper", "seat", "fine", "episode", "operator", "notices")
"""Of a page's status. Whatever is not named here is kept from the participant."""


class StudyRunner(Actions):
    """A label's key also begins the next trial, when none is open."""

    def __init__(self, setup: Setup, cache: TopicCache, services: Services) -> None:
        self._path = Path(setup.sitting)
        self.session = load_config(StudySession, self._path)
        super().__init__(setup, cache, services, self.session.participant)
        self._warm_until: float | None = None
        self._bag, self._began = "", 0.0  # of the open trial
        self._watcher: asyncio.Task[None] | None = None
        self._page_lost, self._nonce = False, secrets.token_hex(8)
        if self.session.open:
            self._save(**self.session.voiding("the session ended"))

    def lost_page(self) -> None:
        """Cut the open trial off."""
        self._page_lost = True

    async def catch_up(self) -> None:
        """Fetch nothing: an episode's review would show its method."""

    def visible_frame(self, frame: dict[str, Any]) -> dict[str, Any]:
        """Leave out the command too: the tool stands beside it only when it is corrected."""
        return frame | {"command": None, "residual": None}

    async def set_operator(self, name: str) -> None:
        """Refuse: a study session is one participant's."""
        self._tell(*_FIXED)

    async def fill_in(self, form: str, answers: tuple[int, ...]) -> None:
        """Take the form that is due. One that is sent twice is not taken for the next method's."""
        async with self._in_turn:
            session = self.session
            if (due := session.form_due) and form == self._form_id():
                self._save(answers=session.answers | {due: answers})

    async def void(self, trial: int, reason: str) -> None:
        """Take back the last trial, so that it is done again. Its number guards the one before."""
        async with self._in_turn:
            trials = self.session.trials
            if self._bag or not trials or trial != len(trials):
                return self._tell(False, "only the last trial can be voided, while none is open")
            self._cancel()  # The next trial's method may be set already.
            if self._save(**self.session.voiding(reason)):
                await self._services.relabel(trials[-1].bag, "discarded")
                self._tell(True, f"trial {trial} is void, and will be done again")

    def amend(self, status: dict[str, Any]) -> dict[str, Any]:
        """Return the page's status with the study's state, and nothing that tells the method."""
        session, prompt = self.session, status["prompt"]
        due, method = session.form_due, session.next_method
        title, detail = f"Trial {len(session.trials) + 1} of {len(session.order)}", ""
        if left := self._warm_up_left():
            title, clock = "Warm-up", f"{int(left) // 60}:{int(left) % 60:02d} left"
        elif due or not method:
            title, clock = ("Questions" if due else "Finished"), ""
            detail = (
                "Answer them to go on." if due else "Thank you. Ctrl-C in the terminal ends it."
            )
        else:
            title += f", method {session.methods[method].letter}" * session.forms
            clock = f"{max(session.time_limit - self._seconds(), 0):.0f} s left"
        practising = bool(left) and self._warm_until is not None
        if status["moving"]:
            prompt = prompt | ({"detail": ""} if left and prompt["tone"] == "moving" else {})
        elif not (self.phase or prompt["action"] or prompt["tone"] == "stop"):
            if self._bag or practising:
                detail = prompt["detail"].partition(" Start an episode")[0]
                prompt = prompt | {"detail": detail}
            elif prompt["title"] not in (NO_INPUT, NO_ROBOT):
                detail = detail or "Press Enter when you are ready."
                prompt = {"tone": "ready", "title": title, "detail": detail, "action": ""}
        study = {
            "participant": session.participant,
            "title": title,
            "begins": bool(clock) and not self._bag,
            "open": bool(self._bag),
            "practising": practising,
            "done": len(session.trials),
            "form": due
            and {
                "id": self._form_id(),
                "letter": session.methods[due].letter,
                "questions": QUESTIONS,
            },
        }
        return {key: status[key] for key in _PASSED_ON} | {
            "prompt": prompt,
            "clock": {"text": clock, "tone": ""} if clock else None,
            "health": [row for row in status["health"] if row.name != "Copilot"],
            "study": study,
        }

    def _form_id(self) -> str:
        """No other participant, method or round of questions has the same."""
        session = self.session
        return f"{self._nonce}-{session.started}-{session.methods[session.form_due].letter}"

    def _refusal(self, action: str) -> Answer | None:
        return None if action in _ALLOWED else _FIXED

    async def _do(self, action: str) -> Answer:
        if action == "discard":
            if not self._bag:
                return False, "no trial is open: to take back the last one, click Void"
            return await self._end("", "discarded at the console")
        if action not in _LABELS:
            busy = action == "home" and self._bag
            return (False, "end the trial first") if busy else await super()._do(action)
        if not self._bag:
            return self._proceed()
        if action.startswith("failure"):
            return await self._end("failure")
        if not self.setup.profile.real:
            return False, "the simulator judges success"
        return await self._end("success")

    def _proceed(self) -> Answer:
        session = self.session
        if session.form_due or not session.next_method:
            return False, "answer the questions first" if session.form_due else "that was the last"
        if session.warm_up and self._warm_until is None:
            self._warm_until = self._cache.clock() + session.warm_up
        if session.warm_up and not self._warm_up_left() and not self._save(warm_up=0.0):
            return False, ""
        if not self.phase:
            self.phase, self._next = "resetting", asyncio.create_task(self._go_on())
        return True, ""

    async def _go_on(self) -> None:
        if not self.session.warm_up:
            return await super()._go_on()
        done, text = await self._reset()
        self.phase = ""
        self._tell(done, "" if done else text)

    async def _reset(self) -> Answer:
        session = self.session
        copilot = "" if session.warm_up else session.methods[session.next_method].copilot
        # The same calls for every method, so that not even a delay tells them apart.
        settings: dict[str, float | str] = {"copilot": copilot or self.setup.copilot}
        settings["gain"] = float(bool(copilot))
        done, text = await super()._reset()
        for name, value in settings.items():
            if done:
                done, text = await self._services.set_parameter("copilot", name, value)
                text = text.replace(str(settings["copilot"]), "a method's copilot")
        if done and not self.setup.profile.real:  # Until then, its verdict is the last trial's.
            await self._until(lambda: self._cache.value("sim/status", "outcome") == "running")
        return done, text

    async def _start(self) -> Answer:
        # A stop cancels our caller, and must not leave an episode that nobody watches.
        return await asyncio.shield(self._open())

    async def _open(self) -> Answer:
        async with self._in_turn:
            self._began, self._page_lost = self._cache.clock(), False
            done, text = await super()._start()
            if done:
                self._bag = text.rpartition(" ")[2]
                self._save(started=self.session.started + 1, open=self._bag)
                self._watcher = asyncio.create_task(self._watch(self._bag))
        return done, text

    async def _watch(self, bag: str) -> None:
        while self._bag == bag:
            await asyncio.sleep(_LOOK)
            async with self._in_turn:
                if self._bag != bag:
                    break
                if not self._cache.status("copilot/status"):
                    await self._end("", "the copilot died")
                    self._tell(False, "the copilot has died: end the session, and start it again")
                elif cause := self._interruption():
                    self._tell(*await self._end("", cause))
                elif outcome := self._verdict():
                    self._tell(*await self._end(outcome))

    def _interruption(self) -> str:
        """Return what has taken the trial out of the participant's hands, or nothing."""
        if (mode := self._robot("mode")) in ("stopped", ""):
            return "the arm was stopped" if mode else "the robot fell silent"
        if self._page_lost:
            return "the page was closed"
        patience = max(_INPUT_LOST, self.setup.profile.timeouts.operator)
        return "the input was lost" * (self._cache["operator/pose"].silence > patience)

    def _verdict(self) -> str:
        if self._robot("mode") == "fault":  # A reflex is the participant's doing, so it counts.
            return "fault"
        if self._seconds() >= self.session.time_limit:
            return "timeout"
        judged = "" if self.setup.profile.real else self._cache.value("sim/status", "outcome")
        return judged.replace("running", "")

    async def _end(self, outcome: str, cause: str = "") -> Answer:
        """Close the open trial, and hold the arm. One with a `cause` and no outcome is void."""
        trial = Trial(outcome=outcome, seconds=round(self._seconds(), 2), bag=self._bag)
        label = "discard" if not outcome else "success" if outcome == "success" else "failure"
        self._bag, self.session = "", self.session.model_copy(update={"open": trial.bag})
        done, text = await self._services.trigger(f"recorder/{label}")
        await self._services.trigger("robot/reset")
        if not (done and outcome):
            self._save(**self.session.voiding(cause := cause or text))
            return False, f"{cause}. The trial does not count, and will be done again"
        if not self._save(trials=(*self.session.trials, trial), open=""):
            return False, ""
        if outcome != "fault":
            self._proceed()
        return True, f"trial {len(self.session.trials)}: {outcome.replace('_', ' ')}"

    def _seconds(self) -> float:
        """One clock serves the simulator and a robot alike. It starts with the first press."""
        return self._cache.clock() - self._began if self._bag else 0.0

    def _warm_up_left(self) -> float:
        if self._warm_until is None:
            return self.session.warm_up
        return max(self._warm_until - self._cache.clock(), 0.0)

    def _save(self, **changes: Any) -> bool:
        try:
            self.session = self.session.saved(self._path, **changes)
        except OSError as error:
            self._tell(False, f"that was not saved ({error.strerror}): check {self._path.parent}")
            return False
        return True
