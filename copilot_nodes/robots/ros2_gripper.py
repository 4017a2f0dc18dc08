"""The three kinds of gripper that a ROS 2 robot may have."""

from collections.abc import Callable

from std_msgs.msg import Float64MultiArray

from copilot_nodes.robots import Steps, wait
from copilot_nodes.robots.calls import Action
from copilot_nodes.ros.interfaces import interface
from copilot_nodes.ros.node import RigNode

_DOING = "moving the gripper"
_CURE = "check the gripper, then work it the other way and back"


def gripper_mover(node: RigNode) -> Callable[[bool], Steps]:
    """Return what opens the profile's gripper if given True, and closes it otherwise."""
    makers = {"franka": _franka, "action": _action, "topic": _topic}
    make = makers.get(node.profile.gripper.kind)
    return make(node) if make else lambda _: iter(())


def _franka(node: RigNode) -> Callable[[bool], Steps]:
    hand = node.profile.gripper
    move = Action(node, "franka_msgs/action/Move", f"{hand.command}/move")
    grasp = Action(node, "franka_msgs/action/Grasp", f"{hand.command}/grasp")
    # A grasp fails unless the part's width is within this of the goal's. Any width will do.
    anything = interface("franka_msgs/msg/GraspEpsilon")(inner=0.1, outer=0.1)
    gripping = {"epsilon": anything, "speed": hand.speed, "force": hand.force}

    def go(opened: bool) -> Steps:
        if opened:  # The joint is one finger, and the width is of both.
            return move.perform(_DOING, _CURE, width=2 * hand.open, speed=hand.speed)
        return grasp.perform(_DOING, _CURE, width=2 * hand.closed, **gripping)

    return go


def _action(node: RigNode) -> Callable[[bool], Steps]:
    hand, command = node.profile.gripper, interface("control_msgs/msg/GripperCommand")
    action = Action(node, "control_msgs/action/GripperCommand", hand.command)

    def go(opened: bool) -> Steps:
        goal = command(position=hand.open if opened else hand.closed, max_effort=hand.force)
        return action.perform(_DOING, _CURE, command=goal)

    return go


def _topic(node: RigNode) -> Callable[[bool], Steps]:
    hand = node.profile.gripper
    node.offer(hand.command, kind=Float64MultiArray)

    def go(opened: bool) -> Steps:
        deaf = f"nothing listens to {hand.command}: start the gripper's controller"
        yield from wait(
            lambda: node.wanted(hand.command), node.profile.timeouts.answer, _DOING, deaf
        )
        position = hand.open if opened else hand.closed
        node.send_message(hand.command, Float64MultiArray(data=[position]))

    return go
