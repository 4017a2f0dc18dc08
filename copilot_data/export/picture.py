"""One camera frame, as pixels or as a file's bytes."""

import io
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_data.bags.images import mosaic, to_pixels

_JPEG, _PNG = b"\xff\xd8", b"\x89PNG"


class Picture:
    """An image message, brought to the dataset's size."""

    def __init__(self, message: Any, where: str, size: tuple[int, int] | None = None) -> None:
        """Decode it. `where` names the bag and topic; `size` is a width and a height."""
        try:
            self._native = to_pixels(message)
        except UserError as error:
            raise UserError(f"{where}: {error}") from error
        self._message, self._size = message, size
        self._resized = size is not None and size != self.native_size

    @property
    def native_size(self) -> tuple[int, int]:
        """The width and height as recorded."""
        return self._native.shape[1], self._native.shape[0]

    @cached_property
    def pixels(self) -> Array:
        """(height, width, 3) RGB bytes, or (height, width, 1) depth as it was measured."""
        native = self._native
        if self._size is None or not self._resized:
            return np.atleast_3d(native)
        if native.ndim == 3:
            return np.asarray(Image.fromarray(native).resize(self._size, Image.Resampling.BILINEAR))
        # Blending depths would invent surfaces between near and far, so each pixel is picked.
        columns, rows = (
            (2 * np.arange(new) + 1) * old // (2 * new)
            for new, old in zip(self._size, self.native_size, strict=True)
        )
        return native[rows][:, columns, None]

    def encoded(self) -> bytes:
        """Return colour as JPEG, depth in mm as 16-bit PNG, and depth in m as float TIFF.

        A message that already is such a file is passed on untouched.
        """
        pixels = self.pixels
        if pixels.dtype == np.float32:
            return _save(pixels[..., 0], "TIFF", compression="tiff_adobe_deflate")
        color = pixels.dtype == np.uint8
        if hasattr(self._message, "format") and not (self._resized or mosaic(self._message)):
            stored = bytes(self._message.data)
            if stored.startswith(_JPEG if color else _PNG):
                return stored
        if color:
            return _save(pixels, "JPEG", quality=95)
        return _save(pixels[..., 0], "PNG", compress_level=1)

    def float_bytes_as_png(self) -> bytes:
        """Return float depth as a PNG whose four channels are the four bytes of each value."""
        return _save(np.ascontiguousarray(self.pixels, "<f4").view("u1"), "PNG", compress_level=1)


def _save(pixels: Array, kind: str, **options: Any) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()
