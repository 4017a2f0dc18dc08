"""Grippers of any unit and direction, and commands that are sent only on change."""

import pytest
from numpy.testing import assert_allclose

from copilot_data.bags.bag import Bag
from copilot_data.episodes.motion import read_motion

from support.bags import line, write_bag
from support.cases import GRIPS, POSES, TIMES, arm, episodes, exported, refusal, thirds

HAND, GRIP = "robot/gripper: /hand\n", "operator/gripper: /grip\n"
WIDE, NARROW = 0.04, 0.004


def record(path, hand=None, commands=(), kind="Float32"):
    bag = arm(path)
    for t in TIMES if hand else ():
        bag.joints("/hand", t, {"finger": thirds(hand, t)})
    for t, value in commands:
        bag.add("/grip", t, bag.make(f"std_msgs/{kind}", value))
    return bag.save()


def grips(folder, text, key="robot0_gripper_qpos"):
    return [demo[key][GRIPS, -1] for demo in exported(folder, POSES + text)]


@pytest.mark.parametrize(
    ("readings", "ends", "right"),
    [
        ((0, 0.79, 0), "open: 0, closed: 0.79", (1, 0, 1)),
        ((0.79, 0, 0), "open: 0, closed: 0.79", (0, 1, 1)),
        ((0, 0.025, 0), "open: 0, closed: 0.025", (1, 0, 1)),
        ((230, 3, 3), "open: 3, closed: 230", (0, 1, 1)),
        ((1, -1, 0), "open: 1, closed: -1", (1, 0, 0.5)),
        ((NARROW,) * 3, "open: 0.04, closed: 0", (0.1,) * 3),
        ((0, 0, 0), "open: 0, closed: 0.8", (1, 1, 1)),
    ],
    ids=["knuckle", "starts shut", "sliding", "counts", "signed", "held", "never shut"],
)
def test_an_ambiguous_gripper_is_refused_until_the_map_gives_its_ends(
    tmp_path, readings, ends, right
):
    record(tmp_path / "bag", readings)
    assert "open: NUMBER, closed: NUMBER" in refusal(tmp_path, POSES + HAND)
    assert_allclose(grips(tmp_path, f"robot/gripper: {{topic: /hand, {ends}}}"), [right], atol=1e-6)
    assert exported(tmp_path, POSES + HAND, without=("gripper",))[0]["actions"].shape == (91, 7)


def test_one_hand_has_one_scale_in_all_its_bags(tmp_path):
    for name, hand in enumerate([(WIDE, NARROW, WIDE), (NARROW,) * 3, (0.02, NARROW, 0.02)]):
        record(tmp_path / f"ep{name}", hand)
    assert_allclose(grips(tmp_path, HAND), [(1, 0.1, 1), (0.1,) * 3, (0.5, 0.1, 0.5)], atol=1e-6)
    shut = [episode.gripper[GRIPS, 0].tolist() for episode in episodes(tmp_path, POSES + HAND)]
    assert shut == [[1, 0, 1], [0, 0, 0], [1, 0, 1]]


def test_our_own_fingers_on_a_peg_stay_nearly_shut(tmp_path):
    held = (line(2)[0], [[0.08]] * 61)
    path = write_bag(tmp_path, {"operator/pose": line(2), "robot/gripper": held})
    assert_allclose(read_motion(Bag(path), {}).opening, 0.08)
    assert not episodes(tmp_path)[0].gripper.any()


@pytest.mark.parametrize(
    ("hand", "commands", "right"),
    [
        ((WIDE, NARROW, WIDE), [(2, 0), (4, 1)], (1, 0, 1)),
        (None, [(2, 0), (4, 1)], (1, 0, 1)),
        (None, [(2, 0)], (1, 0, 0)),
        (None, [(2, 0), (4, 0.08)], (1, 0, 1)),
        ((NARROW, WIDE, NARROW), [(2, 1), (4, 0)], (0, 1, 0)),
        ((WIDE, NARROW, WIDE), [(1.5, 1), (2, 0), (4, 1)], (1, 0, 1)),
    ],
    ids=["with fingers", "alone", "one close", "in metres", "starts shut", "an idle open"],
)
def test_a_command_that_is_sent_on_change_is_not_filled_backwards(tmp_path, hand, commands, right):
    record(tmp_path / "bag", hand, commands)
    text = GRIP + HAND * bool(hand)
    assert_allclose(grips(tmp_path, text, "actions"), [right], atol=1e-6)
    assert_allclose(episodes(tmp_path, POSES + text)[0].gripper[GRIPS, 0], right, atol=1e-6)


def test_a_first_command_that_tells_nothing_of_the_time_before_needs_initial(tmp_path):
    record(tmp_path / "bag", commands=[(2, 1), (4, 0)])
    entry = "operator/gripper: {topic: /grip, open: 1, closed: 0"
    assert "initial: open" in refusal(tmp_path, f"{POSES}{entry}}}")
    assert_allclose(grips(tmp_path, f"{entry}, initial: closed}}", "actions"), [(0, 1, 0)])


def test_a_command_that_is_true_to_close_is_caught_by_the_fingers(tmp_path):
    record(tmp_path / "bag", (WIDE, NARROW, WIDE), [(2, True), (4, False)], "Bool")
    assert "/hand grows as /grip shrinks" in refusal(tmp_path, POSES + GRIP + HAND)
    text = HAND + "operator/gripper: {topic: /grip, open: 0, closed: 1}"
    assert_allclose(grips(tmp_path, text, "actions"), [(1, 0, 1)])


@pytest.mark.parametrize(
    ("ends", "words"),
    [
        ("open: 0", "give both"),
        ("open: 1, closed: 1", "give both"),
        ("open: 1, closed: 0", "beyond"),
    ],
)
def test_ends_that_cannot_be_right_are_refused(tmp_path, ends, words):
    record(tmp_path / "bag", (850, 80, 850))
    assert words in refusal(tmp_path, f"{POSES}robot/gripper: {{topic: /hand, {ends}}}")


@pytest.mark.parametrize(
    ("presses", "seconds"), [([(2, True), (4, False)], (2, 4)), ([(4, False)], (0, 4))]
)
def test_a_deadman_that_is_sent_on_change_is_not_filled_backwards(tmp_path, presses, seconds):
    bag = arm(tmp_path / "bag")
    for t, pressed in presses:
        bag.add("/operator/engaged", t, bag.make("std_msgs/Bool", pressed))
    bag.save()
    (demo,) = exported(tmp_path, POSES)
    assert_allclose((demo["actions"][[0, -1], 0] - 0.4) / 0.02, seconds, atol=1e-4)
