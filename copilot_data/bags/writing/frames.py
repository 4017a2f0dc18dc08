"""Camera frames as a bag holds them: colour as JPEG, and depth without loss."""

import io
import struct
from typing import Any

import numpy as np
from isal import isal_zlib
from PIL import Image
from rosbags.serde import SerdeError

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.topics import CAMERA_INFO, COMPRESSED
from copilot_data.bags.images import to_pixels
from copilot_data.bags.reading.messages import RawMessage, typestore

_QUALITY = 90
_JPEG_MAGIC, _PNG_MAGIC = b"\xff\xd8\xff", b"\x89PNG\r\n\x1a\n"


def image_message(camera: str, stamp: int, pixels: Array, prefix: str = "/") -> RawMessage:
    """Return a frame on its topic in a bag.

    Args:
        camera: The camera's name.
        stamp: When it was taken, in ns.
        pixels: (height, width, 3) RGB bytes, or (height, width) uint16 mm or float32 m.
        prefix: The rig's namespace, ending in a slash.
    """
    topic = f"{prefix}camera/{camera}/{'color' if pixels.ndim == 3 else 'depth'}/compressed"
    return RawMessage(topic, COMPRESSED, stamp, _compressed(_header(camera, stamp), pixels))


def info_message(
    camera: str, stamp: int, width: int, height: int, matrix: Array, prefix: str = "/"
) -> RawMessage:
    """Return the CameraInfo of a pinhole camera with this (3, 3) matrix, on its topic in a bag."""
    types, k = typestore().types, np.asarray(matrix, float).reshape(3, 3)
    lens = ("plumb_bob", np.zeros(5), k.ravel(), np.eye(3).ravel(), (k @ np.eye(3, 4)).ravel())
    whole = types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
    info = types[CAMERA_INFO](_header(camera, stamp), height, width, *lens, 0, 0, whole)
    data = bytes(typestore().serialize_cdr(info, CAMERA_INFO))
    return RawMessage(f"{prefix}camera/{camera}/camera_info", CAMERA_INFO, stamp, data)


def compress(frame: RawMessage, depth: bool) -> RawMessage:
    """Return a camera's Image or CompressedImage as a bag holds it, with the same header."""
    try:
        image: Any = typestore().deserialize_cdr(frame.data, frame.type)
    except (SerdeError, struct.error, ValueError, AssertionError, IndexError) as error:
        raise UserError("an image is damaged: check the camera's driver.") from error
    if frame.type == COMPRESSED and not depth and bytes(image.data[:3]) == _JPEG_MAGIC:
        return frame
    pixels = to_pixels(image)
    if not pixels.size:
        raise UserError("an image is empty: check the camera's driver.")
    if depth != (pixels.ndim == 2):
        found = "colour" if depth else "depth"
        raise UserError(f"its images are {found}: give the camera as NAME=/color+/depth.")
    return frame._replace(type=COMPRESSED, data=_compressed(image.header, pixels))


def _header(camera: str, stamp: int) -> Any:
    types = typestore().types
    time = types["builtin_interfaces/msg/Time"](*divmod(stamp, 10**9))
    return types["std_msgs/msg/Header"](time, f"{camera}_optical_frame")


def _compressed(header: Any, pixels: Array) -> bytes:
    if pixels.ndim == 3:
        form, data = "jpeg", _save(pixels, "JPEG", quality=_QUALITY)
    elif pixels.dtype == np.uint16:
        form, data = "16UC1; png compressed", _png(pixels)
    else:  # Deflating floats is ten times slower than leaving them to the bag's zstd.
        form, data = "32FC1; tiff compressed", _save(pixels.astype(np.float32), "TIFF")
    message = typestore().types[COMPRESSED](header, form, np.frombuffer(data, np.uint8))
    return bytes(typestore().serialize_cdr(message, COMPRESSED))


def _save(pixels: Array, form: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, form, **options)
    return buffer.getvalue()


def _png(depth: Array) -> bytes:
    """One filter and ISA-L's deflate. With Pillow's PNG, two depth cameras take most of a core."""
    height, width = depth.shape
    rows = np.ascontiguousarray(depth, ">u2").view(np.uint8)
    filtered = np.empty((height, 1 + 2 * width), np.uint8)
    filtered[:, 0], filtered[0, 1:] = 2, rows[0]  # Filter 2: each byte less the one above it.
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 16, 0, 0, 0, 0),
        b"IDAT" + isal_zlib.compress(filtered.tobytes(), 1),
        b"IEND",
    )
    return _PNG_MAGIC + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", isal_zlib.crc32(chunk))
        for chunk in chunks
    )
