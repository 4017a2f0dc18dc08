"""LeRobot datasets as input: our own exports, and other people's in both layouts."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from copilot_core.errors import UserError
from copilot_core.robot.arm import load_arm
from copilot_core.robot.kinematics import Chain
from teleop_copilot import read_episodes

from support import commands
from support import exports as made
from support.bags import demonstrate

T = made.ticks(2, 30)
POSES, GRIP = made.pose_at(T / 4), np.where(T < 1, 1.0, 0.0)[:, None]
ROTVECS = np.hstack([POSES[:, :3], Rotation.from_quat(POSES[:, 3:]).as_rotvec(), GRIP])
EE = ["ee.x", "ee.y", "ee.z", "ee.wx", "ee.wy", "ee.wz", "ee.gripper_pos"]


def dataset(folder, rows=ROTVECS, names=EE, version="v3.0", robot="mine"):
    """Write two episodes whose state and action are both `rows`."""
    steps, vector = len(rows), {"dtype": "float32", "shape": [rows.shape[1]], "names": names}
    features = {"observation.state": vector, "action": vector}
    features |= {key: {"dtype": "int64", "shape": [1]} for key in ("episode_index", "frame_index")}
    features["observation.images.top"] = {"dtype": "video", "shape": [48, 64, 3]}
    tables = [
        pa.table(
            dict.fromkeys(("observation.state", "action"), rows.astype("f").tolist())
            | {"episode_index": [index] * steps, "frame_index": range(steps)}
        )
        for index in range(2)
    ]
    listed = [{"episode_index": i, "tasks": ["Do it."], "length": steps} for i in range(2)]
    for inside in ("meta/episodes/chunk-000", "data/chunk-000"):
        (folder / inside).mkdir(parents=True)
    if version == "v2.1":
        path = "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet"
        for index, table in enumerate(tables):
            pq.write_table(table, folder / path.format(episode_chunk=0, episode_index=index))
        (folder / "meta/episodes.jsonl").write_text("\n".join(map(json.dumps, listed)))
    else:
        path = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
        pq.write_table(pa.concat_tables(tables), folder / "data/chunk-000/file-000.parquet")
        places = [row | {"data/chunk_index": 0, "data/file_index": 0} for row in listed]
        file = folder / "meta/episodes/chunk-000/file-000.parquet"
        pq.write_table(pa.Table.from_pylist(places), file)
    info = {"codebase_version": version, "fps": 30, "robot_type": robot, "data_path": path}
    info |= {"total_episodes": 2, "chunks_size": 1000, "features": features}
    (folder / "meta/info.json").write_text(json.dumps(info))
    return folder


def mapped(folder, **keys):
    (folder / "map.yaml").write_text(json.dumps(keys))
    return folder / "map.yaml"


def check(episodes, poses=POSES):
    assert len(episodes) == 2
    for episode in episodes:
        for pose in (episode.tool, episode.command):
            assert_allclose(pose.position, poses[::2, :3], atol=1e-6)
            assert made.same_rotations(pose.orientation, poses[::2, 3:])
        assert_allclose(episode.gripper, GRIP[::2])
        assert episode.bag.labels["sentence"] == "Do it."


def test_our_own_export_comes_back_with_the_same_numbers(tmp_path):
    made.export(made.session(tmp_path / "bags"), first := tmp_path / "first", "lerobot")
    assert "--without cameras" in commands.refusal(
        "export", first, "--format", "lerobot", "--out", tmp_path / "no"
    )
    made.export(first, second := tmp_path / "second", "lerobot", "--without", "cameras")
    for file in ("data/chunk-000/file-000.parquet", "data/chunk-000/file-001.parquet"):
        before, after = (pq.read_table(folder / file).to_pydict() for folder in (first, second))
        kept = [key for key in before if not any(w in key for w in ("wrist", "scene", "stamp_"))]
        assert len(kept) > 12 and before["stamp_step"] == after["stamp_step"]
        for key in kept:
            assert_allclose(after[key], before[key], atol=2e-7, err_msg=key)
    listed = "meta/episodes/chunk-000/file-000.parquet"
    keys = ["tasks", "operator", "assisted", "generated", "outcome", "gain"]
    assert pq.read_table(first / listed, columns=keys) == pq.read_table(
        second / listed, columns=keys
    )


def test_the_commands_take_a_dataset_as_they_take_its_bags(tmp_path):
    demonstrate(bags := tmp_path / "bags", 4)
    made.export(bags, exported := tmp_path / "set", "lerobot", "--outcome", "any")
    fits = [
        commands.report("fit", s, "--out", tmp_path / f"{s.name}.fit") for s in (bags, exported)
    ]
    assert fits[1]["error_mm"] == pytest.approx(fits[0]["error_mm"], rel=0.05)
    assert fits[1]["successes"] == fits[0]["successes"]
    report = commands.report("inspect", exported, "--report", tmp_path / "page", "--no-video")
    assert len(report["episodes"]) == 4 and not report["errors"]
    quick = ("--robot", "gripper", "--out")
    assert commands.report("train", exported, "--steps", 1, *quick, tmp_path / "copilot")["steps"]
    commands.report("augment", exported, "--episodes", 1, *quick, tmp_path / "more")
    assert len(read_episodes(tmp_path / "more")) == 1
    assert "only read" in commands.refusal("label", exported, "--set", "task=gear")


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
def test_named_poses_need_no_map(tmp_path, version):
    check(read_episodes(dataset(tmp_path, version=version)))


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
def test_joints_give_poses_where_the_arm_is_known(tmp_path, version):
    angles = np.array([0, -0.3, 0, -2, 0, 1.7, 0.8]) + 0.1 * T[:, None]
    names = {"motors": [*(f"joint{n}.pos" for n in range(1, 8)), "gripper.pos"]}
    flange = Chain(load_arm("fr3"), 0.0).forward(angles)
    poses = np.hstack([flange.position, Rotation.from_matrix(flange.axes).as_quat()])
    dataset(tmp_path, np.hstack([np.degrees(angles), 100 * GRIP]), names, version)
    with pytest.raises(UserError, match=r"arm: ARM|angle"):
        read_episodes(tmp_path)
    joints = ("robot/joint_states", "operator/joint_states")
    entries = {role: {"topic": role, "arm": "fr3", "angle": "deg"} for role in joints}
    for role in ("robot/gripper", "operator/gripper"):
        entries[role] = {"topic": role, "closed": 0, "open": 100}
    check(read_episodes(tmp_path, mapped(tmp_path, **entries)), poses)


def test_unnamed_columns_are_refused_until_a_map_names_them(tmp_path):
    rows = np.hstack([GRIP, POSES[:, :3], np.roll(POSES[:, 3:], 1, axis=1)])
    dataset(tmp_path, rows, None)
    with pytest.raises(UserError, match=r"a pose or joints.*features: \{robot/pose"):
        read_episodes(tmp_path)
    features = {}
    for who, key in (("robot", "observation.state"), ("operator", "action")):
        features[f"{who}/pose"] = {"key": key, "columns": [*range(1, 8)], "rotation": "wxyz"}
        features[f"{who}/gripper"] = {"key": key, "columns": [0]}
    check(read_episodes(tmp_path, mapped(tmp_path, features=features)))


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"key": "observation.stat", "rotation": "rpy"}, "Did you mean observation.state"),
        ({"key": "action", "columns": ["x"], "rotation": "rpy"}, "has no column x"),
        ({"key": "action", "rotation": "rpy"}, "7 columns of action: give 6"),
        ({"key": "action"}, "give its rotation"),
    ],
)
def test_a_slip_in_the_map_is_named(tmp_path, entry, words):
    with pytest.raises(UserError, match=words):
        read_episodes(dataset(tmp_path), mapped(tmp_path, features={"robot/pose": entry}))


def test_degrees_do_not_pass_for_radians(tmp_path):
    with pytest.raises(UserError, match="angle: deg"):
        read_episodes(dataset(tmp_path, ROTVECS * [1, 1, 1, 57.3, 57.3, 57.3, 1]))


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("data/chunk-000/file-000.parquet", "cut", "damaged"),
        ("data/chunk-000/file-000.parquet", "version https://git-lfs.github.com/spec/v1", "LFS"),
        ("meta/info.json", "{}", "damaged"),
    ],
)
def test_a_damaged_dataset_gets_one_line(tmp_path, file, content, words):
    (dataset(tmp_path / "set") / file).write_text(content)
    assert words in commands.refusal("fit", tmp_path / "set", "--out", tmp_path / "out")


def test_the_card_counts_the_episodes_and_keeps_text_as_text(tmp_path):
    made.record(tmp_path / "bags", made.motion(), sentence="<b>Push</b>\n# now", copilot="peg")
    report = made.export(tmp_path / "bags", tmp_path / "set", "lerobot", "--repo-id", "ada/peg")
    card = (tmp_path / "set/README.md").read_text()
    assert "# ada/peg" in card and "| a copilot corrected | 1 |" in card
    assert r"- \<b\>Push\</b\> \# now" in card
    assert "--dataset.repo_id=ada/peg" in report["train"]
    assert report["upload"][0][:3] == ["hf", "upload", "ada/peg"]
