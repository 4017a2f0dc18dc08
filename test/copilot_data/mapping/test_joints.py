"""Joints, arms and colours that must not vanish, and bags that hold nothing but joints."""

import io
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from copilot_data.export.picture import Picture

from support import exports as made
from support.cases import (
    GRIPS,
    POSES,
    TIMES,
    UR,
    arm,
    episodes,
    exported,
    joint_state,
    pose,
    refusal,
    thirds,
)
from support.foreign import Foreign

JOINTS = "robot/joint_states: /joint_states\n"
STEPS = np.arange(91) / 15


def angles(t):
    return np.add.outer(0.01 * np.asarray(t), [0.1, 0.2, 0.3, 0.4, 0.5, 0.6])


def test_positions_go_with_the_first_names(tmp_path):
    bag = arm(tmp_path / "bag")
    for t in TIMES:
        joint_state(bag, "/joint_states", t, [*UR, "f1", "f2"], angles(t))
    bag.save()
    (demo,) = exported(tmp_path, POSES + JOINTS)
    assert_allclose(demo["robot0_joint_pos"], angles(STEPS), atol=1e-6)
    assert "no position for f1, f2" in demo["notes"]


def test_a_nan_costs_only_its_own_joint(tmp_path):
    bag = arm(tmp_path / "bag")
    for t in TIMES:
        efforts = [np.nan if t == 1 else 1, *[1] * 5, np.nan]
        joint_state(bag, "/joint_states", t, [*UR, "f1"], [*angles(t), 0.04], efforts)
    bag.save()
    (demo,) = exported(tmp_path, POSES + JOINTS)
    assert_allclose(demo["robot0_joint_effort"], np.ones((91, 6)))
    assert demo["robot0_joint_pos"].shape == (91, 7)


def joints_only(folder, names=UR, position=angles, leader=False):
    bag = Foreign(folder / "bag")
    for t in TIMES:
        joint_state(bag, "/joint_states", t, names, position(t))
        if leader:
            joint_state(bag, "/leader", t, names[::-1], position(t + 0.5)[::-1])
    return bag.save()


@pytest.mark.parametrize("text", [JOINTS, ""])
def test_joints_alone_are_exported_in_joint_space(tmp_path, text):
    joints_only(tmp_path)
    (demo,) = exported(tmp_path, text)
    assert_allclose(demo["robot0_joint_pos"], angles(STEPS), atol=1e-6)
    assert_allclose(demo["actions"][:-1], angles(STEPS[1:]), atol=1e-6)
    assert "arm: ARM" in refusal(tmp_path, text, [episodes])


@pytest.mark.parametrize("kind", ["lerobot", "rlds"])
def test_every_format_names_the_joints_of_a_joint_space_action(tmp_path, kind):
    report = made.export(joints_only(tmp_path), tmp_path / "out", kind, "--outcome", "any")
    action = next(about for key, about in report["features"].items() if key.endswith("action"))
    assert (report["steps"], tuple(action["names"])) == (91, UR)


def test_a_leaders_joints_are_the_action_and_its_finger_the_gripper(tmp_path):
    joints_only(tmp_path, (*UR, "jaw"), lambda t: [*angles(t), thirds((0, 0.8, 0), t)], True)
    text = f"{JOINTS}operator/joint_states: /leader\n"
    text += "robot/gripper: {topic: /joint_states, joint: jaw, open: 0, closed: 0.8}"
    (demo,) = exported(tmp_path, text)
    assert_allclose(demo["actions"][:, :-1], angles(STEPS + 0.5), atol=1e-6)
    assert_allclose(demo["robot0_gripper_qpos"][GRIPS, 0], [1, 0, 1])


def test_a_ur5es_joints_in_any_order_give_its_published_zero_pose(tmp_path):
    names = sorted(f"{name}_joint" for name in UR)
    joints_only(tmp_path, names, lambda t: [np.pi / 12 * t * ("pan" in name) for name in names])
    text = "robot/joint_states: {topic: /joint_states, arm: ur5e, tool_length: 0.1}"
    tool = episodes(tmp_path, text)[0].tool.position
    x, y, z = -0.425 - 0.3922, -0.1333 - 0.0996 - 0.1, 0.1625 - 0.0997
    assert_allclose(tool[[0, -1]], [(x, y, z), (-y, x, z)], atol=1e-4)


def test_a_frankas_joints_name_their_own_model(tmp_path):
    ready = [0, -np.pi / 4, 0, -3 * np.pi / 4, 0, np.pi / 2, np.pi / 4, 0.04]
    names = [*(f"panda_joint{n}" for n in range(1, 8)), "panda_finger_joint1"]
    joints_only(tmp_path, names, lambda t: ready)
    (demo,) = exported(tmp_path)
    assert_allclose(demo["robot0_eef_pos"][0], [0.3069, 0, 0.5903], atol=1e-4)
    assert_allclose(demo["robot0_joint_pos"][0], ready, atol=1e-6)
    assert json.loads(demo["frames"])["state"] == "panda_link0"


def test_joints_that_do_not_fit_the_arm_are_refused(tmp_path):
    joints_only(tmp_path, "abcdefg", lambda t: [0, 0, 0, 2, 0, 1, 0])
    entry = "robot/joint_states: {topic: /joint_states, arm: fr3"
    assert "`joints: [...]`" in refusal(tmp_path, f"{entry}}}")
    assert "d goes 2.2 rad beyond" in refusal(tmp_path, f"{entry}, joints: [a,b,c,d,e,f,g]}}")


def test_small_joint_angles_in_degrees_are_refused(tmp_path):
    joints_only(tmp_path, position=lambda t: 20 * angles(t))
    assert "angle: deg" in refusal(tmp_path, JOINTS)
    (demo,) = exported(tmp_path, "robot/joint_states: {topic: /joint_states, angle: deg}")
    assert_allclose(demo["robot0_joint_pos"], np.radians(20 * angles(STEPS)), atol=1e-6)


def test_a_second_arm_is_neither_dropped_unasked_nor_mixed_in(tmp_path):
    bag = Foreign(tmp_path / "bag")
    for t in TIMES:
        for home, side in (("", 0), ("/right", 0.5)):
            for topic in ("robot/pose", "operator/pose"):
                bag.stamped("Pose", f"{home}/{topic}", t, pose(t) + side * np.eye(7)[1])
        bag.stamped("Wrench", "/right/robot/wrench", t, [1, 0, 0, 0, 0, 0])
    bag.save()
    assert "/robot/pose and /right/robot/pose" in refusal(tmp_path)
    (left,), (right,) = (exported(tmp_path, f"robot/pose: {n}/robot/pose") for n in ("", "/right"))
    assert_allclose(right["actions"][:, 1] - left["actions"][:, 1], 0.5, atol=1e-6)
    assert "robot0_eef_wrench" in right.keys() - left.keys()
    assert "/right/operator/pose, /right/robot/pose, /right/robot/wrench" in left["notes"]


@pytest.mark.parametrize("pattern", ["rggb", "gbrg"])
@pytest.mark.parametrize("form", ["raw", "raw16", "jpeg", "png", "png16"])
def test_a_bayer_picture_keeps_its_colour(tmp_path, pattern, form):
    orange, bag = {"r": 200, "g": 60, "b": 20}, Foreign(tmp_path / "bag")
    mosaic = np.tile(np.array([orange[c] for c in pattern], "u1").reshape(2, 2), (24, 32))
    mosaic = mosaic.astype("<u2") << 8 if form.endswith("16") else mosaic
    encoding, file = f"bayer_{pattern}{8 * mosaic.itemsize}", io.BytesIO()
    if form.startswith("raw"):
        fields = (48, 64, encoding, 0, mosaic.strides[0], mosaic.view("u1").ravel())
        message = bag.make("sensor_msgs/Image", bag.header(0), *fields)
    else:
        Image.fromarray(mosaic).save(file, form := form.removesuffix("16"), quality=95)
        fields = (f"{encoding}; {form} compressed ", np.frombuffer(file.getvalue(), "u1"))
        message = bag.make("sensor_msgs/CompressedImage", bag.header(0), *fields)
    picture = Picture(message, "here")
    for pixels in (picture.pixels, np.asarray(Image.open(io.BytesIO(picture.encoded())))):
        assert np.abs(pixels.astype(int) - (200, 60, 20)).max() <= 5  # what JPEG loses
