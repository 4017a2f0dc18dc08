"""What the page plots of an attempt or an episode."""

import math

from copilot_nodes.console.topic_cache import TopicCache

Point = tuple[float, float, float]
"""Seconds, the measured force in N, and the size of the copilot's shift in mm."""


def trace_point(cache: TopicCache, seconds: float) -> Point:
    """Return the present point. What is not heard counts as none."""
    force, shift = (
        math.hypot(*(cache.values(topic, "") or [])[:3])
        for topic in ("robot/wrench", "copilot/residual")
    )
    return round(seconds, 2), round(force, 1), round(1000 * shift, 1)
