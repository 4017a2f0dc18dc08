import json
import os

import pytest
from ruamel.yaml import YAML

from surrogate.knn.model import load_surrogate

from support import cli, commands
from support.bags import line, write_bag


@pytest.fixture
def person(shared_data):
    return shared_data / "peg-on-hole"


def test_inspect_counts_every_message_of_rosbag2s_own_bags(shared_data):
    report = commands.report("inspect", shared_data / "rosbag2")
    expected = {
        str(path.parent): YAML().load(path)["rosbag2_bagfile_information"]["message_count"]
        for path in (shared_data / "rosbag2").glob("*/metadata.yaml")
    }
    assert {episode["path"]: episode["messages"] for episode in report["episodes"]} == expected
    assert report["messages"] == sum(expected.values())


def test_inspect_reads_a_persons_bags_through_a_map(person):
    report = commands.report("inspect", person / "bags", "--map", person / "topics.yaml")
    assert (report["messages"], len(report["episodes"])) == (27168, 12)
    for episode in report["episodes"]:
        assert episode["topics"]["/tool/pose"]["rate"] == pytest.approx(30, abs=3)
        assert episode["steps"] == pytest.approx(15 * episode["seconds"], abs=3)


@pytest.mark.parametrize("only_pose", [False, True])
def test_fit_beats_both_baselines_on_a_persons_motion(person, tmp_path, only_pose):
    topics = person / "topics.yaml"
    if only_pose:
        topics = tmp_path / "topics.yaml"
        topics.write_text("operator/pose: /tool/pose\n")
    error = commands.report("fit", person / "bags", "--map", topics, "--out", tmp_path / "out")[
        "error_mm"
    ]
    assert 0 < error["knn"] < min(error["hold_still"], error["constant_velocity"])
    assert load_surrogate(tmp_path / "out").manifest.error_mm == error


def test_fit_needs_no_map_for_bags_of_one_pose_topic_and_says_what_it_assumed(tmp_path):
    for speed in (0.009, 0.01, 0.011, 0.012):
        write_bag(tmp_path, {"tracker": line(4, speed=speed)})
    done = cli.run("fit", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "assumed: the only pose topic, /tracker" in done.stderr
    assert "4 episodes" in done.stdout


def test_inspect_prints_outcomes_and_any_name_in_any_locale(tmp_path):
    for outcome in ("success", "success", "failure"):
        write_bag(tmp_path, {"operator/pose": line(1)}, outcome=outcome, operator="Zoë")
    done = cli.run("inspect", tmp_path, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert done.returncode == 0, done.stderr
    assert "3 episode(s), 3 s, 93 messages: 2 success, 1 failure" in done.stdout


def cut_off(folder):
    paths = [write_bag(folder, {"operator/pose": line(5)}) for _ in range(4)]
    os.truncate(paths[1] / "ep_0002.mcap", 2000)


@pytest.mark.parametrize("command", ["fit", "train"])
@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda folder: None, "does not exist"),
        (lambda folder: folder.mkdir(), "holds no ROS 2 bag"),
        (cut_off, "ep_0002.mcap is cut off"),
        (lambda folder: write_bag(folder, {"a": line(5), "b": line(5)}), "no topic operator/pose"),
        (lambda folder: write_bag(folder, {"operator/pose": line(2)}), "too little data"),
    ],
    ids=["absent", "empty", "cut off", "missing topic", "too little"],
)
def test_bad_bags_get_one_line_and_nothing_is_changed(tmp_path, command, make, words):
    make(tmp_path / "bags")
    before = cli.snapshot(tmp_path)
    assert words in commands.refusal(command, tmp_path / "bags", "--out", tmp_path / "out")
    assert cli.snapshot(tmp_path) == before


def test_inspect_names_a_cut_off_bag_and_still_reports_the_others(tmp_path):
    cut_off(tmp_path)
    done = cli.run("inspect", tmp_path, "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, len(report["episodes"])) == (2, 3)
    assert done.stderr == f"error: {report['errors'][0]}\n"
    assert "ep_0002.mcap is cut off" in done.stderr


def test_fit_does_not_write_over_anything(tmp_path):
    write_bag(tmp_path, {"operator/pose": line(2)})
    before = cli.snapshot(tmp_path)
    assert "already exists" in cli.refusal("fit", tmp_path, "--out", tmp_path)
    assert cli.snapshot(tmp_path) == before
