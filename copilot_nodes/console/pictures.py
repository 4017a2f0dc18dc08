"""Cameras' images as JPEG for the page. Each is encoded at most once, and only if it is wanted."""

import asyncio
import io
import json
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from copilot_core.arrays import Array
from copilot_core.cameras import Camera
from copilot_core.errors import UserError
from copilot_data.bags.images import to_pixels
from copilot_nodes.console.health import Row, flow
from copilot_nodes.console.topic_cache import ERROR, OK, SILENT_AFTER, WARN, TopicCache

_WIDEST = 640  # pixels
_WANTED_FOR = 3.0  # s after the last request, for which a depth topic stays subscribed
_LATE = 2.0  # s between an image's stamp and now
_FAR_TO_NEAR = [(45, 25, 95), (40, 110, 170), (45, 185, 150), (190, 220, 70), (255, 245, 190)]
_SHADES = np.linspace(0, len(_FAR_TO_NEAR) - 1, 255)
_PALETTE = np.array(
    [[0, *np.interp(_SHADES, range(len(part)), part)] for part in np.transpose(_FAR_TO_NEAR)],
    np.uint8,
).T  # Index 0, black, is for no reading.


def encode(message: Any) -> tuple[bytes, dict[str, Any]]:
    """Return an Image or CompressedImage as JPEG, with its stamp and for depth its range in m."""
    stamp = message.header.stamp
    about: dict[str, Any] = {"stamp": stamp.sec + stamp.nanosec / 1e9}
    if hasattr(message, "format") and bytes(message.data[:2]) == b"\xff\xd8":
        return bytes(message.data), about
    pixels = to_pixels(message)
    if not pixels.size:
        raise UserError("its images are empty: check the camera's driver.")
    step = -(-pixels.shape[1] // _WIDEST)
    pixels = pixels[::step, ::step]
    if pixels.ndim == 2:
        pixels, about["range"] = _shaded(pixels / 1000 if pixels.dtype == np.uint16 else pixels)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=80)
    return file.getvalue(), about


def _shaded(metres: Array) -> tuple[Array, list[float] | None]:
    valid = np.isfinite(metres) & (metres > 0)
    if not (some := metres[::4, ::4][valid[::4, ::4]]).size:
        return _PALETTE[np.zeros(metres.shape, int)], None
    low, high = np.percentile(some, [1, 95])
    near, far = np.floor(low * 50) / 50, np.floor(high * 50 + 1) / 50  # Steps do not flicker.
    share = (far - np.where(valid, metres, far).clip(near, far)) / (far - near)
    return _PALETTE[(1 + 254 * share).astype(np.uint8) * valid], [float(near), float(far)]


class Pictures:
    """The cameras' streams, which are called `NAME` and `NAME depth`."""

    def __init__(
        self, cameras: tuple[Camera, ...], cache: TopicCache, now: Callable[[], float]
    ) -> None:
        """`now` gives the time on the stamps' clock, in s."""
        self._cache, self._now = cache, now
        self.topics: dict[str, str] = {}
        for camera in cameras:
            self.topics[camera.name] = camera.color
            self.topics |= {f"{camera.name} depth": camera.depth} if camera.depth else {}
        self._asked: dict[str, float] = {}
        self._packets: dict[str, tuple[int, bytes]] = {}
        self._troubles: dict[str, tuple[int, str]] = {}
        self._one_at_a_time = asyncio.Lock()

    def wanted(self) -> dict[str, str]:
        """Return the topics to subscribe to, by name: all colour, and the depth that is shown."""
        since = self._cache.clock() - _WANTED_FOR
        return {
            name: topic
            for name, topic in self.topics.items()
            if not name.endswith(" depth") or self._asked.get(name, since) > since
        }

    def rows(self) -> list[Row]:
        """Return the health of the wanted streams."""
        rows = []
        for name, topic in self.wanted().items():
            level, text = flow(self._cache, topic)
            if level == OK:
                level, text = self._troubles.get(name, (level, text))
            title = name if name.endswith(" depth") else f"{name} camera"
            rows.append(Row(title[0].upper() + title[1:], level, text))
        return rows

    async def newer(self, name: str, than: int) -> tuple[int, bytes]:
        """Return a stream's count, and a packet if it is past `than`: a line of JSON, then JPEG."""
        stream = self._cache[self.topics[name]]
        self._asked[name] = self._cache.clock()
        async with self._one_at_a_time:
            if (count := stream.count) <= than or stream.silence > SILENT_AFTER:
                return than, b""
            if self._packets.get(name, (0, b""))[0] != count:
                self._packets[name] = (count, await asyncio.to_thread(self._pack, name))
        return self._packets[name]

    def _pack(self, name: str) -> bytes:
        self._troubles.pop(name, None)
        try:
            jpeg, about = encode(self._cache[self.topics[name]].newest())
        except UserError as error:
            self._troubles[name] = (ERROR, str(error).rstrip("."))
            return b""
        if not about["stamp"]:
            self._troubles[name] = (WARN, "its images have no stamps")
        elif abs(age := self._now() - about["stamp"]) > _LATE:
            self._troubles[name] = (WARN, f"its stamps are {abs(age):.0f} s off: check the clocks")
        return json.dumps({"name": name, **about}).encode() + b"\n" + jpeg
