import pytest

from copilot_core.cameras import parse_cameras
from copilot_core.errors import UserError
from copilot_core.perception.parts_file import load_parts, update_parts
from copilot_core.task_file import load_task
from copilot_nodes.part_poses import check
from copilot_nodes.part_poses.check import check_parts, watchers

BOARD = "fixed: {markers: {ids: [0, 1, 2, 3]}}\n"


@pytest.mark.parametrize(
    ("text", "cameras", "words"),
    [
        ("fixed: {}", "", "exactly one of taught, markers, topic, frame"),
        ("fixed: {topic: /a, frame: b}", "", "exactly one of"),
        ("fixed: {topik: /a}", "", "Did you mean topic"),
        ("fixed: {topic: a b}", "", "no ROS topic"),
        ("fixed: {topic: /scene/fixed_pose}", "", "what part_poses publishes"),
        ("fixed: {taught: {position: [500, 70, 29]}}", "", "in metres"),
        ("fixed: {taught: {orientation: [0, 0, 0, 0]}}", "", "x, y, z, w"),
        ("fixed: {markers: {ids: [0, 1, 2, 2]}}", "scene", "four different ids"),
        ("fixed: {markers: {ids: [0, 1, 2, 3], size: 30}}", "scene", "size is 30"),
        (BOARD + "held: {markers: {ids: [3, 4, 5, 6]}}", "scene", "the same marker"),
        (BOARD, "", "--cameras"),
        (BOARD, "wrist,scene", "fixed.markers.camera"),
        (BOARD, "top=/top/image", "run `hand-eye`"),
        ("fixed: {markers: {ids: [0, 1, 2, 3], camera: scen}}", "scene", "Did you mean scene"),
        ("held: {frame: peg}", "", "no tf2_msgs"),
        ("task: nut", "", "for the task nut"),
        ("version: 2", "", "upgrade"),
    ],
)
def test_a_file_that_cannot_work_gets_one_line(tmp_path, monkeypatch, text, cameras, words):
    monkeypatch.setattr(check, "has_tf", lambda: False)
    (path := tmp_path / "parts.yaml").write_text(text)
    with pytest.raises(UserError, match=words) as refusal:
        check_parts(path, load_task("peg"), parse_cameras(cameras))
    assert "\n" not in str(refusal.value)


def test_only_a_copilot_needs_both_parts(tmp_path):
    (path := tmp_path / "parts.yaml").write_text(BOARD + "cameras: {top: {position: [1, 0, 1]}}")
    cameras = parse_cameras("wrist,top=/top/image")
    assert watchers(check_parts(path, load_task("peg"), cameras), cameras)["fixed"].name == "top"
    with pytest.raises(UserError, match="no source for the held part"):
        check_parts(path, load_task("peg"), cameras, assisted=True)


def test_an_update_keeps_the_rest_of_the_file_and_its_comments(tmp_path):
    (path := tmp_path / "parts.yaml").write_text("# bench 2\nheld: {topic: /peg}  # from the GPU\n")
    update_parts(path, {"cameras.top": {"position": [1.0, 0.0, 0.5]}})
    update_parts(path, {"cameras.wrist": {"mount": "wrist"}})
    parts = load_parts(path)
    assert parts.held.topic == "/peg" and parts.cameras["top"].position == (1, 0, 0.5)
    assert "# bench 2" in path.read_text() and "# from the GPU" in path.read_text()
