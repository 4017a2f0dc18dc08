"""Checks of a native ROS 2 install: its own tools must read and play the bags that we write."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import rclpy
from geometry_msgs.msg import PoseStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.serialization import deserialize_message, serialize_message
from rclpy.signals import SignalHandlerOptions

from copilot_core.errors import UserError, first_line
from copilot_data.bags.reading.messages import RawMessage
from copilot_data.bags.writing.episode_writer import EpisodeWriter
from copilot_nodes.recorder.rosbag2_storage import check_plugin
from copilot_nodes.ros.dds import configure_dds
from copilot_nodes.ros.messages import fill
from copilot_nodes.session.supervisor import private_domain, stop_processes
from copilot_nodes.tools.commissioning import Check, attempt

_TOPIC, _COUNT, _PERIOD = "/accept/pose", 50, 20_000_000  # ns
_DELAY, _PATIENCE = 3, 60  # s that the player leaves for discovery, and that it gets in all
_NATIVE = "source a native ROS 2's setup.bash, after `sudo apt install ros-$ROS_DISTRO-rosbag2`"


def ros_checks() -> Iterator[Check]:
    """Yield each finding as it is made."""
    with TemporaryDirectory() as folder:
        bag, sent = _sample_bag(Path(folder))
        yield attempt("rosbag2_py reads", partial(_check_reading, bag, sent))
        yield attempt("rosbag2_py writes", _check_writing)
        yield attempt("ros2 bag play", partial(_check_playing, bag, sent))


def _sample_bag(folder: Path) -> tuple[Path, list[PoseStamped]]:
    writer, start, sent = EpisodeWriter(folder), time.time_ns(), []
    for number in range(_COUNT):
        message, stamp = PoseStamped(), start + number * _PERIOD
        fill(message, [0.001 * number, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0], stamp, "base")
        kind = "geometry_msgs/msg/PoseStamped"
        writer.write(RawMessage(_TOPIC, kind, stamp, serialize_message(message)))
        sent.append(message)
    return writer.finish({"outcome": "success"}), sent


def _require_rosbag2() -> None:
    try:
        import_module("rosbag2_py")
    except ImportError as error:
        raise UserError(f"rosbag2_py cannot be imported: {_NATIVE}.") from error


def _check_reading(bag: Path, sent: list[PoseStamped]) -> str:
    _require_rosbag2()
    rosbag2, read = import_module("rosbag2_py"), []
    try:
        reader = rosbag2.SequentialReader()
        reader.open(
            rosbag2.StorageOptions(str(bag), "mcap"), rosbag2.ConverterOptions("cdr", "cdr")
        )
        while reader.has_next():
            read.append(deserialize_message(reader.read_next()[1], PoseStamped))
    except RuntimeError as error:
        raise UserError(
            f"it refuses our bag ({first_line(error)}): install its MCAP plug-in, "
            "ros-$ROS_DISTRO-rosbag2-storage-mcap."
        ) from error
    return _require_same(read, sent, "read")


def _check_writing() -> str:
    _require_rosbag2()
    return "; ".join(check_plugin(plugin) for plugin in ("mcap", "sqlite3"))


def _check_playing(bag: Path, sent: list[PoseStamped]) -> str:
    if not (ros2 := shutil.which("ros2")):
        raise UserError(f"there is no ros2 command: {_NATIVE}.")
    configure_dds()
    domain, context, heard = private_domain(), rclpy.Context(), list[PoseStamped]()
    with ExitStack() as stack:
        no_signals = SignalHandlerOptions.NO
        rclpy.init(
            args=[], context=context, domain_id=int(domain), signal_handler_options=no_signals
        )
        stack.callback(context.shutdown)
        node = rclpy.create_node("accept", context=context)
        stack.callback(node.destroy_node)
        executor = SingleThreadedExecutor(context=context)
        stack.callback(executor.shutdown)
        executor.add_node(node)
        node.create_subscription(PoseStamped, _TOPIC, lambda m: heard.append(m), _COUNT)
        log = stack.enter_context((bag.parent / "play.log").open("w+"))
        player = subprocess.Popen(
            [ros2, "bag", "play", str(bag), "--delay", str(_DELAY)],
            env=os.environ | {"ROS_DOMAIN_ID": domain},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        stack.callback(stop_processes, [player])
        end = time.monotonic() + _PATIENCE
        while len(heard) < _COUNT and time.monotonic() < end:
            executor.spin_once(timeout_sec=0.1)
            if player.poll():
                log.seek(0)
                said = (log.read().strip().splitlines() or ["no word"])[-1]
                raise UserError(f"it ended with status {player.returncode} ({said}): {_NATIVE}.")
            if player.returncode == 0:
                end = min(end, time.monotonic() + 2)
    return _require_same(heard, sent, "played")


def _require_same(got: list[PoseStamped], sent: list[PoseStamped], verb: str) -> str:
    if got != sent:
        same = sum(message in sent for message in got)
        raise UserError(
            f"it {verb} {same} of {len(sent)} messages as they were written: try once more on an "
            "idle computer, and if it fails again, record with --storage mcap."
        )
    return f"it {verb} all {len(sent)} messages of a bag of ours, unchanged"
