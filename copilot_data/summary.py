"""What `inspect` says about a bag."""

from typing import Any

import numpy as np

from copilot_core.errors import UserError
from copilot_data.bag import VERSION_LABEL
from copilot_data.episode import to_episode
from copilot_data.streams import Contents
from copilot_data.topic_map import TopicMap


def summarise(contents: Contents, topic_map: TopicMap) -> dict[str, Any]:
    """Describe one bag in plain values. A bag that holds no motion is described all the same."""
    labels = {k: v for k, v in contents.bag.labels.items() if k != VERSION_LABEL}
    topics: dict[str, dict[str, Any]] = {}
    for topic, count in sorted(contents.counts.items()):
        topics[topic] = {"type": contents.types[topic], "messages": count}
        if stream := contents.streams.get(topic):
            span = np.ptp(stream.stamps) / 1e9 if len(stream.stamps) else 0
            rate = round((len(stream.stamps) - 1) / span, 1) if span else None
            topics[topic] |= {"rate": rate, "invalid": stream.invalid}
    summary = {
        "path": str(contents.bag.path),
        "messages": contents.counts.total(),
        "seconds": round(contents.seconds, 3),
        "outcome": labels.get("outcome"),
        "labels": labels,
        "topics": topics,
        "steps": None,
        "peak_force": None,
        "assumed": [],
        "problem": None,
    }
    try:
        episode = to_episode(contents, topic_map)
    except UserError as error:
        return summary | {"problem": str(error)}
    if episode.wrench is not None:
        summary["peak_force"] = round(np.linalg.norm(episode.wrench[:, :3], axis=1).max(), 2)
    return summary | {"steps": len(episode), "assumed": list(episode.assumed)}
