"""From a bag's streams to an episode: resampling, and which topic plays which role."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation, Slerp

from copilot_core.command import POLICY_RATE
from copilot_core.errors import UserError
from copilot_data.bags.resample import resample
from copilot_data.bags.streams import Stream
from copilot_data.episodes.episode import load_episodes
from copilot_data.mapping.topic_map import load_map

from support.bags import line, write_bag


def ns(seconds):
    return np.round(np.asarray(seconds) * 1e9).astype(int)


def episode_of(folder, streams, topic_map=None):
    return load_episodes(write_bag(folder, streams), topic_map)[0]


def test_uneven_poses_are_interpolated_as_scipy_does():
    rng = np.random.default_rng(0)
    stamps = ns(np.cumsum(rng.uniform(0.01, 0.1, 40)))
    positions, rotations = rng.normal(size=(40, 3)), Rotation.from_quat(rng.normal(size=(40, 4)))
    times = rng.integers(stamps[0], stamps[-1], 200)
    got = resample(Stream("pose", stamps, np.hstack([positions, rotations.as_quat()]), 0), times)
    assert_allclose(got[:, :3].T, [np.interp(times, stamps, axis) for axis in positions.T])
    error = Rotation.from_quat(got[:, 3:]) * Slerp(stamps, rotations)(times).inv()
    assert error.magnitude().max() < 1e-9


def test_values_are_held_across_a_pause_and_beyond_the_ends_and_numbers_always():
    stamps, values = ns([1.0, 1.1, 1.2, 5.0, 5.1]), np.arange(5.0)[:, None]
    times = ns([0, 1.05, 3, 9])
    assert resample(Stream("wrench", stamps, values, 0), times)[:, 0].tolist() == [0, 0.5, 2, 4]
    assert resample(Stream("number", stamps, values, 0), times)[:, 0].tolist() == [0, 0, 2, 4]


@pytest.mark.parametrize("rate", [7, 30, 500])
def test_any_rate_gives_the_same_episode(tmp_path, rate):
    episode = episode_of(tmp_path, {"operator/pose": line(2, rate), "robot/pose": line(2, 75)})
    expected = 0.01 * np.arange(2 * POLICY_RATE + 1) / POLICY_RATE
    assert_allclose(episode.command.position[:, 0], expected, atol=1e-9)
    assert_allclose(episode.tool.position[:, 0], expected, atol=1e-9)
    assert episode.assumed == ()


def test_shuffled_repeated_and_invalid_messages_change_nothing(tmp_path):
    times, rows = line(2)
    rows[10], rows[20] = [np.nan] * 7, [0.0] * 7
    order = np.random.default_rng(0).permutation([*range(len(times)), 5, 6])
    episode = episode_of(tmp_path, {"operator/pose": (times[order], np.array(rows)[order])})
    assert_allclose(episode.command.position[:, 0], 0.01 * np.arange(31) / 15, atol=1e-9)


def test_an_episode_runs_from_the_first_press_to_the_last_release(tmp_path):
    engaged = ([0, 0.99, 2.01], [[0], [1], [0]])
    episode = episode_of(tmp_path, {"operator/pose": line(3), "operator/engaged": engaged})
    assert_allclose(episode.command.position[[0, -1], 0], [0.01, 0.02])


def test_a_gripper_in_metres_is_scaled_and_that_is_said(tmp_path):
    gripper = ([0, 1], [[0.08], [0.0]])
    episode = episode_of(tmp_path, {"operator/pose": line(2), "operator/gripper": gripper})
    assert episode.gripper[[0, -1], 0].tolist() == [1, 0]
    assert any("widest value" in note for note in episode.assumed)


def test_topics_are_found_in_a_namespace_or_by_the_map_or_as_the_only_pose(tmp_path):
    fast, slow = line(1, speed=0.03), line(1)
    episodes = [
        episode_of(tmp_path, {"left/operator/pose": fast, "left/robot/pose": slow}),
        episode_of(tmp_path, {"wanted": fast, "other": slow}, {"operator/pose": "/wanted"}),
        episode_of(tmp_path, {"tracker": fast}),
    ]
    assert [e.command.position[-1, 0] for e in episodes] == pytest.approx([0.03] * 3)
    assert "/tracker" in episodes[2].assumed[0]


@pytest.mark.parametrize(
    ("streams", "topic_map", "words"),
    [
        ({"a": line(1), "b": line(1)}, {}, "Its pose topics are /a and /b: name one in --map"),
        ({"a": line(1)}, {"operator/pose": "/b"}, "no topic /b (for operator/pose)"),
        ({"a": line(1)}, {"operator/pose": "a", "robot/wrench": "a"}, "needs a wrench"),
        ({"l/operator/pose": line(1), "r/operator/pose": line(1)}, {}, "name one in --map"),
        ({"operator/pose": line(1, speed=500)}, {}, "Convert them to metres"),
        ({"operator/pose": ([0, 1e5], line(1, 1)[1])}, {}, "jump by hours"),
        ({"operator/pose": ([0, 1, 900], line(2, 1)[1])}, {}, "jump forward by 899 s after 1.0 s"),
        ({"operator/pose": line(1), "robot/pose": ([50, 51], line(1, 1)[1])}, {}, "one clock"),
    ],
)
def test_a_bag_that_would_be_misread_is_refused(tmp_path, streams, topic_map, words):
    with pytest.raises(UserError) as caught:
        episode_of(tmp_path, streams, topic_map)
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("operator/poses: /a", "Did you mean operator/pose?"),
        ("/a: operator/pose", "Our topic goes on the left"),
        ("operator/pose:", "gives no topic"),
        ("operator/pose: /a\n/operator/pose: /b", "operator/pose twice"),
        ("version: 2", "upgrade"),
        ("robot/pose: {topic: /a, lenght: mm}", "Did you mean length?"),
        ("operator/pose: {topic: /a, speed: 0,5}", "decimal point"),
    ],
)
def test_a_bad_map_is_explained(tmp_path, text, words):
    (tmp_path / "topics.yaml").write_text(text)
    with pytest.raises(UserError) as caught:
        load_map(tmp_path / "topics.yaml")
    assert words in str(caught.value)


def test_a_map_reads_the_same_with_a_byte_order_mark_other_case_and_stray_slashes(tmp_path):
    text = "# Rig 2\r\n/Operator/Pose : ' /a '\r\nROBOT/POSE: {Topic: /b, Length: MM}\r\n"
    (tmp_path / "topics.yaml").write_bytes(text.encode("utf-8-sig"))
    streams = {"a": line(1), "b": line(1, speed=30)}
    episode = episode_of(tmp_path, streams, load_map(tmp_path / "topics.yaml"))
    assert_allclose([episode.command.position[-1, 0], episode.tool.position[-1, 0]], [0.01, 0.03])


def test_a_silence_of_some_seconds_is_held_and_said(tmp_path):
    episode = episode_of(tmp_path, {"operator/pose": ([0, 0.1, 5, 5.1], line(3, 1)[1])})
    assert_allclose(episode.command.position[2:75, 0], 0.01)
    assert "not a jump of the clock" in episode.assumed[-1]
