"""The few array API helpers that let NumPy and torch run the same control step.

On a GPU, a step must never wait for the host. So it does not branch on values, and it does not
index by a mask or a Python list: `may_any` and `rows_of` are the short cuts that are safe.
"""

from functools import lru_cache
from typing import Any, TypeAlias, TypeVar

import numpy as np
from array_api_compat import array_namespace

Array: TypeAlias = Any
"""A NumPy array or a torch tensor. Its first axis counts robots."""

RecordT = TypeVar("RecordT", bound=tuple[Any, ...])

HOST = np.zeros(0)
"""The `like` of arrays that are NumPy's, in double precision."""

# The first look-up imports for longer than a watchdog waits, so no control step is left to do it.
_NAMESPACES: dict[type, Any] = {np.ndarray: array_namespace(HOST)}


def namespace(array: Array) -> Any:
    """Return the array API namespace of `array`. Cached: the look-up outweighs a small op."""
    kind = type(array)
    if kind not in _NAMESPACES:
        _NAMESPACES[kind] = array_namespace(array)
    return _NAMESPACES[kind]


def on_host(array: Array) -> bool:
    """Return whether `array` is NumPy's."""
    return isinstance(array, (np.ndarray, np.generic))


def constant(values: Any, like: Array) -> Array:
    """Return `values` with the type and device of `like`, never to be written to.

    They are sent to a device only once, so this is for the few values that every step uses.
    """
    if on_host(like):
        return np.asarray(values, like.dtype)
    values = np.asarray(values, float)
    return _sent(values.tobytes(), values.shape, namespace(like), like.dtype, like.device)


@lru_cache(256)
def _sent(data: bytes, shape: tuple[int, ...], xp: Any, dtype: Any, device: Any) -> Array:
    return xp.asarray(np.frombuffer(data).reshape(shape).copy(), dtype=dtype, device=device)


def upload(values: Any, like: Array) -> Array:
    """Return the host's `values` where `like` is. Only floats take its type. It may not copy."""
    values = np.asarray(values)
    dtype = like.dtype if values.dtype.kind == "f" else None
    if on_host(like):
        return np.asarray(values, dtype)
    return namespace(like).asarray(values.copy(), dtype=dtype, device=like.device)


def to_numpy(array: Array) -> Array:
    """Return `array` on the host. It may not copy."""
    return array if on_host(array) else array.detach().cpu().numpy()


def zeros(shape: int | tuple[int, ...], like: Array, kind: type = float) -> Array:
    """Return zeros where `like` is: of its type, or else `int` or `bool`."""
    return upload(np.zeros(shape, kind), like)


def may_any(which: Array) -> bool:
    """Return False if a mask is known to be empty. A device is not asked."""
    return not on_host(which) or bool(which.any())


def rows_of(which: Array) -> Any:
    """Return an index that covers a mask: just its rows on the host, and all rows on a device."""
    return np.flatnonzero(which) if on_host(which) else slice(None)


def running_max(values: Array) -> Array:
    """Return the greatest so far along the last axis, which the array API has no word for."""
    return np.maximum.accumulate(values, -1) if on_host(values) else values.cummax(-1).values


def dot(a: Array, b: Array) -> Array:
    """Return the dot product over the last axis, which is kept with length 1."""
    return (a[..., None, :] @ b[..., :, None])[..., 0]


def norm(vectors: Array) -> Array:
    """Return the length over the last axis, which is kept with length 1."""
    return dot(vectors, vectors) ** 0.5


def clamp(values: Array, low: Any, high: Any) -> Array:
    """Return `values` within bounds, which are numbers or arrays."""
    if on_host(values):
        return np.minimum(np.maximum(values, low), high)
    where = namespace(values).where
    return where(values < low, low, where(values > high, high, values))


def clip_norm(vectors: Array, longest: Any) -> Array:
    """Return `vectors` shortened to at most `longest`, keeping their direction."""
    length = norm(vectors)
    return vectors * namespace(vectors).where(length > longest, longest / (length + 1e-30), 1.0)


def select(which: Array, chosen: RecordT, other: RecordT) -> RecordT:
    """Return a named tuple of arrays: rows of `chosen` where `which` (n,), else of `other`."""
    where = namespace(which).where
    fields = (
        select(which, a, b) if isinstance(a, tuple) else where(which[:, None], a, b)
        for a, b in zip(chosen, other, strict=True)
    )
    return type(chosen)(*fields)


def take_rows(record: Any, rows: Array) -> Any:
    """Return some rows of every array in a named tuple, however nested. The rest is kept."""
    if hasattr(record, "_fields"):
        return type(record)(*(take_rows(field, rows) for field in record))
    return record[rows] if hasattr(record, "shape") else record
