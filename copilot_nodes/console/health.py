"""Each stream's health, in plain words. Runs without ROS."""

import math
import re
from typing import NamedTuple

from copilot_core.inbox import Sample, flaw
from copilot_core.topics import TYPES
from copilot_nodes.console.topic_cache import (
    ERROR,
    OK,
    SILENT_AFTER,
    WARN,
    Setup,
    Status,
    TopicCache,
)

_SKEW = 0.5  # s between a message's stamp and its arrival, beyond which a clock must be wrong
_OWN_ROW = ("teleop_input", "robot_bridge", "copilot", "recorder", "console")
_PLAIN = {
    "call robot/recover": "press Recover",
    "call robot/arm": "press Arm",
    "call recorder/start first": "start one first",
    "call success, failure or discard first": "label or discard it first",
    "operator/pose": "the device",
    "operator/engaged": "the deadman",
    "operator/gripper": "the gripper's command",
    "robot/pose": "the robot's pose",
    "robot/wrench": "the force reading",
    "scene/fixed_pose": "the fixed part's pose",
    "scene/held_pose": "the held part's pose",
    "nothing has come on": "nothing is known of",
    "console/joy": "the keyboard",
    "console/pose": "the tracked pose",
}
_FOR_KEYS = {  # in this order
    r"release the deadman and press it again": "let go of Space and hold it again",
    r"Release the deadman and press it again": "Let go of Space and hold it again",
    r"\b[Tt]he deadman\b": "Space",
}
_JARGON = re.compile(rf"(?<![\w/])/?({'|'.join(_PLAIN)})(?![\w/])")


class Row(NamedTuple):
    """One line of the page's list."""

    name: str
    level: int
    text: str


def plain(text: str) -> str:
    """Return a node's sentence in the page's words, not in topics and services."""
    return _JARGON.sub(lambda found: _PLAIN[found[1]], text)


def for_keys(text: str) -> str:
    """Return a sentence for someone whose deadman is a key."""
    for pattern, words in _FOR_KEYS.items():
        text = re.sub(pattern, words, text)
    return text


def health(setup: Setup, cache: TopicCache, pictures: list[Row]) -> list[Row]:
    """Return a row for each stream that the session should have. `pictures` are the cameras'."""
    frame = setup.profile.base_frame
    rows = [
        _worse("Device", cache.status("operator/status"), flow(cache, "operator/pose", frame)),
        Row("Robot", *flow(cache, "robot/pose", frame, setup.profile.state_rate)),
        Row("Force", *flow(cache, "robot/wrench", frame)),
    ]
    parts = [flow(cache, f"scene/{part}_pose", frame) for part in ("held", "fixed")]
    needed = setup.copilot and cache.value("copilot/status", "part_poses") != "unused"
    if needed or cache["scene/held_pose"].count:
        rows.append(_worse("Parts", cache.status("scene/status"), max(parts, key=lambda p: p[0])))
    if setup.copilot:
        rows.append(
            _worse("Copilot", cache.status("copilot/status"), flow(cache, "copilot/status"))
        )
    if setup.record:
        rows.append(_worse("Recorder", cache.status("recorder/status"), _recorder(cache)))
    said = {row.text for row in rows}
    others = [
        Row(node.replace("_", " ").capitalize(), min(status.level, ERROR), plain(status.text))
        for node, status in cache.reports().items()
        if node not in _OWN_ROW and status.level != OK and plain(status.text) not in said
    ]
    return [*rows, *pictures, *others]


def flow(
    cache: TopicCache, topic: str, frame: str | None = None, usual: float = 0
) -> tuple[int, str]:
    """Return how a topic is flowing, against its `usual` Hz. With a `frame`, look at its sample."""
    stream = cache[topic]
    if math.isinf(silence := stream.silence):
        return WARN, "nothing has come yet" + f" on {topic}" * (topic not in TYPES)
    if silence > SILENT_AFTER:
        return ERROR, f"silent for {_span(silence)}"
    if frame is not None:
        sample: Sample = stream.newest()
        if problem := flaw(sample, frame):
            return ERROR, f"unusable: {problem}"
        if abs(sample.age) > _SKEW + SILENT_AFTER * (sample.age > 0):
            return WARN, f"its stamps are {_span(abs(sample.age))} off: check the clocks"
    if 0 < (rate := stream.rate()) < usual / 2:
        return WARN, f"only {rate:.0f} of {usual:.0f} Hz: a busy computer?"
    return OK, f"{rate:.0f} Hz" if rate else "arriving"


def _worse(name: str, status: Status | None, flowing: tuple[int, str]) -> Row:
    """A node that complains knows more about the cause than its silence tells."""
    if status and status.level != OK:
        return Row(name, min(status.level, ERROR), plain(status.text))
    return Row(name, *flowing)


def _recorder(cache: TopicCache) -> tuple[int, str]:
    if not cache.status("recorder/status"):
        return flow(cache, "recorder/status")
    if dropped := cache.number("recorder/status", "dropped"):
        return WARN, f"{dropped:.0f} messages dropped"
    minutes = cache.number("recorder/status", "free_minutes")
    return OK, "ready" if minutes is None else f"room for {_span(60 * minutes)}"


def _span(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s"
