"""The open pages: what each is sent, and what becomes of what it sends. Runs without ROS."""

import asyncio
import json
import secrets
from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Any

from copilot_core.errors import UserError
from copilot_nodes.console.actions import Actions
from copilot_nodes.console.controls import Controls
from copilot_nodes.console.pictures import Pictures
from copilot_nodes.console.protocol import Form, Gain, Input, Message, Named, Relabel, Request, Void
from copilot_nodes.console.summary import summary
from copilot_nodes.console.topic_cache import Setup, TopicCache

if TYPE_CHECKING:
    from copilot_nodes.console.scene import Scene

_STATUS_PERIOD, _FRAME_PERIOD, _PICTURE_PERIOD = 0.1, 1 / 30, 1 / 15  # s, at the quickest
_LOOK_PERIOD = 0.05  # s
_SIGN_OF_LIFE = 0.4  # s after which a status is sent again, so that a page can tell a stall


class Page:
    """One connection. It asks for each frame and picture, so a slow one is sent fewer."""

    def __init__(self, send: Callable[[str | bytes], Awaitable[None]]) -> None:
        self.send = send
        self.wants_frame = asyncio.Event()
        self.wants_pictures: set[str] = set()
        self.refusal = (0, "")  # numbered, and for this page alone
        self.bulk_messages: dict[str, dict[str, Any]] = {}  # as in `Actions`, and likewise

    def refuse(self, text: str) -> None:
        """Tell this page why it was not obeyed."""
        self.refusal = (self.refusal[0] + 1, text)


class Clients:
    """Lives in the server's thread."""

    def __init__(
        self,
        setup: Setup,
        cache: TopicCache,
        actions: Actions,
        controls: Controls,
        pictures: Pictures,
    ) -> None:
        self._setup, self._cache, self._actions = setup, cache, actions
        self._controls, self._pictures = controls, pictures
        self.pages: set[Page] = set()
        self._scene: asyncio.Task[Scene] | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._id = secrets.token_hex(8)  # by which a page tells that it has met another session

    def report(self, name: str) -> Path | None:
        """Return the page of the evaluation that goes by a secret name."""
        return self._actions.training.reports.get(name)

    def join(self, page: Page) -> None:
        """Let a page in. It drives if no other does."""
        self.pages.add(page)
        if self._controls.driver is None:
            self._controls.take(page)

    def leave(self, page: Page) -> None:
        """Forget a page."""
        if page in self.pages and (page is self._controls.driver or len(self.pages) == 1):
            self._actions.lost_page()
        self.pages.discard(page)
        self._controls.leave(page)

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Start work that outlives the page which asked for it."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def receive(self, page: Page, message: Message) -> None:
        """Take a page's message. Any page may watch and stop; only the driver may do more."""
        match message:
            case Input():
                self._controls.offer(page, message)
            case Request(type="frame"):
                page.wants_frame.set()
            case Named(type="picture"):
                page.wants_pictures |= {message.name} & self._pictures.topics.keys()
            case Named(type="review"):
                self.spawn(self._review(page, message.name))
            case Named(type="action", name="stop"):
                self.spawn(self._actions.act("stop"))
            case Request(type="drive"):
                moving = self._cache.value("robot/status", "mode") == "following"
                if moving and self._controls.driver not in (None, page):
                    page.refuse("The arm is moving. Take control once it holds, or stop it.")
                else:
                    self._controls.take(page)
            case _ if page is not self._controls.driver:
                page.refuse("This page only watches. Take control first.")
            case Named(type="action"):
                self.spawn(self._actions.act(message.name))
            case Named(type="operator"):
                self.spawn(self._actions.set_operator(message.name))
            case Gain():
                self.spawn(self._actions.set_gain(message.value))
            case Form():
                self.spawn(self._actions.fill_in(message.id, message.answers))
            case Void():
                self.spawn(self._actions.void(message.trial, message.reason))
            case Relabel():
                self.spawn(self._actions.relabel(message.name, message.outcome))

    async def feed(self, page: Page) -> None:
        """Keep a page up to date, until this is cancelled."""
        setup = self._setup
        about = {
            "id": self._id,
            "task": setup.sentence or setup.task.sentence,
            "robot": setup.profile.name,
            "streams": list(self._pictures.topics),
            "real": setup.profile.real,
            "forceLimit": setup.profile.limits.force
            if setup.sentence
            else setup.task.rules.force_limit,
        }
        about |= {k: getattr(setup, k) for k in ("device", "drives", "record", "shadow", "play")}
        about |= {"guided": not (setup.sentence or setup.sitting), "study": bool(setup.sitting)}
        await page.send(_json("session", about))
        async with asyncio.TaskGroup() as group:
            for feed in (
                self._statuses,
                self._send_bulk_messages,
                self._lookups,
                self._frames,
                self._images,
            ):
                group.create_task(feed(page))

    async def _statuses(self, page: Page) -> None:
        sent, clock, due = "", asyncio.get_running_loop().time, 0.0
        while True:
            rows = self._pictures.rows()
            status = self._actions.amend(
                summary(self._actions.setup, self._cache, self._actions, rows)
            )
            driver = self._controls.driver
            role = "driver" if driver is page else "watcher" if driver else "vacant"
            text = _json("status", status | {"role": role, "refusal": page.refusal})
            if text != sent or clock() > due:
                sent, due = text, clock() + _SIGN_OF_LIFE
                await page.send(text)
            await asyncio.sleep(_STATUS_PERIOD)

    async def _send_bulk_messages(self, page: Page) -> None:
        sent: dict[str, dict[str, Any]] = {}
        while True:
            self._actions.look()
            for kind, message in (self._actions.bulk_messages() | page.bulk_messages).items():
                if message is not sent.get(kind):
                    sent[kind] = message
                    await page.send(_json(kind, message))
            await asyncio.sleep(_LOOK_PERIOD)

    async def _lookups(self, page: Page) -> None:
        while True:  # apart from the rest, since it waits for other nodes
            await self._actions.catch_up()
            await asyncio.sleep(_STATUS_PERIOD)

    async def _review(self, page: Page, name: str) -> None:
        page.bulk_messages["review"] = await self._actions.episodes.review(name)

    async def _frames(self, page: Page) -> None:
        self._scene = self._scene or asyncio.create_task(asyncio.to_thread(self._build_scene))
        try:
            scene = await asyncio.shield(self._scene)
        except UserError as error:
            return page.refuse(f"The scene cannot be drawn: {error}")
        await page.send(_json("scene", scene.shapes()))
        sent = ""
        while await page.wants_frame.wait():
            if (text := _json("frame", self._actions.visible_frame(scene.frame()))) != sent:
                page.wants_frame.clear()
                await page.send(sent := text)
            await asyncio.sleep(_FRAME_PERIOD)

    async def _images(self, page: Page) -> None:
        seen = dict.fromkeys(self._pictures.topics, 0)
        while seen:
            for name in list(page.wants_pictures):
                seen[name], packet = await self._pictures.newer(name, seen[name])
                if packet:
                    page.wants_pictures.discard(name)
                    await page.send(packet)
            await asyncio.sleep(_PICTURE_PERIOD)

    def _build_scene(self) -> "Scene":
        """MuJoCo is loaded for the first page, so a session that nobody watches never pays."""
        from copilot_nodes.console.scene import Scene

        return Scene(self._setup, self._cache)


def _json(kind: str, values: dict[str, Any]) -> str:
    return json.dumps({"type": kind, **values}, separators=(",", ":"), allow_nan=False)
