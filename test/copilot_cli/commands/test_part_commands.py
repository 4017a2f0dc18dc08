"""`teach`, `markers` and `hand-eye`."""

import json
import re

import numpy as np
import pytest

from copilot_cli.main import make_parser
from copilot_core.errors import UserError
from copilot_core.geometry import displacement, relative
from copilot_core.perception.markers import card_board
from copilot_core.perception.parts_file import load_parts
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from copilot_data.bags.reading.messages import RawMessage
from copilot_data.bags.writing.episode_writer import EpisodeWriter
from copilot_data.bags.writing.frames import info_message
from sim_training.world.hand_eye_poses import CARD, hand_eye_poses
from sim_training.world.marker_boards import MARKER_SIZE, stickers
from sim_training.world.views import Views

from support.bags import EPOCH, POSE, serialise, write_bag
from support.cli import report
from support.graph import patient_robot
from support.opengl import need_opengl


@pytest.fixture
def command(capsys):
    def run(*words):
        arguments = make_parser().parse_args([*map(str, words), "--json"])
        arguments.execute(arguments)
        return json.loads(capsys.readouterr().out)

    return run


def assembly(folder, seat_x=0.5):
    """Write a pick at (0.5, -0.1) and an insertion, with the peg gripped 41 mm up."""
    moments = np.arange(7)
    y, z = [-0.1, -0.1, -0.1, -0.1, 0.1, 0.1, 0.1], [0.1, 0.041, 0.041, 0.1, 0.1, 0.045, 0.045]
    x, t = [0.5] * 4 + [seat_x] * 3, np.arange(0, 6, 0.05)
    poses = np.c_[
        *(np.interp(t, moments, v) for v in (x, y, z)), np.tile([1, 0, 0, 0], (len(t), 1))
    ]
    gripper = ((t < 1.3) | (t > 5.5))[:, None]
    streams = {
        "operator/pose": (t, poses),
        "robot/pose": (t, poses),
        "operator/gripper": (t, gripper),
    }
    return write_bag(folder, streams, task="peg", outcome="success")


def test_teach_saves_both_parts_and_replaces_them_only_when_told(tmp_path, command):
    out = tmp_path / "parts.yaml"
    assert not command("teach", assembly(tmp_path / "bags"), "--out", out)["warnings"]
    parts = load_parts(out, "peg")
    assert parts.fixed.taught.position == pytest.approx([0.5, 0.1, 0.029])
    assert parts.held.taught.position == pytest.approx([0.5, -0.1, 0])

    moved = assembly(tmp_path / "bags", seat_x=0.53)
    with pytest.raises(UserError, match="--replace"):
        command("teach", moved, "--out", out)
    assert load_parts(out) == parts
    (warning,) = command("teach", moved, "--out", out, "--replace")["warnings"]
    assert "fixed part is 30.0 mm from where it was taught" in warning
    (warning,) = command("teach", tmp_path / "bags", "--out", tmp_path / "both.yaml")["warnings"]
    assert "seated positions lie up to 15.0 mm" in warning


@pytest.mark.slow
def test_teach_records_its_own_episode(tmp_path):
    task = load_task("peg")
    still = task.model_copy(
        update={"layout": task.layout.model_copy(update={"position_spread": 0})}
    )
    (tmp_path / "peg.yaml").write_text(still.model_dump_json())
    live = ["--live", "--robot", patient_robot(tmp_path), "--console", "off"]
    out = ["--task", tmp_path / "peg.yaml", "--out", tmp_path / "parts.yaml"]
    taught = report("teach", tmp_path / "bags", *live, *out)
    assert taught["fixed"]["position"] == pytest.approx([0.5, 0.07, 0.029], abs=0.008)
    assert taught["held"]["position"] == pytest.approx([0.5, -0.09, 0], abs=0.008)


def test_markers_gives_a_board_to_each_part_with_no_source(tmp_path, command):
    parts, out = tmp_path / "parts.yaml", tmp_path / "markers.pdf"
    parts.write_text("held: {topic: /peg}\n")
    assert command("markers", "--parts", parts, "--out", out)["added"] == ["fixed"]
    written = load_parts(parts)
    assert written.held.topic == "/peg" and written.fixed.offset.position == (0, 0, 0.029)
    boxes = re.findall(rb"/MediaBox \[ 0 0 ([\d.]+) ([\d.]+)", out.read_bytes())
    assert np.array(boxes, float) * 25.4 / 72 == pytest.approx(np.tile([210, 297], (2, 1)))
    with pytest.raises(UserError, match="another --out"):
        command("markers", "--parts", parts, "--out", out)


def test_a_board_that_is_wider_than_the_paper_writes_nothing(tmp_path, command):
    parts, text = tmp_path / "parts.yaml", "fixed: {markers: {ids: [0, 1, 2, 3], spread: 0.1}}\n"
    parts.write_text(text)
    with pytest.raises(UserError, match="230 mm wide"):
        command("markers", "--parts", parts, "--out", tmp_path / "markers.pdf")
    assert list(tmp_path.iterdir()) == [parts] and parts.read_text() == text


@pytest.fixture(scope="module")
def tours():
    need_opengl()
    task, robot, rng = load_task("peg"), load_robot("gripper"), np.random.default_rng(0)
    with Views(task, robot, MARKER_SIZE, {CARD: stickers(card_board())}) as views:
        return {
            name: (views.matrix(name), list(hand_eye_poses(views, task, robot, name, 12, rng)))
            for name in ("wrist", "scene")
        }


def calibration_bag(folder, name, matrix, tour):
    """The arm rests for half a second at each pose. A late picture also comes as it moves on."""
    writer = EpisodeWriter(folder)
    writer.write(info_message(name, EPOCH, *MARKER_SIZE, matrix))
    for number, (tool, shot) in enumerate(tour):
        start = EPOCH + number * 6 * 10**8
        for stamp in start + np.arange(6) * 10**8:
            data = serialise(POSE, int(stamp), np.hstack(tool)[0])
            writer.write(RawMessage("/robot/pose", POSE, int(stamp), data))
        writer.add_frame(name, start + 3 * 10**8, shot.color)
        if number + 1 < len(tour):
            writer.add_frame(name, start + 55 * 10**7, shot.color)
    return writer.finish({})


@pytest.mark.parametrize(("name", "mount"), [("wrist", "wrist"), ("scene", "fixed")])
def test_hand_eye_finds_the_mount_and_the_camera(tmp_path, command, tours, name, mount):
    bag, out = calibration_bag(tmp_path, name, *tours[name]), tmp_path / "parts.yaml"
    found = command("hand-eye", bag, "--camera", name, "--out", out)
    camera, (tool, shot) = load_parts(out).cameras[name], tours[name][1][0]
    true = relative(tool, shot.pose) if mount == "wrist" else shot.pose
    off = np.linalg.norm(displacement(true, camera.pose).reshape(2, 3), axis=1)
    assert camera.mount == mount and camera.frame == f"{name}_optical_frame"
    assert off[0] < 0.001 and off[1] < np.radians(0.2)
    assert 0 < found["residual_mm"] < 1 and 8 <= found["views"] <= 12


def test_hand_eye_refuses_views_that_cannot_be_right(tmp_path, command, tours):
    (matrix, tour), out = tours["wrist"], tmp_path / "parts.yaml"
    tools, shots = zip(*tour, strict=True)
    unturned = [tool._replace(orientation=tools[0].orientation) for tool in tools]
    cases = {
        "only 3 pose": (tour[:3], "wrist"),
        "hardly turns": (list(zip(unturned, shots, strict=True)), "wrist"),
        "views disagree by": (list(zip(tools[:8], shots[:-9:-1], strict=True)), "wrist"),
        "name one of /camera/wrist/color/compressed with --image": (tour[:1], "top"),
    }
    for words, (views, name) in cases.items():
        bag = calibration_bag(tmp_path, "wrist", matrix, views)
        with pytest.raises(UserError, match=words):
            command("hand-eye", bag, "--camera", name, "--out", out)
    assert not out.exists()
