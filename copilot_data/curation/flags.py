"""Why an episode deserves a look: for what it shows itself, or beside the others."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from copilot_core.topics import IMAGES
from copilot_data.bags.resample import PAUSE
from copilot_data.episodes.check import troubles
from copilot_data.mapping.map_file import ROLES

Summary = dict[str, Any]

_SKEW = 100  # ms
_FORCE = 40  # N, at which the shipped tasks count as failed
_SHORTEST = 1.0  # s
_SILENCE = 1.0  # s at either end
_PEERS = 5  # episodes that it takes to call one of them unusual
_UNUSUAL = {  # key: what it is called, and its unit
    "episode_seconds": ("duration", " s"),
    "peak_force": ("peak force", " N"),
    "smoothness": ("smoothness", ""),
}


def _needed(summary: Summary) -> dict[str, dict[str, Any]]:
    """Return the topics that a dataset is made of."""
    topics = summary["topics"].items()
    return {n: t for n, t in topics if t.get("role") in ROLES or t["type"] in IMAGES}


def _is_steady(topic: dict[str, Any]) -> bool:
    """Return whether silence is a fault. A gripper's command may be sent only when it changes."""
    return ROLES.get(topic.get("role", "")) != "number" and topic["gaps"] is not None


def worst(summary: Summary, key: str) -> float | None:
    """Return the largest of a figure over the episode's poses, wrench and cameras."""
    values = [topic[key] for topic in _needed(summary).values() if _is_steady(topic)]
    return max((value for value in values if value is not None), key=abs, default=None)


def own_flags(summary: Summary) -> Iterator[str]:
    """Yield what one episode shows by itself."""
    labels, seconds = summary["labels"], summary["episode_seconds"]
    if summary.get("joints_only"):
        yield "has joints but no pose, so only `export` takes it"
    elif summary["problem"]:
        yield f"unusable: {summary['problem'].removeprefix(summary['path']).lstrip(': ')}"
    if summary["outcome"] == "interrupted":
        yield "recovered after its recorder died" if labels.get("recovered") else "interrupted"
    yield from troubles(labels)
    if seconds is not None and seconds < _SHORTEST:
        yield f"lasts only {seconds:.1f} s"
    elif seconds and summary["idle_seconds"] > seconds / 2:
        yield f"idle for {summary['idle_seconds']:.1f} of {seconds:.1f} s"
    if (summary["peak_force"] or 0) > _FORCE:
        yield f"the force reaches {summary['peak_force']:.0f} N"
    for name, topic in _needed(summary).items():
        yield from (f"{name} {flaw}" for flaw in _flaws(topic))
    for name, topic in summary["topics"].items():
        if topic.get("degrees"):
            yield f"{name} has joints beyond two turns, as if in degrees or millimetres"


def _flaws(topic: dict[str, Any]) -> Iterator[str]:
    if _is_steady(topic):
        if topic["longest_gap"] > PAUSE:
            yield f"has a gap of {topic['longest_gap']:.2f} s"
        for key, what in (
            ("starts_late", "starts {:.1f} s late"),
            ("ends_early", "ends {:.1f} s early"),
        ):
            if topic[key] > max(_SILENCE, 3 / max(topic["rate"], 0.01)):
                yield what.format(topic[key])
    if abs(topic["skew_ms"] or 0) > _SKEW:
        yield f"is skewed by {topic['skew_ms']:.0f} ms"
    if topic.get("invalid"):
        yield f"has {topic['invalid']} invalid message(s)"
    if topic["zero_stamps"]:
        yield f"has {topic['zero_stamps']} zero stamp(s)"


def flag_among_peers(summaries: list[Summary]) -> None:
    """Add to each episode's flags how it differs from the others of its task and robot."""
    groups = defaultdict(list)
    for summary in summaries:
        if not summary["problem"]:
            kin = (summary["labels"].get(key) for key in ("task", "robot", "generated"))
            groups[tuple(kin)].append(summary)
    for group in (group for group in groups.values() if len(group) >= _PEERS):
        for summary, flag in (*_unusual_figures(group), *_unusual_streams(group)):
            summary["flags"].append(flag)


def _unusual_figures(group: list[Summary]) -> Iterator[tuple[Summary, str]]:
    for key, (name, unit) in _UNUSUAL.items():
        known = [summary for summary in group if summary[key]]
        if len(known) < _PEERS:
            continue
        values = np.array([summary[key] for summary in known])
        logs = np.log(np.abs(values))
        apart = logs - np.median(logs)
        # Far out by the robust z-score, and by half as much again: a tight group proves little.
        far = max(3.5 * 1.4826 * np.median(np.abs(apart)), np.log(1.5))
        for summary, off in zip(known, apart, strict=True):
            if off > far or (key == "episode_seconds" and off < -far):
                usual = f"{np.median(values):.1f}{unit}"
                yield summary, f"{name} is {summary[key]:.1f}{unit}, where {usual} is usual"


def _unusual_streams(group: list[Summary]) -> Iterator[tuple[Summary, str]]:
    seen = Counter(name for summary in group for name in _needed(summary))
    for name in (name for name, count in seen.items() if count >= 0.8 * len(group)):
        topics = [summary["topics"].get(name) for summary in group]
        rates = [topic["rate"] for topic in topics if topic and _is_steady(topic)]
        usual = np.median(rates) if len(rates) >= _PEERS - 1 else 0
        for summary, topic in zip(group, topics, strict=True):
            if topic is None:
                yield summary, f"lacks {name}, which the others have"
            elif (rate := topic["rate"] or 0) < 0.6 * usual:
                yield summary, f"{name} runs at {rate:.0f} Hz, where {usual:.0f} Hz is usual"
