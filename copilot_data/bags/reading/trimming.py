"""The part of a bag that lies between two moments."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from rosbags.serde import SerdeError

from copilot_data.bags.reading.messages import TF, RawMessage, typestore


def subject(message: RawMessage) -> tuple[str, ...]:
    """Return what a message speaks of: a later one with the same subject replaces it."""
    if message.type == TF:
        with suppress(SerdeError):
            decoded: Any = typestore().deserialize_cdr(message.data, TF)
            return (message.topic, *(link.child_frame_id for link in decoded.transforms))
    return (message.topic,)


def within(messages: Iterable[RawMessage], start: int, end: int) -> Iterator[RawMessage]:
    """Yield the messages received from `start` to `end`, in ns.

    Each topic's last message before `start` comes with them, since it still holds then: a taught
    pose, a calibration, a gripper's command.
    """
    standing: dict[tuple[str, ...], RawMessage] = {}
    for message in messages:
        if message.received < start:
            key = subject(message)
            if key not in standing or standing[key].received <= message.received:
                standing[key] = message
        elif message.received <= end:
            if standing:
                yield from standing.values()
                standing = {}
            yield message
    yield from standing.values()
