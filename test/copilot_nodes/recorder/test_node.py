"""The real recorder node, fed over DDS by publishers of every kind."""

import subprocess
from contextlib import contextmanager

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, TransformStamped
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.serialization import serialize_message
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from visualization_msgs.msg import Marker

from copilot_data.bags.bag import Bag
from copilot_data.bags.images import to_pixels
from copilot_data.bags.reading.messages import typestore
from copilot_data.bags.writing.frames import image_message
from copilot_data.bags.writing.recovery import recover, unfinished
from copilot_data.bags.writing.salvage import Salvage
from copilot_nodes.recorder import definitions
from copilot_nodes.recorder.episodes import Recording
from copilot_nodes.recorder.recorded_topics import RecordedTopic
from copilot_nodes.recorder.subscriptions import Subscription
from copilot_nodes.ros.messages import status_values
from copilot_nodes.session import NodeSpec
from copilot_nodes.session.supervisor import node_command, stop_processes

from support.graph import Probe, until

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
DEPTH = np.arange(48, dtype=np.uint16).reshape(6, 8) * 1000
RED = np.full((6, 8, 3), (200, 0, 0), np.uint8)
PARTS = "# Größe\nfixed: {topic: /hole}\n"


@contextmanager
def recorder(**parameters):
    process = subprocess.Popen(node_command(NodeSpec("recorder", parameters), "/left"))
    try:
        yield process
    finally:
        stop_processes([process])


def publish_a_rig(node):
    """Return the streams by topic; one that is taken out of them stops."""
    shape = {"height": 6, "width": 8}
    color = Image(encoding="bgr8", step=24, data=RED[..., ::-1].tobytes(), **shape)
    color.header.stamp.sec = 41
    depth = Image(encoding="16UC1", step=16, data=DEPTH.tobytes(), **shape)
    streams = {
        topic: (node.create_publisher(kind, topic, qos), message)
        for topic, kind, message, qos in [
            ("operator/pose", PoseStamped, PoseStamped(), 1),
            ("robot/pose", PoseStamped, PoseStamped(), 1),
            ("/top/color/image_raw", Image, color, qos_profile_sensor_data),
            ("/top/depth/image_raw", Image, depth, 10),
            ("/side/image/compressed", CompressedImage, image_message("side", 5, RED).data, 10),
            ("/side/camera_info", CameraInfo, CameraInfo(width=9), qos_profile_sensor_data),
            ("/marker", Marker, Marker(text="hello"), qos_profile_sensor_data),
        ]
    }
    node.create_timer(0.05, lambda: [p.publish(message) for p, message in list(streams.values())])
    node.create_publisher(CameraInfo, "/top/color/camera_info", LATCHED).publish(
        CameraInfo(width=8)
    )
    for frame in ("table", "lens"):
        publisher = node.create_publisher(TransformStamped, "/static", LATCHED)
        publisher.publish(TransformStamped(child_frame_id=frame))
    return streams


def contents(bag):
    found = {}
    with AnyReader([bag]) as reader:
        for connection, _, data in reader.messages():
            message = reader.deserialize(data, connection.msgtype)
            found.setdefault(connection.topic.removeprefix("/left/"), []).append(message)
    return found


def test_cameras_and_other_topics_are_in_every_bag_even_one_that_is_killed(tmp_path):
    (tmp_path / "parts.yaml").write_text(PARTS, encoding="utf-8-sig")
    folder, said = tmp_path / "bags", [DiagnosticStatus()]
    session = {
        "record": str(folder),
        "cameras": "top=/top/color/image_raw+/top/depth/image_raw,side=/side/image/compressed",
        "topics": "/static, /marker,robot/pose",
        "parts": str(tmp_path / "parts.yaml"),
        "sentence": "fold the towel",
        "shadow": True,
    }

    def in_file(name):
        salvage = Salvage(folder / ".recording" / name / f"{name}.mcap")
        messages = list(salvage.messages())
        static = {message.data for message in messages if message.topic == "/static"}
        topics = {message.topic for message in messages}
        return salvage.labels if (len(topics), len(static)) == (10, 2) else {}

    with recorder(**session) as process, Probe("/left") as probe:
        streams = publish_a_rig(probe.node)
        probe.node.create_subscription(DiagnosticStatus, "recorder/status", said.append, 10)
        until(lambda: probe.call("recorder/start").success, "the recorder starts")
        until(lambda: in_file("ep_0001"), "every topic is recorded")
        assert probe.call("recorder/discard").success
        assert probe.call("recorder/undo").success
        assert probe.call("recorder/success").success
        until(lambda: status_values(said[-1]).get("successes") == "1", "the success is counted")

        until(lambda: probe.call("recorder/start").success, "the recorder starts again")
        change = [Parameter("operator", value="007").to_parameter_msg()]
        probe.call("recorder/set_parameters", SetParameters, parameters=change)
        until(lambda: in_file("ep_0002").get("operator") == "007", "the new operator is stored")
        del streams["/top/depth/image_raw"]
        until(lambda: "nothing comes on /top/depth/image_raw" in said[-1].message, "it warns")
        assert recover(*unfinished(folder)).state == "in use"
        process.kill()
    assert [result.state for result in Recording(folder).recovered] == ["recovered"]

    for name, outcome, operator in (("ep_0001", "success", ""), ("ep_0002", "interrupted", "007")):
        labels, found = Bag(folder / name).labels, contents(folder / name)
        assert (labels["outcome"], labels.get("operator", "")) == (outcome, operator)
        assert (labels["sentence"], labels["shadow"]) == ("fold the towel", "true")
        assert labels["task"] != "peg"
        for camera, seconds, width in (("top", 41, 8), ("side", 0, 9)):
            color = found[f"camera/{camera}/color/compressed"][0]
            assert color.header.stamp.sec == seconds
            assert np.abs(to_pixels(color) - RED.astype(int)).max() < 4
            assert found[f"camera/{camera}/camera_info"][0].width == width
        assert (to_pixels(found["camera/top/depth/compressed"][0]) == DEPTH).all()
        assert {message.child_frame_id for message in found["/static"]} == {"table", "lens"}
        assert found["/marker"][0].text == "hello"
        assert [message.data for message in found["calibration/parts"]] == [PARTS]


def test_a_feed_counts_what_overflows_and_names_a_wrong_type(tmp_path):
    sources = [
        RecordedTopic("/frames", "/frames", "color"),
        RecordedTopic("/lens", "/frames", "info", "asked"),
    ]
    recording = Recording(tmp_path, sources=sources)
    with Probe() as probe:
        inlet = type(probe.node)("inlet", context=probe.node.context)
        publisher = inlet.create_publisher(CompressedImage, "/frames", 200)
        frames, lens = (Subscription(inlet, source, recording) for source in sources)
        until(lambda: frames.look() or publisher.get_subscription_count(), "the feed subscribes")
        lens.look()
        assert "not a sensor_msgs/msg/CameraInfo" in recording.streams.problems["/lens"]
        recording.start(0)
        for burst in (3, 75):  # Within one process, a message arrives as it is published.
            for _ in range(burst):
                publisher.publish(image_message("top", 0, RED).data)
            frames.drain()
        inlet.destroy_node()
    recording.finish("success", {})
    bag = Bag(tmp_path / "ep_0001")
    assert (len(list(bag.messages())), bag.labels["dropped"]) == (63, "15")


@pytest.mark.parametrize("has_files", [True, False])
@pytest.mark.parametrize("kind", ["visualization_msgs/msg/Marker", "shape_msgs/msg/SolidPrimitive"])
def test_a_definition_is_enough_to_read_a_type_that_is_unknown(kind, has_files, monkeypatch):
    if not has_files:
        monkeypatch.setattr(definitions, "_installed_text", lambda _: "")
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(definitions.definition(kind), kind))
    assert store.hash_rihs01(kind) == typestore().hash_rihs01(kind)
    assert store.deserialize_cdr(serialize_message(definitions.find_class(kind)()), kind).type == 0
    assert definitions.find_class("no_msgs/msg/Thing") is None
