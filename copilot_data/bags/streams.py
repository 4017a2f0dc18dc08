"""A bag's topics as arrays of stamps and numbers."""

import struct
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from rosbags.serde import SerdeError

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.topics import JOINTS
from copilot_data.bags.bag import Bag
from copilot_data.bags.reading.columns import Columns, to_columns
from copilot_data.bags.reading.logs import FIELDS, Kind, Log, joint_logs, link_logs, topic_log
from copilot_data.bags.reading.messages import TF, RawMessage, typestore

_INVALID = (SerdeError, struct.error, ValueError, AssertionError, IndexError)
_HEAD = 12  # bytes: the encoding, and the stamp of a message that starts with a header


@dataclass(frozen=True)
class Stream:
    """One topic's valid messages, in order of their stamps."""

    kind: Kind
    stamps: Array  # (m,) ns: the header's, or the time of receipt where that is absent or zero
    values: Array  # (m, 7) position and quaternion, (m, 6) wrench or twist, or (m, 1)
    invalid: int  # messages left out for a NaN or a zero quaternion
    received: Array | None = None  # (m,) ns
    frame: str = ""
    names: tuple[str, ...] = ()  # of joints, one for each column


class Timing(NamedTuple):
    """When each of a topic's messages came, in the order stored."""

    received: Array  # (m,) ns
    stamps: Array | None  # (m,) ns from the headers, if the type is known to have one


@dataclass(frozen=True)
class Contents:
    """All that one pass through a bag finds, by topic."""

    bag: Bag
    types: dict[str, str]
    counts: Counter[str]
    seconds: float
    streams: dict[str, Stream]  # of the topics whose types hold motion
    timing: dict[str, Timing] = field(default_factory=dict)
    logs: dict[str, Log] = field(default_factory=dict)  # what those streams were made of
    joints: dict[str, dict[str, Log]] = field(default_factory=dict)
    links: dict[str, dict[tuple[str, str], Log]] = field(default_factory=dict)  # of tf
    columns: dict[str, list[Columns]] = field(default_factory=dict)  # the whole of each JointState


def decode(bag: Bag, raw: RawMessage) -> Any:
    """Return a message of a standard type as an object."""
    try:
        return typestore().deserialize_cdr(raw.data, raw.type)
    except _INVALID as error:
        raise _invalid(bag, raw.topic, raw.type) from error


def _invalid(bag: Bag, topic: str, kind: str) -> UserError:
    return UserError(
        f"{bag.path} has a message on {topic} that is not a valid {kind}: copy the bag again, or "
        "leave it out with `teleop-copilot label --exclude`."
    )


def read_contents(bag: Bag, only: Collection[str] = ()) -> Contents:
    """Count and time every message, or those of some topics, and decode those that hold motion."""
    topics: dict[str, tuple[str, slice, list[int], list[bytes]]] = {}
    for topic, kind, received, data in bag.messages():
        if topic not in topics:
            if only and topic not in only:
                continue
            topics[topic] = (kind, slice(None if kind in FIELDS or kind == TF else _HEAD), [], [])
        _, kept, times, messages = topics[topic]
        times.append(received)
        messages.append(data[kept])

    types = {topic: found[0] for topic, found in topics.items()}
    counts = Counter({topic: len(found[2]) for topic, found in topics.items()})
    first = min((min(found[2]) for found in topics.values()), default=0)
    last = max((max(found[2]) for found in topics.values()), default=0)
    if bag.window:  # What still stands from before the trim does not make it longer.
        first = min(max(first, bag.window[0]), last)
    contents = Contents(bag, types, counts, (last - first) / 1e9, {})
    for topic, (kind, _, times, messages) in topics.items():
        try:
            _add(contents, topic, np.array(times, np.int64), messages)
        except (*_INVALID, OverflowError) as error:
            raise _invalid(bag, topic, kind) from error
        messages.clear()
    return contents


def _add(contents: Contents, topic: str, received: Array, messages: list[bytes]) -> None:
    kind, stamps = contents.types[topic], None
    if kind == TF:
        contents.links[topic] = link_logs(to_columns(messages, kind), received)
    elif kind in FIELDS:
        groups = list(to_columns(messages, kind))
        contents.logs[topic] = log = topic_log(groups, received, kind)
        contents.streams[topic] = to_stream(log)
        stamps = log.stamps if _has_header(kind) else None
        if kind == JOINTS:
            contents.joints[topic] = joint_logs(groups, received)
            contents.columns[topic] = groups
    elif _has_header(kind) and min(map(len, messages)) == _HEAD:
        heads = np.frombuffer(b"".join(messages), "<i4" if messages[0][1] else ">i4").reshape(-1, 3)
        stamps = heads[:, 1].astype(np.int64) * 10**9 + heads[:, 2]
    contents.timing[topic] = Timing(received, stamps)


def _has_header(kind: str) -> bool:
    fields = typestore().fielddefs.get(kind, ([], []))[1]
    return bool(fields) and fields[0][1][1] == "std_msgs/msg/Header"


def filled(stamps: Array | None, received: Array) -> Array:
    """Return the stamps, with the time of receipt for each zero, on the clock of the others."""
    if stamps is None or not (stamped := stamps != 0).any():
        return received
    if stamped.all():
        return stamps
    return np.where(stamped, stamps, received + int(np.median((stamps - received)[stamped])))


def to_stream(log: Log) -> Stream:
    """Return a log's valid messages, sorted, with one for each stamp."""
    valid = np.isfinite(log.values).all(axis=1)
    if log.kind == "pose":
        valid &= np.linalg.norm(np.clip(log.values[:, 3:], -1e9, 1e9), axis=1) > 0.5
    stamps, index = np.unique(filled(log.stamps, log.received)[valid], return_index=True)
    rows, frame = np.flatnonzero(valid)[index], log.frames[0] if log.frames else ""
    return Stream(
        log.kind, stamps, log.values[rows], int((~valid).sum()), log.received[rows], frame
    )
