"""ROS types by name, imported only when they are asked for."""

from importlib import import_module
from typing import Any


def interface(name: str) -> Any:
    """Return the class of a type such as `franka_msgs/action/Grasp`, or `sensor_msgs/Joy`."""
    package, *kind, title = name.split("/")
    return getattr(import_module(f"{package}.{kind[0] if kind else 'msg'}"), title)
