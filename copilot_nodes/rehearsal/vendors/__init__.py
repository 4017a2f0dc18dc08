"""What each maker's driver does by itself: its rates, how it stops, and how it is recovered."""

from copilot_core.robot.hardware import Ros2
from copilot_nodes.rehearsal.manager import Manager
from copilot_nodes.rehearsal.vendors.driver import Driver, PlainDriver
from copilot_nodes.rehearsal.vendors.franka import FrankaDriver
from copilot_nodes.rehearsal.vendors.ur import UrDriver
from copilot_nodes.rehearsal.vendors.xarm import XArmDriver
from copilot_nodes.ros.node import RigNode


def make_driver(node: RigNode, names: Ros2, manager: Manager) -> Driver:
    """Return the driver of the maker whose own interfaces the profile names."""
    if names.xarm:
        return XArmDriver(node, names, manager)
    if names.speed_scaling:
        return UrDriver(node, names, manager)
    if names.setup or names.recovery_action:
        return FrankaDriver(node, names, manager)
    return PlainDriver(node, names, manager)
