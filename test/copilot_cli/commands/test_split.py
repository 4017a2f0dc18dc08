from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rosbags.highlevel import AnyReader

from copilot_data.episodes.episode import load_episodes
from copilot_data.mapping.topic_map import load_map

from support.bags import line, write_bag
from support.cli import snapshot
from support.commands import call, refusal, report
from support.foreign import CUSTOM, UPRIGHT, Foreign, map_file

WORK = [(3, 6), (10, 13), (17, 20)]
MAP = "base_frame: base\nrobot/pose: /pose\nscene/fixed_pose: /hole\n"


def travelled(t):
    return 0.02 * sum(np.clip(t, first, last) - first for first, last in WORK)


def session(path, silent=False):
    """Three stretches of work, seen by a noisy tracker that static tf places."""
    bag, rng = Foreign(path), np.random.default_rng(0)
    bag.tf(0, {("base", "tracker"): [1, 0, 0, *UPRIGHT]}, "/tf_static")
    bag.stamped("Pose", "/hole", 0, [0.5, 0, 0, *UPRIGHT], "base")
    for t in np.arange(22 * 20) / 20:
        working = any(first <= t <= last for first, last in WORK)
        if working or not silent:
            row = [travelled(t) + rng.normal(0, 2e-4), 0, 0, *UPRIGHT]
            bag.stamped("Pose", "/pose", t, row, "tracker")
        bag.add("/pedal", t, bag.make("std_msgs/Bool", working and not 4 < t < 4.5))
        bag.add("/remark", t, bag.make("lab_msgs/Remark", bag.header(t), f"at {t:g}"))
    return bag.save()


@pytest.mark.parametrize(
    ("name", "flags", "more"),
    [
        ("long", [], ""),
        ("long.bag", [], "operator/engaged: /pedal"),
        ("long", ["--by", "gap"], ""),
        ("long", ["--at", "10:13", "3:6", "17:20"], ""),
    ],
    ids=["rests", "the deadman of a ROS 1 bag", "gaps", "times"],
)
def test_a_long_bag_becomes_episodes_that_stand_alone(tmp_path, name, flags, more):
    (tmp_path / "source").mkdir()
    path, out = session(tmp_path / "source" / name, "gap" in flags), tmp_path / "out"
    topics, before = map_file(tmp_path, MAP + more), snapshot(path.parent)
    done = report("split", path, "--map", topics, "--out", out, "--set", "task=peg", *flags)
    assert_allclose([(e["from"], e["to"]) for e in done["episodes"]], WORK, atol=0.5)
    assert snapshot(path.parent) == before
    episodes = load_episodes(out, load_map(topics))
    ends = [episode.tool.position[[0, -1], 0] for episode in episodes]
    assert_allclose(ends, [[1, 1.06], [1.06, 1.12], [1.12, 1.18]], atol=2e-3)
    assert {(e.fixed.position[0, 0], e.bag.labels["task"]) for e in episodes} == {(0.5, "peg")}
    with AnyReader([Path(done["episodes"][1]["path"])]) as reader:
        remarks = [
            reader.deserialize(m, CUSTOM) for c, _, m in reader.messages() if c.msgtype == CUSTOM
        ]
    assert "at 11.5" in [remark.text for remark in remarks]


def test_a_bag_stored_topic_by_topic_splits_and_passes_on_its_tags_but_not_its_outcome(tmp_path):
    streams = {"operator/pose": line(4), "robot/pose": line(4), "operator/gripper": ([0], [[1]])}
    path = write_bag(tmp_path / "bags", streams, outcome="success", operator="ada")
    call("label", path, "--add-tag", "monday")
    call("split", path, "--at", ":1", "2:", "--out", tmp_path / "out")
    shown = report("inspect", tmp_path / "out", "--tag", "monday", "--operator", "ada")["episodes"]
    assert [(e["messages"], e["outcome"]) for e in shown] == [(63, None), (123, None)]


def test_without_out_nothing_is_written(tmp_path):
    write_bag(tmp_path, {"operator/pose": line(3)})
    before = snapshot(tmp_path)
    status, out, said = call("split", tmp_path)
    assert (status, snapshot(tmp_path)) == (0, before)
    assert "1 episode(s) found" in out
    assert "finds no pause" in said


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--by", "deadman"], "has no deadman"),
        (["--still", "50"], "finds no episode"),
        (["--at", "0:2", "1:3"], "overlap"),
        (["--at", "0:1", "9:"], "ends after 3.0 s"),
        (["--at", "0:1", "1.01:1.02"], "has no message"),
    ],
)
def test_a_split_that_cannot_be_made_leaves_nothing(tmp_path, flags, words):
    path = write_bag(tmp_path / "bags", {"operator/pose": line(3)})
    before = snapshot(tmp_path)
    assert words in refusal("split", path, "--out", tmp_path / "out", *flags)
    assert snapshot(tmp_path) == before
