"""`doctor`, on rigs with known faults."""

import json
import struct
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from geometry_msgs.msg import PoseStamped, WrenchStamped
from sensor_msgs.msg import Image, JointState

from copilot_nodes.robots.ros2_state import Newest
from copilot_nodes.session.supervisor import Graph
from copilot_nodes.tools.doctor import examine
from copilot_nodes.tools.doctor.device import DeviceCheck
from copilot_nodes.tools.doctor.streams import Needs, Stream
from copilot_nodes.tools.monitor import Monitor
from copilot_nodes.tools.offline import Offline

from support import cli
from support.graph import Probe, quiet
from support.hardware import SpaceMouse
from support.rehearsal import profile, rehearsal
from support.station import preset_file

POSE = "geometry_msgs/msg/PoseStamped"


def lines(findings):
    return "\n".join("{} {}: {} | {}".format(*finding) for finding in findings)


def doctor(*words):
    done = cli.run("doctor", "--json", "--seconds", 0.3, *words)
    report = json.loads(done.stdout)
    assert done.returncode == int(report["faults"] > 0), done.stderr
    assert all(finding["cure"] for finding in report["findings"] if finding["level"] != "ok")
    return lines(finding.values() for finding in report["findings"])


def test_each_fault_of_a_real_rig_is_named_with_its_cure(tmp_path):
    robot = profile(tmp_path, "rehearsal")
    pose, joints = PoseStamped(), JointState(name=["joint1"], position=[0.0])
    pose.header.frame_id = "world"
    state = "franka_robot_state_broadcaster"
    messages = {
        f"{state}/current_pose": pose,
        f"{state}/external_wrench_in_stiffness_frame": WrenchStamped(),
        f"{state}/measured_joint_states": joints,
        "top/image": Image(height=2, width=2, step=6, encoding="rgb8", data=bytes(12)),
        "side/image": Image(height=1, width=2, step=4, encoding="16UC1", data=b"1234"),
    }
    with Probe() as probe, SpaceMouse(tmp_path / "hidraw", wireless=True) as mouse:
        outlets = [(probe.node.create_publisher(type(m), t, 1), m) for t, m in messages.items()]

        def publish():
            pose.header.stamp.sec = int(time.time()) + 3600
            for outlet, message in outlets:
                outlet.publish(message)

        probe.node.create_timer(0.5, lambda: mouse.send(mouse.motion()))
        probe.node.create_timer(0.02, publish)
        settings = {"path": mouse.path, "model": "SpaceMouseWireless"}
        device = preset_file(tmp_path, extends="spacemouse", settings=settings)
        cameras = "top=/top/image,side=/side/image"
        said = doctor(
            "--robot",
            robot,
            "--device",
            device,
            "--cameras",
            cameras,
            "--copilot=nut",
            "--task=peg",
        )
    for words in (
        "ros ok: rmw_",
        "device ok: the SpaceMouse is connected, and reports",
        "ms ahead of this computer's clock | synchronise",
        "stiffness_frame has no stamps",
        "is in the frame 'world', not 'base' | correct `base_frame`",
        "nothing listens to target_pose | load its controller",
        "nothing publishes gripper/joint_states",
        "cameras warning: /top/image is blank",
        "cameras fault: /side/image holds depth",
        "nothing publishes /top/camera_info",
        "trained on nut, not peg",
    ):
        assert words in said


@pytest.mark.parametrize(
    ("name", "model", "touched", "words"),
    [
        (
            "spacemouse",
            "SpaceMouseWireless",
            False,
            "fault: the SpaceMouse is connected, but never",
        ),
        ("spacemouse", "SpaceMouseUSB", True, "the deadman | give --device spacemouse_buttonless"),
        ("spacemouse_buttonless", "SpaceMouseUSB", True, "ok: the SpaceMouse is connected"),
    ],
)
def test_a_spacemouse_must_report_and_have_a_deadman(name, model, touched, words, tmp_path):
    monitor = Offline(600)
    with SpaceMouse(tmp_path / "hidraw", wireless=False) as mouse, ExitStack() as cleanup:
        device = preset_file(tmp_path, extends=name, settings={"path": mouse.path, "model": model})
        check = DeviceCheck(quiet(device=str(device), console="on"), monitor, cleanup)
        assert monitor.wait(90, lambda: check.ready)
        check.await_touch(90 if touched else 0.1, lambda _: mouse.send(mouse.motion() * touched))
        check.restart()
        assert words in lines(check.judge(1))


def test_a_topic_of_another_type_is_not_called_silent(tmp_path):
    session = quiet(device="joy")
    with Probe() as probe, Monitor(session, 600) as monitor, ExitStack() as cleanup:
        for topic in ("joy", "pose"):
            probe.node.create_publisher(JointState, topic, 1)
        check, stream = DeviceCheck(session, monitor, cleanup), Stream(monitor, "pose", POSE)
        newest = Newest(monitor.node, PoseStamped, "pose")
        assert monitor.wait(90, lambda: all(map(monitor.published().get, ("/joy", "/pose"))))
        check.restart()
        said = lines(check.judge(1) + stream.judge("robot", Needs(20, 100, 1, "start it"), 1))
        assert newest.other_kind() == "sensor_msgs/msg/JointState"
    assert "joy is a sensor_msgs/msg/JointState | name a topic of sensor_msgs/msg/Joy" in said
    assert "/pose is a sensor_msgs/msg/JointState" in said
    assert "silent" not in said


def test_without_ros_the_rest_is_still_checked(tmp_path, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    (tmp_path / "file").touch()
    session = quiet(robot="gripper", device="keyboard", copilot="peg", record=f"{tmp_path}/file/x")
    said = lines(examine.examine(session, 0.01))
    assert "ros fault: ROS 2 is not available | source" in said
    assert "device fault: keyboard needs console/joy | leave out --console off" in said
    assert "robot ok: the simulator builds gripper" in said
    assert "bundle ok" in said
    assert "record fault" in said


@pytest.mark.parametrize(
    ("times", "published", "words"),
    [
        ([n / 100 for n in range(200)], {}, "ok: /arm/pose comes at 100 Hz, stamped"),
        ([n / 50 for n in range(100)], {}, "warning: /arm/pose comes at 50 Hz, not 100 Hz"),
        ([n / 10 for n in range(20)], {}, "fault: /arm/pose comes at 10 Hz, under 20 Hz"),
        ([n / 100 for n in range(200) if not 50 < n < 70], {}, "with a gap of 0.20 s"),
        ([], {"/arm/poses": {POSE}}, "another computer; or use /arm/poses"),
        ([], {"/arm/pose": {"std_msgs/msg/String"}}, "is a std_msgs/msg/String | name a topic"),
        ([], {"/arm/pose": {POSE}}, "offered, but silent"),
    ],
)
def test_a_topic_is_judged_by_its_rate_its_gaps_and_its_type(times, published, words):
    takers = []
    monitor = SimpleNamespace(
        listen_raw=lambda topic, kind, take: takers.append(take) or topic,
        published=lambda: published,
    )
    stream = Stream(monitor, "/arm/pose", POSE)
    if times:
        takers[0](b"\0\1\0\0" + struct.pack("<iI", *divmod(time.time_ns(), 10**9)))
    stream.times = times
    assert words in lines(stream.judge("robot", Needs(20, 100, 600, "start it"), 2.0))


def test_a_pad_whose_numbers_differ_from_its_preset_is_caught_at_rest():
    monitor, takers = Offline(600), []
    monitor.subscribe = lambda topic, kind, take: takers.append(take)
    with ExitStack() as cleanup:
        check = DeviceCheck(quiet(device="joy"), monitor, cleanup)
        check.restart()
        assert "fault: joy is silent | connect the pad" in lines(check.judge(1))
        takers[0](SimpleNamespace(axes=[0, 0, 1, 0, 0, 1, 0, 0], buttons=[0] * 15), 0)
        assert "warning: the device asks for yaw" in lines(check.judge(1))


@pytest.mark.slow
def test_a_sound_rig_has_no_fault_before_or_during_a_session(tmp_path):
    robot = profile(tmp_path, "rehearsal")
    with rehearsal(robot):
        assert " fault:" not in doctor("--robot", robot, "--device", "topic", "--seconds", 3)
        with Graph(quiet(robot=robot, device="topic")), Probe() as probe:
            probe.until_says("teleop_input", "input/pose is silent")
            probe.until_says("robot_bridge", "holding")
            said = doctor("--robot", robot, "--device", "topic", "--seconds", 3)
    assert "in the running session, input/pose is silent" in said
    assert "robot fault" not in said
