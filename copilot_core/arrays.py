"""The few array API helpers that let NumPy and torch run the same control step."""

from typing import Any, TypeAlias, TypeVar

from array_api_compat import array_namespace

Array: TypeAlias = Any
"""A NumPy array or a torch tensor. Its first axis counts robots."""

RecordT = TypeVar("RecordT", bound=tuple[Any, ...])

_NAMESPACES: dict[type, Any] = {}


def namespace(array: Array) -> Any:
    """Return the array API namespace of `array`. Cached: the look-up outweighs a small op."""
    kind = type(array)
    if kind not in _NAMESPACES:
        _NAMESPACES[kind] = array_namespace(array)
    return _NAMESPACES[kind]


def constant(values: Any, like: Array) -> Array:
    """Return `values` with the type and device of `like`."""
    device = getattr(like, "device", None)  # NumPy 1 arrays have none.
    return namespace(like).asarray(values, dtype=like.dtype, device=device)


def dot(a: Array, b: Array) -> Array:
    """Return the dot product over the last axis, which is kept with length 1."""
    return (a[..., None, :] @ b[..., :, None])[..., 0]


def norm(vectors: Array) -> Array:
    """Return the length over the last axis, which is kept with length 1."""
    return dot(vectors, vectors) ** 0.5


def clamp(values: Array, low: Any, high: Any) -> Array:
    """Return `values` within bounds, which are numbers or arrays."""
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
