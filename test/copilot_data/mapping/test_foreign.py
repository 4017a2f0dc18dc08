"""ROS 1 bags, tf and twists through the map, and bags whose units or clocks are wrong."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from copilot_core.errors import UserError
from copilot_data.bags.bag import Bag
from copilot_data.bags.reading.columns import to_columns
from copilot_data.bags.reading.messages import typestore
from copilot_data.bags.streams import read_contents
from copilot_data.episodes.episode import load_episodes

from support.bags import EPOCH, make
from support.foreign import UPRIGHT, Foreign, roles_of

TIMES = np.arange(61) / 30
QUARTER = Rotation.from_euler("z", 90, degrees=True)


def refusal(path, text=""):
    with pytest.raises(UserError) as caught:
        roles_of(path, text)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def matrix(row):
    result = np.eye(4)
    result[:3, :3], result[:3, 3] = Rotation.from_quat(row[3:]).as_matrix(), row[:3]
    return result


def wavering(second):
    """A tool that points down, and tilts and moves a little."""
    turn = Rotation.from_rotvec([0.2 * np.sin(3 * second + 0.1), 0.1, 0.3]) * Rotation.from_quat(
        [1, 0, 0, 0]
    )
    return np.array([0.4 + 0.02 * second, 0.1, 0.2, *turn.as_quat()])


@pytest.mark.parametrize("little_endian", [True, False])
def test_columns_hold_what_rosbags_decodes_whatever_the_strings_and_lengths(little_endian):
    rng, kind, messages = np.random.default_rng(0), "sensor_msgs/msg/JointState", []
    for i in range(200):
        time, count = make("builtin_interfaces/Time", i, 5), rng.integers(4)
        names = ["j" * rng.integers(1, 4) for _ in range(count)]
        header = make("std_msgs/Header", time, "abcdef"[: rng.integers(7)])
        arrays = [rng.normal(size=n) for n in (count, count * rng.integers(2), count)]
        messages.append(make("sensor_msgs/JointState", header, names, *arrays))
    data = [
        bytes(typestore().serialize_cdr(m, kind, little_endian=little_endian)) for m in messages
    ]
    seen = []
    for group in to_columns(data, kind):
        for i, stamp, effort in zip(
            group.index, group.stamps(), group.numbers("effort"), strict=True
        ):
            assert (stamp, effort.tolist()) == (i * 10**9 + 5, messages[i].effort.tolist())
            assert [*group.strings.values()] == [messages[i].header.frame_id, *messages[i].name]
            seen.append(i)
    assert sorted(seen) == list(range(200))


@pytest.fixture(params=["ros2", "ros1.bag"])
def arm(request, tmp_path):
    """A bag with the tool only in tf, a part seen by a camera, and a wrench in the tool's frame."""
    bag, rng = Foreign(tmp_path / request.param), np.random.default_rng(0)
    slash = "/" * (request.param != "ros2")
    base, camera, tip, part = (
        [*rng.uniform(-0.3, 0.3, 3), *q] for q in Rotation.random(4, 0).as_quat()
    )
    bag.tf(0, {("world", "base"): base, ("world", "camera"): camera}, "/tf_static")
    bag.tf(0, {("flange", "tip"): tip}, "/tf_static")
    bag.stamped("Pose", "/part", 0, part, "camera")
    for t in TIMES:
        bag.tf(t, {(f"{slash}base", f"{slash}flange"): wavering(t)})
        bag.stamped("Wrench", "/ft", t, [1, 2, 3, 0.1, 0, 0], "flange")
        bag.joints("/joint_states", t, {"a": 1, "b": 2, "finger": 0.04 * (t < 1)})
    return bag.save(), matrix(tip), np.linalg.inv(matrix(base)) @ matrix(camera) @ matrix(part)


def test_a_tf_chain_gives_the_tool_and_brings_every_pose_and_wrench_into_the_base(arm):
    path, tip, part = arm
    roles, _ = roles_of(
        path,
        "base_frame: base\nrobot/pose: {frame: tip}\nscene/fixed_pose: /part\nrobot/wrench: /ft\n"
        "robot/gripper: {topic: /joint_states, joint: finger}",
    )
    flanges = np.array([matrix(wavering(t)) for t in TIMES])
    assert_allclose([matrix(row) for row in roles["robot/pose"].values], flanges @ tip, atol=1e-9)
    assert_allclose(matrix(roles["scene/fixed_pose"].values[0]), part, atol=1e-9)
    force, lever = flanges[:, :3, :3] @ [1, 2, 3], (flanges - flanges @ tip)[:, :3, 3]
    torque = flanges[:, :3, :3] @ [0.1, 0, 0] + np.cross(lever, force)
    assert_allclose(roles["robot/wrench"].values, np.hstack([force, torque]), atol=1e-9)
    assert roles["robot/gripper"].values[[0, -1], 0].tolist() == [0.04, 0]


def test_a_map_that_does_not_fit_the_tf_tree_or_the_joints_is_explained(arm):
    tool = "robot/pose: {frame: tip}\n"
    for text, words in {
        "robot/wrench: /ft\nscene/fixed_pose: /part": "Its tf chains end at camera and tip",
        "robot/pose: /tf": "has the frames base, camera, flange",
        "robot/pose: {frame: tipp}": "no tf frame tipp. Did you mean tip?",
        f"{tool}base_frame: bass": "Did you mean base?",
        f"{tool}robot/gripper: /joint_states": "has the joints a, b, finger",
        f"{tool}robot/wrench: /FT": "write /ft in --map",
    }.items():
        assert words in refusal(arm[0], text)


def test_a_ros1_bag_gives_the_bytes_of_its_ros2_twin_as_frames_and_lengths_vary(tmp_path):
    stored = []
    for name in ("ros2", "ros1.bag"):
        bag, rng = Foreign(tmp_path / name), np.random.default_rng(0)
        for i, t in enumerate(TIMES):
            topic, frame = f"/t{i // 6}", ("ab", "cd", "base_link")[rng.integers(3)]
            arrays = [rng.normal(size=2 * rng.integers(2)) for _ in range(3)]
            joints = bag.make("sensor_msgs/JointState", bag.header(t), ["a", "bc"], *arrays)
            bag.add(f"{topic}/joints", t, joints)
            bag.add(f"{topic}/number", t, bag.make("std_msgs/Float64", t))
            bag.stamped("Pose", f"{topic}/pose", t, wavering(t), frame)
        stored.append(sorted(Bag(bag.save()).messages()))
    assert stored[0] == stored[1]


def test_a_cut_off_ros1_bag_is_refused(tmp_path):
    path = poses(tmp_path / "old.bag", wavering)
    path.write_bytes(path.read_bytes()[:6000])
    assert "rosbag reindex" in refusal(path)


def twists(path, row, frame="", robot=None, times=TIMES):
    bag = Foreign(path)
    for t in times:
        bag.stamped("Twist", "/cmd", t, row, frame)
        if robot:
            bag.stamped("Pose", "/robot/pose", t, robot(t), "base")
    return bag.save()


@pytest.mark.parametrize("name", ["ros2", "ros1.bag"])
def test_twists_in_the_tools_axes_trace_a_circle(tmp_path, name):
    path = twists(tmp_path / name, [0.1, 0, 0, 0, 0, np.pi / 2], times=np.arange(401) / 200)
    end = roles_of(path, "operator/pose: {topic: /cmd, axes: tool}")[0]["operator/pose"].values[-1]
    assert_allclose(end[:3], [0, 0.4 / np.pi, 0], atol=1e-3)
    assert_allclose(np.abs(end[3:]), [0, 0, 1, 0], atol=1e-9)


def test_twists_start_at_the_robot_and_lapse_in_a_pause(tmp_path):
    times = np.concatenate([TIMES[:30], 5 + TIMES[:31]])

    def robot(t):
        return [0.4, 0.01 * (t if t < 2 else t - 4), 0.2, *QUARTER.as_quat()]

    path = twists(tmp_path / "bag", [0.01, 0, 0, 0, 0, 0], "tool", robot, times)
    assert "`axes: tool` or `axes: base`" in refusal(path, "operator/pose: /cmd")
    roles, assumed = roles_of(path, "operator/pose: {topic: /cmd, axes: Tool}")
    assert_allclose(roles["operator/pose"].values[-1], robot(6), atol=1e-8)
    assert "integrated" in assumed[0]


def test_twists_against_a_wall_do_not_wind_up(tmp_path):
    path = twists(tmp_path / "bag", [0, 0, -0.1, 0, 0, 1], robot=lambda t: [0.4, 0, 0.2, *UPRIGHT])
    end = roles_of(path, "operator/pose: /cmd")[0]["operator/pose"].values[-1]
    assert_allclose(end, [0.4, 0, 0.15, *Rotation.from_euler("z", 0.5).as_quat()], atol=1e-9)


@pytest.mark.parametrize(
    ("row", "words", "cure"),
    [
        ([20, 0, 0, 0, 0, 0.5], "length: mm", "length: mm"),
        ([0.02, 0, 0, 0, 0, np.degrees(0.5)], "angle: deg", "angle: deg"),
        ([1, 0, 0, 0, 0, 1], "If they have no units", "speed: 0.02, angular_speed: 0.5"),
    ],
)
def test_twists_in_other_units_are_caught_and_the_map_cures_them(tmp_path, row, words, cure):
    def robot(t):
        return [0.4 + 0.02 * t, 0, 0.2, *Rotation.from_euler("z", 0.5 * t).as_quat()]

    path = twists(tmp_path / "bag", row, robot=robot)
    assert words in refusal(path, "operator/pose: /cmd")
    roles, _ = roles_of(path, f"operator/pose: {{topic: /cmd, {cure}}}")
    assert_allclose(roles["operator/pose"].values[-1], robot(2), atol=1e-8)


def poses(path, row, stamp=lambda t: None, robot=False, received=lambda t: t):
    bag = Foreign(path)
    for t in TIMES:
        bag.stamped("Pose", "/operator/pose", received(t), row(t), stamp=stamp(t))
        if robot:
            bag.stamped("Pose", "/robot/pose", t, wavering(t))
    return bag.save()


def w_first(t, positive=False):
    row = wavering(t)
    return [*row[:3], *np.roll(row[3:], 1) * (np.sign(row[6]) if positive else 1)]


def ns(seconds):
    return EPOCH + round(seconds * 1e9)


def own(setting):
    return f"operator/pose: {{topic: /operator/pose, {setting}}}"


FAULTS = {
    "millimetres": (
        {"row": lambda t: wavering(t) * [1e3, 1e3, 1e3, 1, 1, 1, 1]},
        own("length: mm"),
    ),
    "w, x, y, z": ({"row": w_first, "robot": True}, own("quaternion: wxyz")),
    "change sign": ({"row": lambda t: w_first(t, True)}, own("quaternion: wxyz")),
    "jump forward by 60": ({"stamp": lambda t: ns(t + 60 * (t > 1))}, "stamps: received"),
    "jump back by 0.9": ({"stamp": lambda t: ns(t - (t > 1))}, "stamps: received"),
    "stand still": ({"stamp": lambda t: ns(0)}, "stamps: received"),
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_fault_is_named_with_a_cure_that_gives_the_clean_result(tmp_path, words):
    fault, cure = FAULTS[words]
    path = poses(tmp_path / "bag", **{"row": wavering} | fault)
    assert words in refusal(path)
    assert f"`{cure}`" in refusal(path)
    stream = roles_of(path, cure)[0]["operator/pose"]
    assert_allclose(
        [matrix(r) for r in stream.values], [matrix(wavering(t)) for t in TIMES], atol=1e-9
    )
    assert stream.stamps.tolist() == [ns(t) for t in TIMES]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"row": lambda t: [8 * t, 0, 0, *UPRIGHT]}, "look like millimetres"),
        ({"row": lambda t: [0.4, 0, 0, 180, 0, 45, 0]}, "as angles would"),
        ({"row": wavering, "received": lambda t: t - 30 * (t > 1)}, "jump back by 30"),
    ],
)
def test_other_faults_are_named(tmp_path, fault, words):
    assert words in refusal(poses(tmp_path / "bag", **fault))


@pytest.mark.parametrize(
    "harmless",
    [
        {"stamp": lambda t: 0},
        {"stamp": lambda t: 0 if 0.5 < t < 1 else round((50 + t) * 1e9)},
        {"stamp": ns, "received": lambda t: 1.4 if 0.5 < t < 1.4 else t},
    ],
    ids=["zero stamps", "some zero stamps on another clock", "a stalled recorder"],
)
def test_what_only_looks_like_a_clock_fault_gives_the_clean_result(tmp_path, harmless):
    roles, assumed = roles_of(poses(tmp_path / "bag", wavering, **harmless))
    assert_allclose(np.diff(roles["operator/pose"].stamps), 1e9 / 30, atol=2)
    assert any("zero stamps" in note for note in assumed) == (harmless["stamp"](1) == 0)


def test_a_deadman_without_stamps_is_read_on_the_clock_of_the_poses(tmp_path):
    bag = Foreign(tmp_path / "bag")
    for t in TIMES:
        bag.stamped("Pose", "/operator/pose", t, wavering(t), stamp=round((50 + t) * 1e9))
        bag.add("/operator/engaged", t, bag.make("std_msgs/Bool", bool(0.99 < t < 1.51)))
    (episode,) = load_episodes(bag.save())
    assert_allclose(episode.command.position[[0, -1], 0], [0.42, 0.4 + 0.02 * 22 / 15])


def test_a_ros1_type_that_ros2_changed_is_counted_and_stops_nothing(tmp_path):
    bag = Foreign(tmp_path / "old.bag")
    bag.stamped("Pose", "/pose", 0, wavering(0))
    bag.add("/range", 0, bag.make("sensor_msgs/Range", bag.header(0), 0, 1.0, 0.0, 2.0, 1.0))
    contents = read_contents(Bag(bag.save()))
    assert contents.counts == {"/pose": 1, "/range": 1}
    assert contents.types["/range"] == "sensor_msgs/msg/Range (ros1)"
