"""Colour frames as an MP4 that a trainer can seek in."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import av
import numpy as np

from copilot_core.arrays import Array

# A trainer reads frames at random, so every second one is a key frame.
_OPTIONS = {"g": 2, "crf": 20, "preset": "veryfast"}
_THREADS = 4  # not one per core, so that memory and the files do not depend on the computer


def video_info(shape: tuple[int, ...], rate: int) -> dict[str, Any]:
    """Return how frames of this (height, width, 3) are stored, in LeRobot's words."""
    height, width, channels = shape
    stream = {"height": height, "width": width, "channels": channels, "fps": rate}
    stream_format = {"codec": "h264", "pix_fmt": _pixel_format(shape)}
    info = {f"video.{key}": value for key, value in {**stream, **stream_format, **_OPTIONS}.items()}
    return info | {"has_audio": False}


def write_video(path: Path, frames: Iterable[Array], shape: tuple[int, ...], rate: int) -> None:
    """Encode RGB frames as H.264, frame k at exactly k / rate seconds."""
    with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
        options = {key: str(value) for key, value in _OPTIONS.items()}
        options["tune"] = "zerolatency"  # Looking ahead holds frames, and gains little here.
        stream = container.add_stream("libx264", rate=rate, options=options)
        stream.height, stream.width, _ = shape
        stream.pix_fmt, stream.codec_context.thread_count = _pixel_format(shape), _THREADS
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            frame.pts = index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def _pixel_format(shape: tuple[int, ...]) -> str:
    return "yuv444p" if shape[0] % 2 or shape[1] % 2 else "yuv420p"  # which needs even sides
