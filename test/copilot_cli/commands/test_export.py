"""Which episodes are exported, what becomes of awkward bags, and what is refused."""

import json
import resource

import av
import h5py
import numpy as np
import pytest

from copilot_cli.main import make_parser
from copilot_core.errors import UserError
from copilot_data.bags.writing.frames import image_message, info_message
from copilot_data.export import FORMATS

from support import cli
from support import exports as made
from support.bags import make

T = np.arange(16) / 15


@pytest.fixture
def bags(tmp_path):
    return tmp_path / "bags"


@pytest.fixture
def demos(bags, tmp_path):
    """Export as HDF5, and return each episode's arrays and facts."""

    def read(*flags, source=bags):
        out = tmp_path / f"out{len(list(tmp_path.iterdir()))}"
        made.export(source, out, "hdf5", *flags)
        with h5py.File(out / "demo.hdf5") as file:
            return [contents(file[f"data/demo_{n}"]) for n in range(len(file["data"]))]

    def contents(demo):
        items = [*demo.items(), *demo["obs"].items()]
        arrays = {key: item[()] for key, item in items if isinstance(item, h5py.Dataset)}
        return arrays | dict(demo.attrs)

    return read


@pytest.fixture
def refusal(bags, tmp_path):
    def refuse(*flags, kind="hdf5"):
        before = cli.snapshot(tmp_path)
        with pytest.raises(UserError) as caught:
            made.export(bags, tmp_path / "refused", kind, *flags)
        assert cli.snapshot(tmp_path) == before
        return str(caught.value)

    return refuse


def without(topics, *names):
    return {topic: messages for topic, messages in topics.items() if topic not in names}


def run(*words):
    arguments = make_parser().parse_args(list(map(str, words)))
    arguments.execute(arguments)


def test_only_successes_unless_asked(bags, demos, refusal):
    for outcome in ("failure", "interrupted", ""):
        made.record(bags, made.motion(0.2), outcome=outcome)
    assert "--outcome any" in refusal()
    made.record(bags, made.motion(0.2))
    assert [demo["bag"] for demo in demos()] == ["ep_0004"]
    ends = [(d["outcome"], d["rewards"][-1], d["dones"][-1]) for d in demos("--outcome", "any")]
    assert ends == [
        ("failure", 0, 1),
        ("interrupted", 0, 0),
        ("unlabelled", 0, 0),
        ("success", 1, 1),
    ]


def test_later_labels_and_trims_count(bags, demos):
    made.record(bags, made.motion() | made.camera("wrist", depth="uint16"), outcome="failure")
    run("label", bags, "--set", "outcome=success", "--trim", "0.504:1.51")
    (demo,) = demos("--rate", 10)
    t = 0.5 + np.arange(11) / 10  # The bag starts 4 ms early, with a frame.
    np.testing.assert_allclose(demo["actions"][:, 0], made.pose_at(t)[:, 0], atol=1e-6)
    np.testing.assert_array_equal(demo["wrist_depth"][0, ..., 0], made.depth_of(15))


def test_rotations_never_flip_within_or_between_episodes(bags, demos):
    for heading, sign in ((0.2, -1), (-0.2, 1), (-1.7, -1)):
        made.record(bags, made.motion(4, heading, sign))
    for demo, heading in zip(demos(), (0.2, -0.2, -1.7), strict=True):
        smooth = made.pose_at(np.arange(61) / 15, heading=heading)[:, 3:]
        for found in (demo["actions"], demo["operator_command"]):
            np.testing.assert_allclose(found[:, 3:7], smooth, atol=1e-5)
        np.testing.assert_allclose(demo["robot0_eef_quat"], smooth, atol=1e-5)


def test_commands_are_held_across_a_silence(bags, demos):
    t = made.ticks(2, 50)
    t = t[(t <= 0.5) | (t >= 1.5)]
    topics = {
        name: made.stream(name, t, made.pose_at(t)) for name in ("operator/pose", "robot/command")
    }
    made.record(bags, made.motion() | topics)
    (demo,) = demos("--rate", 10)
    held = np.array([k / 10 if not 5 < k < 15 else 0.5 for k in range(21)])
    np.testing.assert_allclose(demo["actions"][:, :7], made.pose_at(held), atol=1e-6)
    np.testing.assert_allclose(demo["operator_command"][:, :7], made.pose_at(held), atol=1e-6)
    assert list(demo["stamp_action"]) == [made.stamp_of(second) for second in held]


@pytest.mark.parametrize("why", ["released", "stopped"])
def test_a_short_hold_keeps_target_and_grip(bags, demos, why):
    """From 0.9 s to 1.1 s the bridge holds, and the operator closes the gripper meanwhile."""
    t = made.ticks(2, 50)
    moving = (t < 0.91) | (t > 1.09)
    topics = {"robot/command": made.stream("robot/command", t[moving], made.pose_at(t[moving]))}
    if why == "released":
        topics["operator/engaged"] = made.stream("operator/engaged", t, moving[:, None])
    else:
        topics["robot/status"] = [
            made.message(
                *("/robot/status", "diagnostic_msgs/DiagnosticStatus", made.stamp_of(second)),
                *(0, "", "", "", [make("diagnostic_msgs/KeyValue", "mode", mode)]),
            )
            for second, mode in ((0, "following"), (0.91, "stopped"), (1.1, "following"))
        ]
    made.record(bags, made.motion() | topics)
    (demo,) = demos("--rate", 10)
    np.testing.assert_allclose(demo["actions"][9:12, :7], made.pose_at([0.9, 0.9, 1.1]), atol=1e-6)
    assert list(demo["actions"][9:12, 7]) == [1, 1, 0.25]
    assert list(demo["operator_command"][9:12, 7]) == [1, 0.25, 0.25]
    assert demo["engaged"][10] == (why == "stopped")


def test_a_bag_in_which_nobody_drove_is_left_out(bags, tmp_path, refusal):
    idle = {"operator/engaged": made.stream("operator/engaged", [0], [[0]])}
    made.record(bags, made.motion(1) | idle)
    assert "in no bag was the arm driven" in refusal()
    made.record(bags, made.motion(1))
    report = made.export(bags, tmp_path / "out", "rlds")
    assert (report["episodes"], report["notes"][0]["bags"]) == (1, ["ep_0001"])


def test_the_cure_for_bags_that_differ_settles_every_difference(bags, demos, refusal):
    made.record(bags, made.motion(1) | made.camera("wrist", 1, "uint16") | made.camera("top", 1))
    bare = without(made.motion(1), "robot/wrench", "operator/gripper", "robot/gripper")
    other = {"robot/joint_states": made.joint_states(T, ("a", "b", "c"))}
    made.record(bags, bare | other | made.camera("wrist", 1, "float32", (32, 24)))
    sentence = refusal()
    assert "ep_0001" in sentence and "ep_0002" in sentence
    first, second = demos(*sentence.partition("Give ")[2].partition(", or")[0].split())
    assert first.keys() == second.keys()
    assert first["wrist_image"].shape == second["wrist_image"].shape == (16, 24, 32, 3)
    assert first["actions"].shape == (16, 7)
    assert not {"top_image", "top_pose", "wrist_depth", "robot0_eef_wrench"} & first.keys()


def test_joints_in_another_order_and_missing_extras_need_no_flag(bags, demos):
    made.record(bags, made.motion(1))
    shuffled = {"robot/joint_states": made.joint_states(T, order=(2, 0, 1))}
    made.record(bags, without(made.motion(1), "operator/engaged") | shuffled)
    for demo in demos():
        np.testing.assert_allclose(demo["robot0_joint_pos"], made.joints_at(T), atol=1e-6)
        assert "engaged" not in demo


def test_scaling_keeps_true_depths_and_a_true_calibration(bags, demos):
    lens = [info_message("wrist/depth", made.stamp_of(0), 64, 48, np.diag([90, 90, 1]))]
    made.record(bags, made.motion(0.2) | made.camera("wrist", 0.2, "uint16") | {"lens": lens})
    (demo,) = demos("--size", "32x16")
    assert np.diag(json.loads(demo["cameras"])["wrist_depth"]["k"]) == pytest.approx([45, 30, 1])
    np.testing.assert_array_equal(demo["wrist_depth"][0, ..., 0], made.depth_of(0)[1::3, 1::2])
    assert np.abs(demo["wrist_image"][0].astype(int) - made.color_of(0, (32, 16))).mean() < 4
    np.testing.assert_allclose(
        json.loads(demo["cameras"])["wrist"]["k"], [[30, 0, 15.5], [0, 20, 7.5], [0, 0, 1]]
    )


def test_video_takes_odd_sides(bags, tmp_path):
    made.record(bags, made.motion(0.2) | made.camera("wrist", 0.2, size=(33, 21)))
    made.export(bags, tmp_path / "out", "lerobot")
    with av.open(next((tmp_path / "out").rglob("*.mp4"))) as video:
        assert [(frame.width, frame.height) for frame in video.decode(video=0)] == [(33, 21)] * 4


def test_a_camera_that_stalls_is_told_of_and_shows_no_later_frame(bags, demos):
    topics = made.camera("wrist", depth="uint16")
    frames = topics["wrist/depth"]
    topics["wrist/depth"] = (frames[:16] + frames[46:])[::-1]  # and they arrive out of order
    made.record(bags, made.motion() | topics)
    (demo,) = demos()
    assert "wrist_depth is silent for up to 1.0 s" in demo["notes"]
    for step, number in ((7, 14), (8, 15), (22, 15), (23, 46)):
        np.testing.assert_array_equal(demo["wrist_depth"][step, ..., 0], made.depth_of(number))


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("trouble", ["damaged", "change their size"])
def test_a_bad_frame_in_the_last_bag_leaves_nothing(bags, refusal, kind, trouble):
    topics = made.motion(0.4) | made.camera("wrist", 0.4)
    made.record(bags, topics)
    raw = topics["wrist/color"][6]
    topics["wrist/color"][6] = (
        raw._replace(data=raw.data.replace(b"\xff\xd8", b"no"))
        if trouble == "damaged"
        else image_message("wrist", raw.received, made.color_of(6, (32, 24)))
    )
    made.record(bags, topics)
    sentence = refusal(kind=kind)
    assert "ep_0002, /camera/wrist/color/compressed" in sentence and trouble in sentence


def test_a_camera_on_another_clock_is_refused(bags, demos, refusal):
    early = [image_message("wrist", 10**9 + n, made.color_of(n)) for n in range(3)]
    made.record(bags, made.motion(0.2) | {"wrist": early})
    assert "--without wrist_image" in refusal()
    assert "wrist_image" not in demos("--without", "Wrist")[0]


def test_foreign_topics_go_by_the_map(bags, tmp_path, demos, refusal):
    def image(topic, second, pixels, encoding):
        stamp, (height, width) = made.stamp_of(second), pixels.shape[:2]
        data = np.frombuffer(pixels.tobytes(), "u1")
        fields = (made.header(stamp, "eye"), height, width, encoding, 0, len(data) // height, data)
        return made.message(topic, "sensor_msgs/Image", stamp, *fields)

    colors = [made.color_of(n) for n in range(16)]
    topics = {
        "goal": made.stream("goal", T, made.pose_at(T)),
        "sent": made.stream("sent", T, made.pose_at(T, made.CORRECTION)),
        "ee": made.stream("ee", T, made.pose_at(T, made.LAG)),
        "joints": made.joint_states(T, topic="/joint_states"),
        "rgb": [image("/rs/rgb", t, colors[n][..., ::-1], "bgr8") for n, t in enumerate(T)],
        "z": [image("/rs/z", t, made.depth_of(n), "16UC1") for n, t in enumerate(T)],
    }
    made.record(bags, topics, sentence="", task="")
    poses = "operator/pose: /goal\nrobot/command: /sent\nrobot/pose: /ee\n"
    path = tmp_path / "map.yaml"
    for lines, complaint in (
        ("camera/top/color: /rgb2", "name one of /rs/rgb, /rs/z"),
        ("camera/top/color: /rs/z", "holds depth, not color"),
        ("robot/joint_states: /ee", "needs a sensor_msgs/msg/JointState"),
    ):
        path.write_text(poses + lines)
        assert complaint in refusal("--map", path)
    path.write_text(poses)
    notes = demos("--map", path)[0]["notes"]
    assert "left out the images on /rs/rgb, /rs/z" in notes and "--sentence" in notes

    cameras = "camera/top/color: /rs/rgb\ncamera/top/depth: /rs/z\n"
    path.write_text(f"{poses}{cameras}robot/joint_states: /joint_states")
    (demo,) = demos("--map", path, "--sentence", "Wave.")
    assert (demo["sentence"], demo["notes"]) == ("Wave.", "[]")
    np.testing.assert_allclose(demo["actions"], made.pose_at(T, made.CORRECTION), atol=1e-6)
    np.testing.assert_allclose(demo["robot0_joint_pos"], made.joints_at(T), atol=1e-6)
    np.testing.assert_array_equal(demo["top_image"], colors)
    for kind in ("lerobot", "rlds"):  # which must compress the raw images themselves
        report = made.export(bags, tmp_path / kind, kind, "--map", path)
        assert sum(len(feature["shape"]) == 3 for feature in report["features"].values()) == 2
    np.testing.assert_array_equal(demo["top_depth"][..., 0], [made.depth_of(n) for n in range(16)])


def test_peoples_recordings_without_a_command_take_the_next_pose(shared_data, demos):
    folder = shared_data / "peg-on-hole"
    flags = ("--map", folder / "topics.yaml", "--outcome", "any")
    found = demos(*flags, source=folder / "bags")
    assert len(found) == 12
    for demo in found:
        np.testing.assert_allclose(demo["actions"][:-1, :3], demo["robot0_eef_pos"][1:], atol=1e-6)
        assert "next step's pose" in demo["notes"]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--rate", "29.97"], "a whole number"),
        (["--rate", "0"], "a whole number"),
        (["--size", "640"], "WIDTHxHEIGHT"),
        (["--without", "wrnch"], "Did you mean wrench?"),
    ],
)
def test_bad_flags_are_refused(bags, refusal, flags, complaint):
    made.record(bags, made.motion(0.2))
    assert complaint in refusal(*flags)


def test_the_command_prints_units_and_never_replaces_a_dataset(bags, tmp_path, capsys):
    made.record(bags, made.motion(1) | made.camera("wrist", 1, "uint16"))
    recorded, out = cli.snapshot(bags), tmp_path / "out"
    run("export", bags, "--format", "LeRobot", "--out", out)
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "observation.images.wrist_depth 48 x 64 x 1 mm wrist_optical_frame" in lines
    assert f"1 episode(s), 16 steps at 15 Hz, are in {out}." in lines
    with pytest.raises(UserError, match="already exists"):
        made.export(bags, out, "rlds")
    assert cli.snapshot(bags) == recorded


@pytest.mark.parametrize("kind", FORMATS)
def test_a_full_disk_gets_one_line_and_leaves_nothing(bags, tmp_path, kind):
    """A limit on the size of files stands in for the disk."""
    for heading in (0, 1):
        made.record(bags, made.motion(1, heading) | made.camera("wrist", 1, "uint16"))
    done = cli.run(
        *("export", bags, "--format", kind, "--out", tmp_path / "out", "--size", "640x480"),
        *("--rate", 5),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr
    assert "space on its disk" in done.stderr
    assert list(tmp_path.iterdir()) == [bags]


def test_the_map_mends_degrees_and_clocks_and_reads_a_camera_from_tf(
    bags, tmp_path, demos, refusal
):
    def degrees(second, row):
        fields = (
            made.header(made.stamp_of(second)),
            ["a", "b", "c"],
            np.degrees(row),
            *[T[:0]] * 2,
        )
        return made.message("/joints", "sensor_msgs/JointState", made.stamp_of(second), *fields)

    place = make("geometry_msgs/Vector3", 1, 2, 3), make("geometry_msgs/Quaternion", 0, 1, 0, 0)
    link = made.header(0, "base"), "eye", make("geometry_msgs/Transform", *place)
    link = make("geometry_msgs/TransformStamped", *link)
    topics = without(made.motion(1), "robot/joint_states") | {
        "joints": list(map(degrees, T, made.joints_at(3 * T))),
        "tf": [made.message("/tf_static", "tf2_msgs/TFMessage", made.stamp_of(0), [link])],
        "depth": [
            image_message("top", 10**9 + n, made.depth_of(n))._replace(received=made.stamp_of(t))
            for n, t in enumerate(T)
        ],
    }
    made.record(bags, topics)
    path = tmp_path / "map.yaml"
    path.write_text("robot/joint_states: /joints")
    assert "`robot/joint_states: {topic: /joints, angle: deg}`" in refusal("--map", path)
    lines = "robot/joint_states: {topic: /joints, angle: deg}\ncamera/top/pose: {frame: eye}\n"
    path.write_text(lines)
    assert "`stamps: received`" in refusal("--map", path)
    path.write_text(f"{lines}stamps: received")
    (demo,) = demos("--map", path)
    np.testing.assert_allclose(demo["robot0_joint_pos"], made.joints_at(3 * T), atol=1e-6)
    np.testing.assert_array_equal(demo["top_depth"][..., 0], [made.depth_of(n) for n in range(16)])
    np.testing.assert_allclose(demo["top_pose"], [[1, 2, 3, 0, 1, 0, 0]] * 16)
