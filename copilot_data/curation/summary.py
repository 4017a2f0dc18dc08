"""What `inspect` says about a bag."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import POLICY_RATE
from copilot_core.errors import UserError
from copilot_data.bags.bag import VERSION_LABEL
from copilot_data.bags.streams import Contents, Stream, Timing
from copilot_data.curation import figures
from copilot_data.curation.flags import own_flags
from copilot_data.episodes.check import check
from copilot_data.episodes.episode import Episode, from_checked
from copilot_data.mapping.topic_map import TopicMap, command_topic, role_topics

_MEASURES = ("steps", "episode_seconds", "idle_seconds", "peak_force", "smoothness")
_TWO_TURNS = 4 * np.pi


class Examined(NamedTuple):
    """A bag's summary, and what it was made from. A bag that holds no motion has no episode."""

    summary: dict[str, Any]
    contents: Contents
    roles: dict[str, Stream]
    episode: Episode | None


def summarise(contents: Contents, topic_map: TopicMap) -> dict[str, Any]:
    """Describe one bag in plain values. A bag that holds no motion is described all the same."""
    return examine(contents, topic_map).summary


def examine(contents: Contents, topic_map: TopicMap) -> Examined:
    """Describe one bag, and keep its streams."""
    bag = contents.bag
    labels = {k: v for k, v in bag.labels.items() if k != VERSION_LABEL}
    summary = {
        "path": str(bag.path),
        "messages": contents.counts.total(),
        "seconds": round(contents.seconds, 3),
        "outcome": labels.get("outcome") or None,
        "labels": labels,
        "tags": sorted(bag.later.tags),
        "trim": bag.later.trim,
        "excluded": bag.later.excluded,
        "assisted": bag.assisted,
        "gain": _number(bag.gain),
        "generated": bag.generated,
        "topics": _topics(contents, topic_map),
        **dict.fromkeys((*_MEASURES, "assisted_share", "start", "problem")),
        "assumed": [],
    }
    roles, episode = dict[str, Stream](), None
    try:
        checked = check(contents, topic_map)
        roles = checked.roles
        episode = from_checked(checked)
        summary |= _motion(episode, roles, checked.start, checked.end)
    except UserError as error:
        summary["problem"] = str(error)
    summary["joints_only"] = bool(roles) and episode is None
    summary["flags"] = list(own_flags(summary))
    return Examined(summary, contents, roles, episode)


def step_times(episode: Episode) -> Array:
    """Return the stamp of each of an episode's rows, in ns."""
    return episode.start + np.arange(len(episode)) * 10**9 // POLICY_RATE


def _number(label: str) -> float | None:
    with suppress(ValueError):
        return float(label) if np.isfinite(float(label)) else None
    return None


def _motion(episode: Episode, roles: dict[str, Stream], start: int, end: int) -> dict[str, Any]:
    def rounded(value: float | None, digits: int) -> float | None:
        return None if value is None else round(value, digits)

    wrench, corrections = roles.get("robot/wrench"), figures.corrections(roles, step_times(episode))
    share = None if episode.bag.assisted else 0.0
    if corrections is not None and episode.bag.labels.get("shadow") != "true":
        share = figures.corrected_share(corrections)
    idle = figures.idle_steps(episode.command, episode.gripper)
    poses = {"tool": episode.tool, "fixed": episode.fixed, "held": episode.held}
    return {
        "steps": len(episode),
        "episode_seconds": round((end - start) / 1e9, 3),
        "idle_seconds": round(int(idle.sum()) / POLICY_RATE, 2),
        "peak_force": rounded(figures.peak_force(wrench, start, end) if wrench else None, 2),
        "smoothness": rounded(figures.smoothness(roles["operator/pose"], start, end), 2),
        "assisted_share": rounded(share, 3),
        "start": {name: np.hstack(p)[0].round(5).tolist() for name, p in poses.items() if p},
        "assumed": list(episode.assumed),
    }


def _topics(contents: Contents, topic_map: TopicMap) -> dict[str, dict[str, Any]]:
    topics: dict[str, str] = {}
    with suppress(UserError):  # The episode's `problem` says it.
        topics = role_topics(contents, topic_map)
        if command := command_topic(contents, topic_map):
            topics.setdefault("operator/pose", command)
    roles = {topic: role for role, topic in reversed(topics.items())}
    timings = {topic: _inside_trim(contents, topic) for topic in contents.types}
    # A latched message, or a slow stream's from just before the start, does not begin the bag.
    times = [timings[topic].received for topic in roles or timings]
    times = [received for received in times if len(received) >= figures.STEADY]
    first, last = min((t.min() for t in times), default=0), max((t.max() for t in times), default=0)
    # Skew is measured against the robot's pose, or else the first stream that has running stamps.
    lateness = (figures.lateness(timings[topic]) for topic in (*topics.values(), *sorted(timings)))
    reference = next((late for late in lateness if late is not None), None)

    described = {}
    for topic, (received, stamps) in sorted(timings.items()):
        entry = {"type": contents.types[topic], "messages": contents.counts[topic]}
        entry |= figures.timing_figures(timings[topic], reference)
        entry["starts_late"] = round(int(max(received.min(initial=last) - first, 0)) / 1e9, 3)
        entry["ends_early"] = round(int(max(last - received.max(initial=first), 0)) / 1e9, 3)
        # One zero is a clock that starts there, or a pose that never goes stale.
        zeros = 0 if stamps is None else int((stamps == 0).sum())
        entry["zero_stamps"] = zeros if zeros > 1 else 0
        if topic in roles:
            entry["role"] = roles[topic]
        if stream := contents.streams.get(topic):
            entry["invalid"] = stream.invalid
        if len(joints := contents.joints.get(topic, {})) > 2:
            beyond = [(np.abs(log.values) > _TWO_TURNS).any() for log in joints.values()]
            entry["degrees"] = bool(sum(beyond) > 1)  # One may be a wheel or a spindle.
        described[topic] = entry
    return described


def _inside_trim(contents: Contents, topic: str) -> Timing:
    received, stamps = contents.timing[topic]
    inside = received >= window[0] if (window := contents.bag.window) else slice(None)
    return Timing(received[inside], None if stamps is None else stamps[inside])
