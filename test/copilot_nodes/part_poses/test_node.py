"""sim_cameras and part_poses, over DDS."""

import os
import sys
from collections import defaultdict
from importlib import import_module

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo, Image, JointState

from copilot_core.geometry import displacement, relative
from copilot_core.inbox import sample_pose
from copilot_data.bags.images import to_pixels
from copilot_data.bags.reading.messages import typestore
from copilot_nodes.part_poses.check import has_tf
from copilot_nodes.ros.dds import enlarge_buffers
from copilot_nodes.ros.messages import status_values, to_sample
from copilot_nodes.session.supervisor import Graph

from support.bags import make
from support.graph import Probe, patient_robot, quiet, until
from support.opengl import need_opengl

TF = "tf2_msgs/msg/TFMessage"
PARTS = """
fixed:
  markers: {ids: [0, 1, 2, 3], camera: scene}
  offset: {position: [0, 0, 0.029]}
  timeout: 60
held: {topic: /estimator/peg, timeout: 2}
cameras: {hand: {mount: wrist, position: [0.05, 0, -0.1]}}
"""
HEARD = {
    "sim/qpos": JointState,
    "camera/scene/color/image_raw": Image,
    "camera/scene/depth/image_raw": Image,
    "camera/scene/color/camera_info": CameraInfo,
    "scene/status": DiagnosticStatus,
    **dict.fromkeys(["camera/scene/pose", "camera/hand/pose", "robot/pose"], PoseStamped),
    **dict.fromkeys(["sim/fixed_pose", "scene/fixed_pose", "scene/held_pose"], PoseStamped),
}


@pytest.fixture
def tf_message(tmp_path, monkeypatch):
    """Return tf's message class.

    The ROS wheels have none. There, another type lends DDS its name, and the bytes are tf's own.
    """
    borrowed = not has_tf()
    if borrowed:
        (package := tmp_path / "borrowed" / "tf2_msgs").mkdir(parents=True)
        (package / "msg.py").write_text("from std_msgs.msg import String as TFMessage\n")
        monkeypatch.syspath_prepend(package.parent)
        monkeypatch.setenv("PYTHONPATH", str(package.parent), prepend=os.pathsep)
    yield import_module("tf2_msgs.msg").TFMessage
    if borrowed:
        del sys.modules["tf2_msgs"], sys.modules["tf2_msgs.msg"]


def transform(parent, child, position, stamp=0):
    header = make("std_msgs/Header", make("builtin_interfaces/Time", *divmod(stamp, 10**9)), parent)
    turn, shift = (
        make("geometry_msgs/Quaternion", 0, 0, 0, 1),
        make("geometry_msgs/Vector3", *position),
    )
    one = make(
        "geometry_msgs/TransformStamped",
        header,
        child,
        make("geometry_msgs/Transform", shift, turn),
    )
    return bytes(typestore().serialize_cdr(make("tf2_msgs/TFMessage", [one]), TF))


def pose(message):
    return sample_pose(to_sample(message, 0))


def test_pictures_markers_tf_and_an_estimator_in_one_session(tmp_path, tf_message):
    need_opengl()
    (parts := tmp_path / "parts.yaml").write_text(PARTS)
    cameras = "scene,hand=/hand/image"
    session = quiet(
        robot=patient_robot(tmp_path), device="topic", cameras=cameras, parts=str(parts)
    )
    newest, stamps, estimating = {}, defaultdict(set), True

    def keep(topic, message):
        newest[topic] = message
        if header := getattr(message, "header", None):
            stamps[topic].add((header.stamp.sec, header.stamp.nanosec))

    with Graph(session), Probe() as probe:
        node = probe.node
        enlarge_buffers()
        for topic, kind in HEARD.items():
            node.create_subscription(kind, topic, lambda m, t=topic: keep(t, m), 5)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        once = node.create_publisher(tf_message, "/tf_static", latched)
        once.publish(transform("world", "base", [1.0, 0, 0]))
        moving = node.create_publisher(tf_message, "/tf", 10)
        estimates = node.create_publisher(PoseStamped, "/estimator/peg", 1)

        def estimate():
            now, seen = node.get_clock().now(), PoseStamped()
            moving.publish(transform("world", "tripod", [1.5, -0.1, 0.7], now.nanoseconds))
            seen.header.stamp, seen.header.frame_id, seen.pose.position.z = (
                now.to_msg(),
                "tripod",
                -0.7,
            )
            if estimating:
                estimates.publish(seen)

        node.create_timer(0.05, estimate)
        until(lambda: len(newest) == len(HEARD), "every topic has been heard")
        until(lambda: set.intersection(*(stamps[t].copy() for t in list(HEARD)[:4])), "one stamp")
        color, depth, info = (newest[topic] for topic in list(HEARD)[1:4])
        assert to_pixels(color).shape == (info.height, info.width, 3)
        assert 400 < np.median(to_pixels(depth)) < 800

        off = displacement(pose(newest["sim/fixed_pose"]), pose(newest["scene/fixed_pose"]))
        assert np.linalg.norm(off[0, :3]) < 0.002 and np.linalg.norm(off[0, 3:]) < np.radians(2)
        assert pose(newest["scene/held_pose"]).position[0] == pytest.approx([0.5, -0.1, 0])
        mount = relative(pose(newest["robot/pose"]), pose(newest["camera/hand/pose"]))
        assert mount.position[0] == pytest.approx([0.05, 0, -0.1], abs=0.002)

        estimating = False
        stopped = node.get_clock().now().nanoseconds / 1e9

        def last(topic):
            seconds, nanoseconds = max(stamps[topic].copy())
            return seconds + nanoseconds / 1e9 - stopped

        until(lambda: last("scene/fixed_pose") > 2.7, "the estimate is well past its timeout")
        until(lambda: status_values(newest["scene/status"])["held"] == "unknown", "it is missed")
        assert last("scene/held_pose") < 2.2
