"""Who commands a controller. This imports no ROS, so that `doctor` can load without it."""

from typing import Any

WATCHDOG = "robot_bridge_watchdog"  # its node
_UNNAMED = "_NODE_NAME_UNKNOWN_"  # what ROS calls a node until it has discovered all of it


def commanders(node: Any, target: str) -> int:
    """Return how many programs publish a controller's target, leaving out watchdogs."""
    publishers = node.get_publishers_info_by_topic(node.resolve_topic_name(target))
    return sum(one.node_name not in (WATCHDOG, _UNNAMED) for one in publishers)
