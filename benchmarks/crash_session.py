"""A made-up session whose every message is known, and the check of its bags."""

import random
import struct
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

from copilot_core.topics import IMAGE
from copilot_data.bags.bag import Bag
from copilot_data.bags.images import to_pixels
from copilot_data.bags.reading.messages import RawMessage, typestore
from copilot_nodes.recorder.episodes import Recording
from copilot_nodes.recorder.recorded_topics import RecordedTopic

STATE, DEPTH, KIND = "/state", "/camera/top/depth/compressed", "std_msgs/msg/UInt8MultiArray"
TICK, FRAME_EVERY = 0.01, 3


@dataclass
class Score:
    """What was found. A problem is anything but a slow flush, which `losses` shows."""

    counts: Counter[str] = field(default_factory=Counter)
    losses: list[float] = field(default_factory=list)  # s, of each cut episode
    problems: list[str] = field(default_factory=list)

    def require(self, condition: object, problem: str) -> None:
        """Note a problem unless a condition holds."""
        self.problems += [] if condition else [problem]


def state(index: int, size: int) -> bytes:
    """Return the serialised message that a session sends at a step."""
    head = b"\0\1\0\0" + struct.pack("<III", 0, 0, size + 4)
    return head + struct.pack("<I", index) + random.Random(index).randbytes(size)


def depth(index: int) -> Any:
    """Return the depth image of a step."""
    return np.random.default_rng(index).integers(500, 600, (120, 160), np.uint16)


def send(recording: Recording, index: int, size: int = 300) -> None:
    """Give a recording one step's messages."""
    now, types = time.time_ns(), typestore().types
    recording.add(RawMessage(STATE, KIND, now, state(index, size)))
    if index % FRAME_EVERY == 0:
        header = types["std_msgs/msg/Header"](types["builtin_interfaces/msg/Time"](index, 0), "")
        image = types[IMAGE](header, 120, 160, "16UC1", 0, 320, depth(index).view("u1").ravel())
        data = bytes(typestore().serialize_cdr(image, IMAGE))
        recording.add(RawMessage(DEPTH, IMAGE, now, data))
    if index % 10 == 0:
        recording.tick(now)
    time.sleep(TICK)


def open_recording(folder: Path) -> Recording:
    """Return a recording of the made-up session's topics."""
    return Recording(folder, sources=[RecordedTopic(DEPTH, DEPTH, "depth")])


def read(bag: Path, score: Score) -> list[tuple[str, int, Any]]:
    """Return a bag's topics, times and messages, as two outside readers agree on them."""
    with AnyReader([bag]) as reader:
        found = [(c.topic, t, reader.deserialize(d, c.msgtype)) for c, t, d in reader.messages()]
    with Bag(bag).files[0].open("rb") as file:
        again = sum(1 for _ in make_reader(file, validate_crcs=True).iter_messages())
    score.require(again == len(found), f"the readers disagree on {bag}")
    return found


def check(bag: Path, score: Score, size: int = 300) -> tuple[int, int]:
    """Check that a bag is an unbroken start of a session; return its steps and its end in ns."""
    found = read(bag, score)
    states = [message.data.tobytes() for topic, _, message in found if topic == STATE]
    frames = [to_pixels(message) for topic, _, message in found if topic == DEPTH]
    sound = all(data == state(i, size)[16:] for i, data in enumerate(states))
    sound &= all(np.array_equal(f, depth(i * FRAME_EVERY)) for i, f in enumerate(frames))
    score.require(sound, f"{bag} has a gap, or a changed message")
    ends = [
        max((t for topic, t, _ in found if topic == name), default=0) for name in (STATE, DEPTH)
    ]
    return min(len(states), len(frames) * FRAME_EVERY), min(ends)
