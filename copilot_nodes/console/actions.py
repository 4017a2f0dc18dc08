"""The session's actions, whether a key, a button or a pedal asked for them. Runs without ROS."""

import asyncio
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from copilot_core.errors import UserError
from copilot_core.task import ANY
from copilot_core.topics import ACTIONS
from copilot_nodes.console.episodes import EpisodeList
from copilot_nodes.console.remembered import Remembered, recall, remember
from copilot_nodes.console.topic_cache import ERROR, Answer, Services, Setup, TopicCache
from copilot_nodes.console.training import FEWEST, Training

_OF_TRAINING = ("train", "cancel_training", "use_trained", "use_earlier")
PAGE_ACTIONS = (*ACTIONS, "arm", "cancel", "fade", *_OF_TRAINING)
"""Arming is for the page alone, so that no pedal can do it by accident."""

_OF_RECORDER = ("start", "success", "failure", "discard", "undo")
_OF_COPILOT = ("copilot", "gain_up", "gain_down", "fade")
_GAIN_STEP = 0.1
_ECHO = 1.0  # s for which what we set counts for more than a status that may predate it
_LONGEST_ID = 64
_NO_STUDY = "this session is no study"


class Actions:
    """Carries out actions. `phase` is empty, `resetting`, or `ready` to record at next press."""

    def __init__(
        self, setup: Setup, cache: TopicCache, services: Services, operator: str = ""
    ) -> None:
        self.setup, self._cache, self._services = setup, cache, services
        self.phase, self.operator = "", operator
        self.notices: deque[tuple[int, bool, str]] = deque(maxlen=3)  # numbered answers
        self._in_turn, self._news = asyncio.Lock(), asyncio.Event()
        self._next: asyncio.Task[None] | None = None
        self._set: dict[str, tuple[float, float]] = {}  # the copilot's values, and until when
        self.episodes, self.training = EpisodeList(setup, cache, services), Training()
        self._earlier = ""  # the copilot that the trained one took the place of
        self._recalled = bool(operator) or not setup.record or setup.device == "sim"

    def look(self) -> None:
        """Follow the session. This is called twenty times a second while a page is open."""

    def lost_page(self) -> None:
        """Take note that the driving page, or the last one, has gone."""

    async def catch_up(self) -> None:
        """Fetch what an open page needs. Only there is a remembered operator seen, and so used."""
        await self.episodes.refresh()
        recorder = self._cache.status("recorder/status")
        if not self._recalled and recorder and not recorder.values.get("episode"):
            self._recalled = True
            try:
                if name := recall(self.setup.record).operator:
                    await self.set_operator(name)
            except UserError as error:
                self._tell(False, str(error))

    def bulk_messages(self) -> dict[str, dict[str, Any]]:
        """Return the bulky messages, by type. A page is sent each that is a new object."""
        return {"episodes": self.episodes.message}

    def on_robot_status(self) -> None:
        """Take note of a new `robot/status`."""
        self._news.set()

    async def act(self, action: str) -> None:
        """Carry out one of `PAGE_ACTIONS`, and leave a notice of how it went."""
        if action == "stop":  # It waits behind nothing.
            self._cancel()
            done, text = await self._services.trigger("robot/stop")
            self._tell(done, "stopped" if done else f"NOT stopped: {text}")
            return
        async with self._in_turn:
            self._tell(*(self._refusal(action) or await self._do(action)))

    async def set_gain(self, gain: float) -> None:
        """Set the copilot's gain."""
        async with self._in_turn:
            self._tell(*(self._refusal("copilot") or await self._gain(gain)))

    async def set_operator(self, name: str) -> None:
        """Name who performs the episodes from now on."""
        name = name.strip()
        async with self._in_turn:
            if len(name) > _LONGEST_ID or not name.isprintable():
                return self._tell(False, f"give an id of up to {_LONGEST_ID} visible characters")
            if self._cache.value("recorder/status", "episode"):
                return self._tell(False, "label the open episode first, then change the operator")
            done, text = self._refusal("start") or await self._services.set_parameter(
                "recorder", "operator", name
            )
            if done:
                self.operator, self._recalled = name, True
                try:
                    remember(self.setup.record, Remembered(operator=name))
                except OSError as error:
                    self._tell(False, f"the id is kept for this session only ({error.strerror})")
            self._tell(done, f"the operator is now {name or 'unnamed'}" if done else text)

    async def relabel(self, episode: str, outcome: str) -> None:
        """Change what a saved episode of the session is."""
        async with self._in_turn:
            self._tell(*(self._refusal("undo") or await self._services.relabel(episode, outcome)))

    async def fill_in(self, form: str, answers: tuple[int, ...]) -> None:
        """Take a study's form."""
        self._tell(False, _NO_STUDY)

    async def void(self, trial: int, reason: str) -> None:
        """Take back a study's last trial."""
        self._tell(False, _NO_STUDY)

    def amend(self, status: dict[str, Any]) -> dict[str, Any]:
        """Return the status that a page may see."""
        if not self.setup.record or self.setup.sentence:
            return status
        training = self.training.status() | {
            "episodes": self.episodes.in_folder,
            "fewest": FEWEST,
            "in_use": self.setup.copilot == str(self.training.copilot),
            "earlier": Path(self._earlier).name,
        }
        return status | {"training": training}

    def visible_frame(self, frame: dict[str, Any]) -> dict[str, Any]:
        """Return the frame of the scene that a page may see."""
        return frame

    def copilot(self, key: str) -> float | None:
        """Return the copilot's `gain`, or `enabled` as 0 or 1; None while it is not heard."""
        value, until = self._set.get(key, (1.0, 0.0))
        if not (status := self._cache.status("copilot/status")):
            return None
        if self._cache.clock() < until:
            return value
        if key == "enabled":
            return float(status.values.get(key, "true") == "true")
        return self._cache.number("copilot/status", key)

    def _tell(self, done: bool, text: str) -> None:
        if text:
            self.notices.append((self.notices[-1][0] + 1 if self.notices else 1, done, text))

    def _refusal(self, action: str) -> Answer | None:
        setup = self.setup
        if action not in PAGE_ACTIONS:
            return False, f"there is no action {action[:_LONGEST_ID]}"
        if action in _OF_COPILOT:
            if not setup.copilot:
                return False, "this session has no copilot"
            return (False, "the copilot is not running") if self.copilot("gain") is None else None
        if action in _OF_TRAINING:
            trainable = setup.record and not setup.sentence
            return None if trainable else (False, "training needs episodes of a task with a model")
        if setup.device == "sim" and action != "recover":
            return False, "the simulated operator runs this session's episodes"
        if action in _OF_RECORDER and not setup.record:
            return False, "this session records nothing: start it with a folder to record into"
        return None

    async def _do(self, action: str) -> Answer:
        if action == "copilot":
            return await self._enable(not self.copilot("enabled"))
        if action in _OF_TRAINING:
            return await self._about_training(action)
        if action == "fade":
            self._set.pop("gain", None)
            return await self._services.trigger("copilot/fade")
        if action in _OF_COPILOT:
            step = _GAIN_STEP if action == "gain_up" else -_GAIN_STEP
            return await self._gain((self.copilot("gain") or 0.0) + step)
        if action.endswith("_next"):
            return await self._label_and_go_on(action.removesuffix("_next"))
        if action == "start" and (self.phase == "resetting" or self._robot("homing")):
            return False, "finish the move that is waiting first, so that it is not recorded"
        if action in ("start", "home", "cancel"):
            self._cancel()
        if action == "cancel":
            return True, "the next episode will not start by itself"
        node = "recorder" if action in _OF_RECORDER else "robot"
        return await self._services.trigger(f"{node}/{action}")

    async def _enable(self, on: bool) -> Answer:
        done, text = await self._services.enable_copilot(on)
        if done:
            self._set["enabled"] = (float(on), self._cache.clock() + _ECHO)
        return done, f"the copilot is {text}" if done else text

    async def _about_training(self, action: str) -> Answer:
        training = self.training
        if action == "cancel_training":
            training.cancel()
            return True, ""
        if action == "train":
            if training.running:
                return False, "a copilot is being trained already"
            training.start(self.setup)
            return True, ""
        trained = str(training.copilot) * (training.stage == "done")
        copilot = self._earlier if action == "use_earlier" else trained
        if copilot in ("", self.setup.copilot):
            return False, "there is no other copilot to switch to"
        return await self._switch_to(copilot)

    async def _switch_to(self, copilot: str) -> Answer:
        cache, services = self._cache, self._services
        if self._robot("mode") == "following" or cache.value("recorder/status", "episode"):
            return False, "switch copilots while the arm holds, between two episodes"
        unused = cache.value("copilot/status", "part_poses") == "unused"
        known = all(cache.recent(f"scene/{part}_pose") for part in ("fixed", "held"))
        if not (known or unused or self.setup.task.name == ANY):
            return False, "a copilot needs both parts' poses: start a session with --parts"
        if running := cache.status("copilot/status"):
            done, text = await services.set_parameter("copilot", "copilot", copilot)
        else:
            done, text = await services.start_copilot(copilot)
        if done:
            self._earlier, self.setup = self.setup.copilot, self.setup._replace(copilot=copilot)
            done, text = await (self._enable(True) if running else self._gain(1.0))
        return done, f"the copilot is now {Path(copilot).name}" if done else text

    async def _gain(self, gain: float) -> Answer:
        gain = round(min(max(gain, 0.0), 1.0), 2)
        done, text = await self._services.set_parameter("copilot", "gain", gain)
        if done:
            self._set["gain"] = (gain, self._cache.clock() + _ECHO)
        return done, "" if done else text

    async def _label_and_go_on(self, outcome: str) -> Answer:
        self._cancel()
        done, text = False, ""
        if self.setup.record:
            # The status may not show yet that an episode is open, so the recorder is always asked.
            done, text = await self._services.trigger(f"recorder/{outcome}")
            status = self._cache.status("recorder/status")
            if not done and (not status or status.level == ERROR or status.values.get("episode")):
                return False, text
            if not done:
                self._tell(False, "no episode was being recorded, so nothing was saved")
        self.phase, self._next = "resetting", asyncio.create_task(self._go_on())
        return True, text if done else ""

    async def _go_on(self) -> None:
        done, text = await self._reset()
        if done and self.setup.record:
            self.phase = "ready"
            await self._until(lambda: self._robot("mode") not in ("holding", ""))
            done, text = False, "the arm has stopped, so no episode was started"
            if self._robot("mode") == "following":
                done, text = await self._start()
        self.phase = ""
        self._tell(done, "" if done else text)

    async def _start(self) -> Answer:
        return await self._services.trigger("recorder/start")

    async def _reset(self) -> Answer:
        if not (before := self._robot("arrivals")):
            return False, "the robot is not heard, so it cannot be reset"
        asked = False
        while self._robot("arrivals") in (before, ""):
            # Letting go makes the bridge forget a reset, so it is asked again until it arrives.
            if not asked or (self._robot("mode") and not self._robot("homing")):
                asked, text = await self._services.trigger("robot/reset")
                if not asked:
                    return False, text
            await self._news_of_robot()
        return (True, "") if self.setup.profile.real else await self._services.trigger("sim/reset")

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            await self._news_of_robot()

    async def _news_of_robot(self) -> None:
        self._news.clear()
        await self._news.wait()

    def _robot(self, key: str) -> str:
        return self._cache.value("robot/status", key)

    def _cancel(self) -> None:
        if self._next:
            self._next.cancel()
        self.phase, self._next = "", None
