"""What the page is given to draw."""

import asyncio
import io
import json

import numpy as np
import pytest
from PIL import Image as Picture
from sensor_msgs.msg import CompressedImage, Image

from copilot_core.cameras import parse_cameras
from copilot_nodes.console.pictures import Pictures, encode
from copilot_nodes.console.scene import Scene
from copilot_nodes.console.topic_cache import ERROR
from sim_training.world.realtime import RealTimeCell

from support.console import Rig


def image(pixels, encoding):
    height, width = pixels.shape[:2]
    size = {"height": height, "width": width, "step": pixels[0].nbytes}
    message = Image(encoding=encoding, data=pixels.tobytes(), **size)
    message.header.stamp.sec = 1234
    return message


@pytest.mark.parametrize(
    ("task", "robot"), [("peg", "fr3"), ("gear", "gripper"), ("nut", "xarm7"), ("plug", "fr3")]
)
def test_a_real_robots_topics_give_the_same_scene_as_the_simulators_truth(task, robot):
    simulated, real = Rig(task=task, robot=robot), Rig(task=task, robot=robot, real=True)
    world = RealTimeCell(simulated.setup.task, simulated.setup.profile, 0, simulated.clock)
    truth = world.truth
    tool, fixed, held = (
        np.hstack(pose)[0].tolist() for pose in (truth.tool, truth.fixed, truth.held)
    )
    simulated.cache["sim/qpos"].hear(world.cell.physics.batch.qpos[0].tolist())
    simulated.send("sim/fixed_pose", fixed)
    for topic, pose in {"robot/": tool, "scene/fixed_": fixed, "scene/held_": held}.items():
        real.send(f"{topic}pose", pose)
    if joints := world.joints():
        real.cache["robot/joint_states"].hear([*joints.angles[0], 0.04, 0.04])

    one, other = (Scene(rig.setup, rig.cache) for rig in (simulated, real))
    np.testing.assert_allclose(one.frame()["bodies"], other.frame()["bodies"], atol=2e-5)
    for name, pose in {"tool": tool, "fixed": fixed, "held": held}.items():
        np.testing.assert_allclose(one.frame()[name], pose, atol=2e-5)
    drawn = {body["role"] for body in one.shapes()["bodies"] if body["geoms"]}
    assert drawn == {"fixed", "held", "hand"} | ({"arm"} if joints else set())


def test_what_is_stale_or_invalid_is_not_drawn():
    rig = Rig(robot="fr3", real=True)
    scene, pose = Scene(rig.setup, rig.cache), [0.5, 0, 0.1, 1, 0, 0, 0]
    rig.send("scene/fixed_pose", pose)
    rig.clock.now += 2
    rig.send("scene/held_pose", pose, frame="camera")
    rig.send("robot/wrench", [np.nan] * 6)
    rig.send("robot/pose", pose)
    frame = scene.frame()
    assert frame["tool"] == pose
    assert frame["fixed"] is frame["held"] is frame["force"] is frame["bodies"][0] is None


def test_colour_keeps_its_stamp_and_its_channels_and_jpeg_passes_untouched():
    jpeg, about = encode(image(np.full((720, 1280, 3), [0, 0, 255], np.uint8), "bgr8"))
    shown = np.asarray(Picture.open(io.BytesIO(jpeg)))
    assert (about, shown.shape) == ({"stamp": 1234}, (360, 640, 3))
    np.testing.assert_allclose(shown[0, 0], [255, 0, 0], atol=3)
    assert encode(CompressedImage(format="jpeg", data=jpeg))[0] == jpeg


def test_depth_is_bright_when_near_and_black_where_unknown_in_either_unit():
    metres = np.tile(np.repeat([0.31, 0.81, np.nan], 32), (32, 1))
    millimetres = np.nan_to_num(1000 * metres).astype(np.uint16)
    for message in (image(metres.astype(np.float32), "32FC1"), image(millimetres, "16UC1")):
        jpeg, about = encode(message)
        near, far, unknown = np.asarray(Picture.open(io.BytesIO(jpeg)).convert("L"))[0, 16::32]
        assert near > 200 > far > 20 > unknown
        assert about["range"] == pytest.approx([0.3, 0.82])


def test_depth_is_heard_only_while_shown_and_a_bad_image_is_explained():
    rig = Rig()
    pictures = Pictures(tuple(parse_cameras("top=/rgb+/d")), rig.cache, lambda: 1234.0)

    async def script():
        assert list(pictures.wanted()) == ["top"]
        rig.cache["/d"].hear(image(np.ones((8, 8), np.uint16), "16UC1"))
        count, packet = await pictures.newer("top depth", 0)
        assert json.loads(packet.partition(b"\n")[0])["name"] == "top depth"
        assert await pictures.newer("top depth", count) == (count, b"")
        assert list(pictures.wanted().values()) == ["/rgb", "/d"]
        rig.clock.now += 10
        rig.cache["/rgb"].hear(image(np.ones((8, 8), np.uint16), "64FC1"))
        assert await pictures.newer("top", 0) == (1, b"")

    asyncio.run(script())
    (row,) = pictures.rows()
    assert (row.name, row.level) == ("Top camera", ERROR)
    assert "64FC1" in row.text
