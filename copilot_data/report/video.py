"""A bag's image topics as MP4 files, with each frame at the time that it was received."""

from contextlib import ExitStack, closing
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError, first_line
from copilot_core.topics import IMAGES
from copilot_data.bags.images import to_pixels
from copilot_data.bags.streams import Contents, decode

NO_PYAV = "There is no video, since PyAV is not installed: run `pip install av`."
_WIDEST = 640
_MILLISECOND = Fraction(1, 1000)
# Both play in every browser. Some builds of FFmpeg lack the first.
_CODECS = {
    "libx264": {"preset": "veryfast", "crf": "26"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8", "crf": "36", "b": "0"},
}


class Video(NamedTuple):
    """What became of one topic."""

    topic: str
    file: str  # its name; empty if no frame could be read
    note: str


class _Encoder:
    def __init__(self, path: Path, first: Array) -> None:
        import av

        codec = next((name for name in _CODECS if name in av.codecs_available), None)
        if codec is None:
            raise UserError("this PyAV has neither H.264 nor VP9: install its wheel from PyPI.")
        self._av = av
        self._file = av.open(str(path), "w", options={"movflags": "faststart"})
        self._stream: Any = self._file.add_stream(codec, 30, options=_CODECS[codec])
        scale = min(_WIDEST / first.shape[1], 1)
        height, width = (max(round(side * scale / 2), 1) * 2 for side in first.shape[:2])
        self._stream.width, self._stream.height, self._stream.pix_fmt = width, height, "yuv420p"
        self._stream.codec_context.time_base = _MILLISECOND
        self._last = -1
        self._depths: Array | None = None

    def add(self, pixels: Array, milliseconds: int) -> None:
        colour = self._grey(pixels) if pixels.ndim == 2 else np.ascontiguousarray(pixels)
        frame = self._av.VideoFrame.from_ndarray(colour, "rgb24")
        # The first frame stands from the start, so that the player's clock is that of the plots.
        self._last = max(milliseconds, self._last + 1) if self._last >= 0 else 0
        frame.pts, frame.time_base = self._last, _MILLISECOND
        self._file.mux(self._stream.encode(frame))

    def close(self) -> None:
        with self._file:
            self._file.mux(self._stream.encode())

    def _grey(self, depth: Array) -> Array:
        """Near is light and unknown is black, on the scale of the first frame that has depth."""
        known = np.isfinite(depth) & (depth > 0)
        if self._depths is None and known.any():
            self._depths = np.percentile(depth[known], (1, 95)) * (0.7, 1.1)
        grey = np.interp(depth, (0, 1) if self._depths is None else self._depths, (255, 30))
        return np.repeat(np.where(known, grey, 0).astype(np.uint8)[..., None], 3, axis=2)


def write_videos(contents: Contents, folder: Path, stem: str) -> list[Video]:
    """Write a file for each image topic. A frame that cannot be read is left out, and counted."""
    topics = sorted(topic for topic, kind in contents.types.items() if kind in IMAGES)
    names = {topic: f"{stem}-{number}.mp4" for number, topic in enumerate(topics, 1)}
    if not topics:
        return []
    try:
        import av
    except ImportError:
        return [Video(topic, "", NO_PYAV) for topic in topics]
    bag, encoders = contents.bag, dict[str, _Encoder]()
    start = bag.window[0] if bag.window else bag.start
    faults: dict[str, list[str]] = {topic: [] for topic in topics}
    with ExitStack() as stack:
        for raw in bag.messages():
            if raw.topic not in names:
                continue
            try:
                pixels = to_pixels(decode(bag, raw))
                if raw.topic not in encoders:
                    encoder = _Encoder(folder / names[raw.topic], pixels)
                    encoders[raw.topic] = stack.enter_context(closing(encoder))
                encoders[raw.topic].add(pixels, (raw.received - start) // 10**6)
            except OSError:  # such as a full disk, which PyAV's own errors may also be
                raise
            except (UserError, av.FFmpegError) as error:
                faults[raw.topic].append(first_line(error))
    return [
        Video(
            topic,
            names[topic] if topic in encoders else "",
            f"{len(said)} frame(s) are left out: {said[0]}" if said else "",
        )
        for topic, said in faults.items()
    ]
