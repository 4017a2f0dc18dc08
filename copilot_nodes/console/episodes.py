"""The session's saved episodes, as the page lists and reviews them. Runs without ROS."""

import asyncio
import json
import sys
from asyncio.subprocess import DEVNULL, PIPE
from pathlib import Path
from typing import Any

from copilot_nodes.console.topic_cache import Services, Setup, TopicCache


class EpisodeList:
    """Follows the recorder's list.

    Attributes:
        message: The page's `episodes` message. It is a new object after each change.
        in_folder: How many bags the folder holds, with those of earlier sessions.
    """

    def __init__(self, setup: Setup, cache: TopicCache, services: Services) -> None:
        self._setup, self._cache, self._services = setup, cache, services
        self._changes, self._one_at_a_time = "", asyncio.Lock()
        self.message: dict[str, Any] = {"episodes": []}
        self.in_folder = 0

    async def refresh(self) -> None:
        """Ask for the list, if the recorder's status says that it has changed."""
        changes = self._cache.value("recorder/status", "changes")
        if changes not in ("", self._changes):
            await self._fetch(changes)

    async def _fetch(self, changes: str) -> None:
        done, text = await self._services.trigger("recorder/list")
        if done:
            self._changes, self.message = changes, {"episodes": json.loads(text)}
            self.in_folder = len(list(Path(self._setup.record).expanduser().glob("ep_*/")))

    async def review(self, name: str) -> dict[str, Any]:
        """Return the page's `review` message. Reading a bag here would delay the deadman."""
        await self._fetch(self._changes)  # A bag that has just been relabelled may have moved.
        listed = next((e for e in self.message["episodes"] if e["name"] == name), None)
        if listed is None:
            return {"name": name, "problem": "This session has saved no such episode."}
        setup = self._setup
        words = (listed["path"], str(listed["seconds"]), *setup.given, setup.sentence)
        async with self._one_at_a_time:
            command = (sys.executable, "-m", "copilot_nodes.console.review", *words)
            process = await asyncio.create_subprocess_exec(*command, stdin=DEVNULL, stdout=PIPE)
            output, _ = await process.communicate()
        if process.returncode:
            return {"name": name, "problem": "It cannot be read: look at the terminal."}
        return {"name": name} | json.loads(output)
