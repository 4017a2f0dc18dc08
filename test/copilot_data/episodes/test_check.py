"""Clocks, frames and units that would make a dataset wrong: every reader sees the same."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from copilot_core.errors import UserError
from copilot_data.bags.writing.frames import image_message
from surrogate.knn.model import SurrogateManifest
from surrogate.knn.plausibility import require_some_success

from support import commands
from support import exports as made
from support.cases import (
    POSES,
    TIMES,
    arm,
    episodes,
    exported,
    joint_state,
    ns,
    pose,
    refusal,
    thirds,
)
from support.foreign import Foreign, map_file

YAW = Rotation.from_euler("z", -100, degrees=True).as_quat()
ARRAYS = ("actions", "robot0_eef_pos", "robot0_gripper_qpos", "robot0_eef_wrench", "object")


def cell(folder, off=None, late=None, part=YAW, absent=lambda topic, t: False):
    """Write a bag on our topics. `off` and `late` add seconds to a prefix's stamps and receipt."""
    folder.mkdir()
    bag = Foreign(folder / "bag")
    for t in TIMES:
        rows = {
            "/operator/pose": pose(t),
            "/robot/pose": pose(t),
            "/scene/fixed_pose": [0.5, 0, 0, *part],
            "/scene/held_pose": [*pose(t)[:3], *part],
            "/robot/wrench": [3 + t, -2, 1, 0.9, -0.8, 0.7],
            "/operator/gripper": [thirds((1, 0, 1), t)],
            "/robot/gripper": [thirds((1, 0.1, 1), t)],
        }
        for topic, row in rows.items():
            ahead, delay = (sum(s for k, s in (d or {}).items() if k in topic) for d in (off, late))
            if absent(topic, t):
                continue
            if len(row) == 1:
                joint_state(bag, topic, t + delay, ["gripper"], row, stamp=ns(t + ahead))
            else:
                kind = "Pose" if len(row) == 7 else "Wrench"
                bag.stamped(kind, topic, t + delay, row, "base", ns(t + ahead))
    bag.save()
    return folder


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return exported(cell(tmp_path_factory.mktemp("clean") / "bags"))[0]


def assert_same(demo, clean):
    for key in ARRAYS:
        assert_allclose(demo[key], clean[key], atol=1e-6, err_msg=key)


@pytest.mark.parametrize(
    "off", [{"robot/": 2}, {"gripper": 3600}, {"scene/": -37}, {"wrench": -0.4}, {"scene/": 0.4}]
)
def test_a_stream_on_another_clock_is_refused_and_receipt_cures_it(tmp_path, clean, off):
    bags = cell(tmp_path / "bags", off)
    said = refusal(bags)
    assert f"{abs(*off.values())} s" in said and "`stamps: received`" in said
    assert_same(exported(bags, "stamps: received")[0], clean)


def test_what_only_arrives_late_keeps_its_stamps(tmp_path, clean):
    assert_same(exported(cell(tmp_path / "a", late={"scene/": 0.6, "wrench": 0.1}))[0], clean)
    assert_same(exported(cell(tmp_path / "b", off={"/": 3600}))[0], clean)
    slow = cell(tmp_path / "c", late={"scene/": 1.5})
    assert "`stamps: trusted`" in refusal(slow)
    assert_same(exported(slow, "stamps: trusted")[0], clean)


@pytest.mark.parametrize("shift", [{"gripper": 3600}, {"held": -37}, {"robot/": 2}])
def test_a_stream_that_was_also_stored_at_the_wrong_time_is_refused(tmp_path, shift):
    said = refusal(cell(tmp_path / "bags", shift, shift))
    assert "share no moment" in said or "is silent from 0.0 s to 2.0 s" in said


@pytest.mark.parametrize("topic", ["/robot/pose", "/robot/wrench", "/robot/gripper"])
def test_a_sensor_that_dies_while_the_arm_moves_is_refused_and_a_trim_cures_it(tmp_path, topic):
    bags = cell(tmp_path / "bags", absent=lambda name, t: name == topic and t > 3)
    assert f"{topic} is silent from 3.0 s to 6.0 s" in refusal(bags)
    commands.report("label", bags, "--trim", ":3")
    assert len(exported(bags)[0]["actions"]) == 46


@pytest.mark.parametrize(("ahead", "words"), [(2, "2 s ahead"), (0, "is silent from 1.0 s")])
def test_a_camera_that_would_show_the_wrong_moment_is_refused(tmp_path, ahead, words):
    frames = [
        image_message("top", ns(t + ahead), made.color_of(0))._replace(received=ns(t))
        for t in made.ticks(4 if ahead else 1, 5)
    ]
    made.record(tmp_path, made.motion(4) | {"top": frames})
    said = refusal(tmp_path, readers=[exported])
    assert words in said and "--without top_image" in said


def test_a_command_may_pause_but_not_while_the_arm_goes_elsewhere(tmp_path):
    bags = cell(tmp_path / "bags", absent=lambda name, t: name == "/operator/pose" and 1 < t < 5)
    assert "/operator/pose is silent from 1.0 s to 5.0 s" in refusal(bags)
    paused = Foreign(tmp_path / "paused")
    for t in TIMES:
        paused.stamped("Pose", "/robot/pose", t, pose(min(t, 1) + max(t - 5, 0)))
        if not 1 < t < 5:
            paused.stamped("Pose", "/operator/pose", t, pose(min(t, 1) + max(t - 5, 0)))
    assert len(episodes(paused.save())[0]) == 91


def test_a_part_whose_stamp_stands_still_is_not_frozen_in_place(tmp_path):
    bag = arm(tmp_path / "bag")
    for t in TIMES:
        bag.stamped("Pose", "/scene/held_pose", t, [*pose(t)[:3], *YAW], "base", ns(0))
    bag.save()
    assert "stand still" in refusal(tmp_path, POSES)


def turned(t):
    return [*(pose(t)[:3] * [-1, -1, 1]), 0, 1, 0, 0]


def raised(t):
    return pose(t) + np.array([0.2, 0, 0.75, 0, 0, 0, 0])


@pytest.mark.parametrize(
    ("command", "frame", "words", "origin"),
    [
        (turned, "base_link", "frame base_link, and no tf leads there from base", "0,0,0, 0,0,1,0"),
        (raised, "world", "frame world, and no tf leads there from base", "-0.2, 0, -0.75"),
        (turned, "", "m apart", "0,0,0, 0,0,1,0"),
        (raised, "base", "stay 0.78 m apart", "-0.2, 0, -0.75"),
    ],
)
def test_a_command_in_another_frame_needs_its_origin(tmp_path, command, frame, words, origin):
    arm(tmp_path / "bag", command=command, frames=("base", frame)).save()
    said, key = refusal(tmp_path, POSES), frame if frame not in ("", "base") else "/target"
    assert words in said and f"origins: {{{key}: " in said and "wxyz" not in said
    (demo,) = exported(tmp_path, f"{POSES}origins: {{{key}: [{origin}]}}")
    assert_allclose(demo["actions"][:, :3], demo["robot0_eef_pos"], atol=1e-6)
    assert_allclose(demo["actions"][:, 3:], demo["robot0_eef_quat"], atol=1e-6)


def test_a_flange_is_brought_to_the_fingertips(tmp_path):
    arm(tmp_path / "bag", command=lambda t: pose(t) - np.eye(7)[2] * 0.1034).save()
    assert "`tool_length`" in refusal(tmp_path, POSES)
    (demo,) = exported(
        tmp_path, "robot/pose: {topic: /ee, tool_length: 0.1034}\noperator/pose: /target"
    )
    assert_allclose(demo["actions"][:, :3], demo["robot0_eef_pos"], atol=1e-6)


def test_one_robots_bags_are_brought_into_one_frame(tmp_path):
    arm(tmp_path / "a").save()
    arm(tmp_path / "b", frames=("base_link",) * 2).save()
    assert "`base_frame: base`" in refusal(tmp_path, POSES)
    a, b = exported(tmp_path, POSES + "base_frame: base\norigins: {base_link: [0,0,0, 0,0,1,0]}")
    assert_allclose(b["actions"][:, :3], a["actions"][:, :3] * [-1, -1, 1], atol=1e-6)


@pytest.mark.parametrize("part", [YAW, (0, 0, 0, 1)])
def test_parts_with_w_first_are_refused_until_the_map_says_so(tmp_path, part):
    bags = cell(tmp_path / "bags", part=np.roll(part, 1))
    assert "quaternion: wxyz" in refusal(bags)
    text = "".join(
        f"scene/{p}_pose: {{topic: /scene/{p}_pose, quaternion: wxyz}}\n" for p in ("fixed", "held")
    )
    assert_same(exported(bags, text)[0], exported(cell(tmp_path / "right", part=part))[0])


def test_a_fixture_on_its_side_passes_where_the_tool_comes_from_that_side(tmp_path):
    side, bag = Rotation.from_euler("x", 90, degrees=True), Foreign(tmp_path / "bag")
    for t in TIMES:
        facing = (side * Rotation.from_quat(pose(t)[3:])).as_quat()
        bag.stamped("Pose", "/robot/pose", t, [*pose(t)[:3], *facing])
        bag.stamped("Pose", "/scene/fixed_pose", t, [0.5, 0, 0, *side.as_quat()])
    bag.save()
    assert_allclose(episodes(tmp_path)[0].fixed.orientation[0], side.as_quat())


def step(t):
    return [*(pose(t) - pose(max(t - 0.05, 0)))[:3], 0, 0, 0, 1]


@pytest.mark.parametrize("robot", ["robot/pose: /ee\n", ""])
def test_increments_are_refused_as_poses_and_added_up_on_request(tmp_path, robot):
    arm(tmp_path / "bag", command=step).save()
    assert "increments: true" in refusal(tmp_path, f"{robot}operator/pose: /target")
    (demo,) = exported(tmp_path, f"{robot}operator/pose: {{topic: /target, increments: true}}")
    right = pose(6)[:3] - (0 if robot else pose(0)[:3])
    assert_allclose(demo["operator_command"][-1, :3], right, atol=1e-6)


def test_newton_millimetres_are_refused_until_the_map_gives_the_unit(tmp_path):
    bag = arm(tmp_path / "bag")
    for t in TIMES:
        bag.stamped("Wrench", "/ft", t, [0, 0, 5, 60, 0, 0], "base")
    bag.save()
    assert "length: mm" in refusal(tmp_path, POSES + "robot/wrench: /ft")
    for unit, torque in (("mm", 0.06), ("m", 60)):
        (demo,) = exported(tmp_path, f"{POSES}robot/wrench: {{topic: /ft, length: {unit}}}")
        assert_allclose(demo["robot0_eef_wrench"][0], [0, 0, 5, torque, 0, 0], atol=1e-6)


@pytest.mark.parametrize("command", ["fit", "train", "imitate", "teach", "identify", "export"])
def test_every_command_refuses_what_inspect_sees(tmp_path, command):
    bags = cell(tmp_path / "bags", {"gripper": 3600})
    (episode,) = commands.report("inspect", bags)["episodes"]
    flags = ["--format", "hdf5"] if command == "export" else []
    said = commands.refusal(command, bags, "--outcome", "any", "--out", tmp_path / "o.yaml", *flags)
    assert episode["problem"] in said


@pytest.mark.parametrize("command", ["imitate", "identify"])
def test_a_wrench_in_unknown_axes_is_not_learned_from(tmp_path, command):
    bag = arm(tmp_path / "bag", command=lambda t: pose(t + 0.1))
    for t in TIMES:
        bag.stamped("Wrench", "/robot/wrench", t, [0, 0, 5, 0, 0, 0], "sensor")
    flags = ("--map", map_file(tmp_path, POSES), "--outcome", "any", "--out", tmp_path / "out")
    assert "axes: tool" in commands.refusal(command, bag.save(), *flags)


def test_a_surrogate_that_never_succeeds_is_refused_unless_its_operators_rarely_did():
    def about(successes):
        return SurrogateManifest.model_construct(successes=successes, labelled=10, operators=())

    require_some_success(about(10), {"trials": 16, "success": 0.06}, "peg")
    require_some_success(about(1), {"trials": 16, "success": 0.0}, "peg")
    with pytest.raises(UserError, match="none of 16 trials of peg, although 10 of 10"):
        require_some_success(about(10), {"trials": 16, "success": 0.0}, "peg")
