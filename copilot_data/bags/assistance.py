"""Whether a copilot corrected an episode, and at what gain, from the episode's own messages."""

import math
import struct
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from rosbags.serde import SerdeError

from copilot_core.topics import POSE, STATUS
from copilot_data.bags.reading.messages import RawMessage, typestore

CORRECTED = (1e-4, 1e-3)
"""Metres and radians above which a correction counts."""


class Assistance:
    """Follows what the copilot publishes. It cannot see that a shadow session applies none."""

    def __init__(self) -> None:
        self._corrected: bool | None = None  # as the residuals show
        self._applied = 0.0
        self._ready: float | None = None

    @property
    def assisted(self) -> bool | None:
        """Whether there was a correction; None if no copilot was heard."""
        if self._corrected is None and (self._applied or self._ready is not None):
            return self._applied > 0
        return self._corrected

    @property
    def gain(self) -> float | None:
        """The highest gain at which it corrected; None if no message names a gain.

        If it never corrected, this is the gain that it had at the end: 0 if it was switched off.
        """
        return round(self._applied, 6) or self._ready

    def add(self, message: RawMessage) -> None:
        """Take a message of any topic."""
        if "copilot/" not in message.topic:
            return
        topic = f"/{message.topic}"
        with suppress(SerdeError, struct.error, ValueError):  # What is garbled shows nothing.
            if topic.endswith("/copilot/status") and message.type == STATUS:
                self._hear({pair.key: pair.value for pair in _decode(message).values})
            elif topic.endswith("/copilot/residual") and message.type == POSE:
                self._corrected = self._corrected or _is_correction(_decode(message).pose)

    def labels(self, shadow: bool) -> dict[str, str]:
        """Return the labels `assisted` and `gain`."""
        assisted = bool(self.assisted) and not shadow
        return {"assisted": str(assisted).lower(), "gain": repr(self.gain or 0.0)}

    def _hear(self, status: dict[str, str]) -> None:
        self._applied = max(self._applied, float(status.get("effective_gain", 0)))
        if "gain" in status:
            self._ready = 0.0 if status.get("enabled") == "false" else float(status["gain"])


def of_messages(messages: Iterable[RawMessage]) -> Assistance:
    """Return what an episode's messages show."""
    assistance = Assistance()
    for message in messages:
        assistance.add(message)
    return assistance


def _decode(message: RawMessage) -> Any:
    return typestore().deserialize_cdr(message.data, message.type)


def _is_correction(residual: Any) -> bool:
    p, q = residual.position, residual.orientation
    return math.hypot(p.x, p.y, p.z) > CORRECTED[0] or 2 * math.hypot(q.x, q.y, q.z) > CORRECTED[1]
