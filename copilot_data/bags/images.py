"""Image messages as arrays. They may come from rclpy or from a bag: the fields are the same."""

import io
import re
import struct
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
    "8UC4": (4, [2, 1, 0]),
}
_DEPTH = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
# Where the first luma, U and V lie among the four bytes of two pixels.
_YUV = {"yuv422": (1, 0, 2), "uyvy": (1, 0, 2), "yuv422_yuy2": (0, 1, 3), "yuyv": (0, 1, 3)}
_BAYER = re.compile(r"bayer_(rggb|bggr|gbrg|grbg)(8|16)")
_DEPTH_HEADER = struct.Struct("<iff")  # what image_transport's compressedDepth puts before its PNG


def to_pixels(message: Any) -> Array:
    """Return an Image or a CompressedImage as an array.

    Colour is (height, width, 3) RGB bytes. Depth is (height, width), as the camera gave it:
    uint16 millimetres or float32 metres.
    """
    try:
        return _inflate(message) if hasattr(message, "format") else _view(message)
    except (OSError, ValueError, SyntaxError, struct.error) as error:
        raise UserError("an image is damaged: check the camera's driver.") from error


def mosaic(message: Any) -> str:
    """Return the order of a Bayer image's colours, such as rggb; nothing for any other image."""
    named = _BAYER.match(message.format if hasattr(message, "format") else message.encoding)
    return named[1] if named else ""


def _view(message: Any) -> Array:
    rows = np.frombuffer(message.data, np.uint8).reshape(message.height, message.step)
    if message.encoding in _DEPTH:
        kind = np.dtype(_DEPTH[message.encoding])
        stored = kind.newbyteorder(">" if message.is_bigendian else "<")
        return rows[:, : message.width * kind.itemsize].view(stored).astype(kind, copy=False)
    if message.encoding in _YUV:
        return _from_yuv(rows[:, : 2 * message.width], *_YUV[message.encoding])
    if pattern := mosaic(message):
        if message.encoding.endswith("16"):
            rows = rows[:, int(not message.is_bigendian) :: 2]  # the high bytes
        return _from_bayer(rows[:, : message.width], pattern)
    if message.encoding not in _COLOR:
        raise UserError(f"images in {message.encoding} cannot be read: publish rgb8 or 16UC1.")
    channels, order = _COLOR[message.encoding]
    pixels = rows[:, : message.width * channels].reshape(message.height, message.width, channels)
    return pixels if message.encoding == "rgb8" else pixels[..., order]


def _from_yuv(rows: Array, luma: int, u: int, v: int) -> Array:
    planes = [rows[:, luma::2], rows[:, u::4].repeat(2, axis=1), rows[:, v::4].repeat(2, axis=1)]
    # Cameras send video levels, and Pillow takes the whole range.
    levels = np.arange(256)
    spread = [(levels - 16) * 255 / 219, *[(levels - 128) * 255 / 224 + 128] * 2]
    table = np.concatenate(spread).round().clip(0, 255).astype(int).tolist()
    image = Image.merge("YCbCr", [Image.fromarray(plane) for plane in planes])
    return np.asarray(image.point(table).convert("RGB"))


def _from_bayer(rows: Array, pattern: str) -> Array:
    """Give every pixel the red and blue of its 2 x 2 cell, and the green of its own row there."""
    pixels = np.empty((*rows.shape, 3), np.uint8)
    for place, colour in enumerate(pattern):
        y, x = divmod(place, 2)
        wide = rows[y::2, x::2].repeat(2, axis=1)
        for row in (y,) if colour == "g" else (0, 1):
            pixels[row::2, :, "rgb".index(colour)] = wide
    return pixels


def _inflate(message: Any) -> Array:
    data = bytes(message.data)
    if pattern := mosaic(message):
        with Image.open(io.BytesIO(data)) as image:
            if image.mode == "L":  # Otherwise the driver has already worked out the colours.
                return _from_bayer(np.asarray(image), pattern)
            if image.mode.startswith("I"):
                return _from_bayer((np.asarray(image) >> 8).astype(np.uint8), pattern)
    if "compressedDepth" not in message.format:
        return _open(data)
    if "rvl" in message.format:
        raise UserError("depth compressed as RVL cannot be read: name the raw depth topic.")
    pixels = _open(data[_DEPTH_HEADER.size :])
    if not message.format.startswith("32FC1"):
        return pixels
    _, scale, offset = _DEPTH_HEADER.unpack_from(data)  # of quantised inverse depth
    return (scale / (np.where(pixels, pixels, np.nan) - offset)).astype(np.float32)


def _open(data: bytes) -> Array:
    with Image.open(io.BytesIO(data)) as image:
        if image.mode == "F":
            return np.asarray(image)
        if image.mode.startswith("I"):
            return np.asarray(image).astype(np.uint16, copy=False)
        return np.asarray(image.convert("RGB"))
