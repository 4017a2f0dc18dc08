"""Scripted motion on a live robot: the bridge's own node, inside this process."""

import faulthandler
import gc
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import rclpy
from rclpy.signals import SignalHandlerOptions

from copilot_core.robot import RobotProfile
from copilot_nodes.robot_bridge.node import RobotBridgeNode
from copilot_nodes.ros.dds import configure_dds
from copilot_nodes.ros.node import make_executor
from copilot_nodes.session import NodeSpec, Session
from copilot_nodes.tools.commissioning.scripted_motion import ScriptedMotion

_STEP = 0.01  # s


@contextmanager
def live_motion(profile: RobotProfile, session: Session) -> Iterator[ScriptedMotion]:
    """Connect to a robot, in the session's namespace and network. It is left holding."""
    os.environ.update(session.environment())
    configure_dds()
    with ExitStack() as stack:
        path = Path(stack.enter_context(TemporaryDirectory())) / "robot.yaml"
        path.write_text(profile.model_dump_json(exclude={"extends"}))
        arguments = NodeSpec("robot_bridge", {"robot": str(path)}).ros_arguments()
        arguments += ["-r", f"__ns:={session.ros_namespace}", "--log-level", "error"]
        rclpy.init(args=["--ros-args", *arguments], signal_handler_options=SignalHandlerOptions.NO)
        stack.callback(rclpy.try_shutdown)
        stack.callback(faulthandler.cancel_dump_traceback_later)  # The node sets it as it spins.
        node, executor = RobotBridgeNode(), make_executor()
        for closing in (node.destroy_node, executor.shutdown, node.close):
            stack.callback(closing)
        executor.add_node(node)
        gc.freeze()  # A full collection would trip the watchdogs.
        stack.callback(gc.unfreeze)

        def spin() -> None:
            end = time.monotonic() + _STEP
            while (left := end - time.monotonic()) > 0:
                executor.spin_once(timeout_sec=left)

        yield ScriptedMotion(node.bridge, profile, time.monotonic, spin)
