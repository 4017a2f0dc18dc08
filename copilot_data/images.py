"""Image messages as arrays. They may come from rclpy or from a bag: the fields are the same."""

import io
from typing import Any

import numpy as np
from PIL import Image

from copilot_core.arrays import Array
from copilot_core.errors import UserError

_COLOR = {
    "rgb8": (3, [0, 1, 2]),
    "bgr8": (3, [2, 1, 0]),
    "rgba8": (4, [0, 1, 2]),
    "bgra8": (4, [2, 1, 0]),
    "mono8": (1, [0, 0, 0]),
    "8UC1": (1, [0, 0, 0]),
    "8UC3": (3, [2, 1, 0]),
}
_DEPTH = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}


def to_pixels(message: Any) -> Array:
    """Return an Image or a CompressedImage as an array.

    Colour is (height, width, 3) RGB bytes. Depth is (height, width), as the camera gave it:
    uint16 millimetres or float32 metres.
    """
    try:
        return _inflate(message) if hasattr(message, "format") else _view(message)
    except (OSError, ValueError) as error:
        raise UserError("an image is damaged: check the camera's driver.") from error


def _view(message: Any) -> Array:
    rows = np.frombuffer(message.data, np.uint8).reshape(message.height, message.step)
    if message.encoding in _DEPTH:
        kind = np.dtype(_DEPTH[message.encoding])
        stored = kind.newbyteorder(">" if message.is_bigendian else "<")
        return rows[:, : message.width * kind.itemsize].view(stored).astype(kind, copy=False)
    if message.encoding not in _COLOR:
        raise UserError(f"images in {message.encoding} cannot be read: publish rgb8 or 16UC1.")
    channels, order = _COLOR[message.encoding]
    pixels = rows[:, : message.width * channels].reshape(message.height, message.width, channels)
    return pixels if message.encoding == "rgb8" else pixels[..., order]


def _inflate(message: Any) -> Array:
    with Image.open(io.BytesIO(bytes(message.data))) as image:
        if image.mode == "F":
            return np.asarray(image)
        if image.mode.startswith("I"):
            return np.asarray(image).astype(np.uint16, copy=False)
        return np.asarray(image.convert("RGB"))
