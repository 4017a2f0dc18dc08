"""Loads a launch file with ROS's `launch` where that is installed, and else with a stand-in.

PyPI, Debian 12 and conda-forge have neither `launch` nor `launch_ros`. The stand-in takes only
arguments that Jazzy's classes take, so a misspelt one fails here too.
"""

import logging
import runpy
import sys
from dataclasses import KW_ONLY, dataclass, field
from importlib.util import find_spec
from types import SimpleNamespace
from typing import Any


@dataclass
class LaunchContext:
    launch_configurations: dict = field(default_factory=dict)
    is_shutdown: bool = False


@dataclass
class LaunchDescription:
    entities: list


@dataclass
class DeclareLaunchArgument:
    name: str
    _: KW_ONLY
    default_value: str
    description: str

    def execute(self, context):
        assert isinstance(self.default_value, str)
        context.launch_configurations.setdefault(self.name, self.default_value)


@dataclass(kw_only=True)
class OpaqueFunction:
    function: Any

    def execute(self, context):
        return self.function(context)


@dataclass(kw_only=True)
class Shutdown:
    reason: str = ""


@dataclass(kw_only=True)
class Node:
    executable: str
    package: str
    name: str
    namespace: str
    ros_arguments: list
    additional_env: dict
    output: str
    on_exit: Any


_STAND_INS = {
    "launch": SimpleNamespace(LaunchContext=LaunchContext, LaunchDescription=LaunchDescription),
    "launch.actions": SimpleNamespace(
        DeclareLaunchArgument=DeclareLaunchArgument,
        OpaqueFunction=OpaqueFunction,
        Shutdown=Shutdown,
    ),
    "launch.logging": SimpleNamespace(get_logger=logging.getLogger),
    "launch_ros": SimpleNamespace(),
    "launch_ros.actions": SimpleNamespace(Node=Node),
}
_REAL = find_spec("launch_ros") is not None


def load(path, monkeypatch, **arguments):
    """Return the context, and what each of the file's nodes was made with, by name."""
    for name, module in ({} if _REAL else _STAND_INS).items():
        monkeypatch.setitem(sys.modules, name, module)
    description = runpy.run_path(str(path))["generate_launch_description"]()
    launching, made = sys.modules["copilot_nodes.session.launching"], {}
    node = sys.modules["launch_ros.actions"].Node

    def noted(**keys):
        made[keys["name"]] = SimpleNamespace(**keys)
        return node(**keys)

    monkeypatch.setattr(launching, "Node", noted)
    context = sys.modules["launch"].LaunchContext()
    context.launch_configurations.update(arguments)
    actions = [action for each in description.entities for action in each.execute(context) or ()]
    assert len(actions) == len(made) and all(isinstance(action, node) for action in actions)
    return context, made
