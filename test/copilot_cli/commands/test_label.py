"""Later labels, and the filters that every command shares."""

import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from copilot_cli.main import COMMANDS, make_parser
from copilot_cli.options import chosen_bags, chosen_filters
from copilot_core.errors import UserError
from copilot_data.bags.bag import Bag
from copilot_data.bags.edits import Edit, sidecar
from copilot_data.bags.selection import Filters
from copilot_data.bags.streams import read_contents
from copilot_data.episodes.check import check
from copilot_data.episodes.episode import load_episodes

from support.bags import EPOCH, line, write_bag
from support.cli import snapshot
from support.commands import call, refusal, report
from support.foreign import Foreign

MOTION = {"operator/pose": line(4)}


def chosen(*words, task=None):
    arguments = make_parser().parse_args([str(word) for word in words])
    return [int(bag.path.name[3:]) for bag in chosen_bags(arguments, task)]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    for labels in (
        {"task": "peg", "operator": "Ada", "outcome": "success"},
        {"task": "peg", "operator": "bo", "outcome": "failure", "copilot": "peg", "gain": "1.0"},
        {"task": "nut", "operator": "Ada", "outcome": "success", "generated": "true"},
        {
            "task": "Lift it, then stop",
            "outcome": "interrupted",
            "copilot": "peg",
            "shadow": "true",
        },
        {},
        {"task": "peg", "outcome": "success"},
    ):
        write_bag(folder, {"operator/pose": line(1)}, **labels)
    call("label", folder, "--operator", "ada", "--add-tag", "Monday")
    call("label", folder / "ep_0001", "--add-tag", "clean")
    call("label", folder / "ep_0006", "--exclude")
    return folder


@pytest.mark.parametrize(
    ("flags", "numbers"),
    [
        ([], [1, 2, 3, 4, 5]),
        (["--with-excluded", "--task", "PEG"], [1, 2, 6]),
        (["--task", "peg,nut", "--operator", "ada"], [1, 3]),
        (["--task", "Lift it, then stop"], [4]),
        (["--outcome", "failure", "--outcome", "unlabelled"], [2, 5]),
        (["--assisted"], [2]),
        (["--unassisted", "--not-generated"], [1, 4, 5]),
        (["--generated"], [3]),
        (["--tag", "monday,clean"], [1]),
        (["--without-tag", "monday"], [2, 4, 5]),
    ],
)
def test_the_filters_choose_alike_in_every_command(mixed, flags, numbers):
    assert chosen("split", mixed, *flags) == numbers
    recorded = [number for number in numbers if number != 3 or "--generated" in flags]
    assert chosen("fit", mixed, *flags) == recorded  # It models a person, so it must be asked.
    shown = report("inspect", mixed, *flags)["episodes"]
    assert [int(Path(episode["path"]).name[3:]) for episode in shown] == numbers


def test_every_command_that_reads_bags_has_every_filter():
    parser, examples = (
        make_parser(),
        [shlex.split(module.EXAMPLE, comments=True) for module in COMMANDS],
    )
    readers = [words for words in examples if "bags" in parser.parse_args(words)]
    readers = [words for words in readers if words[0] != "recover"]  # Its bags cannot be read yet.
    flags = "--only-task a --only-operator b --outcome any --tag c --assisted --not-generated"
    found = {
        words[0]: chosen_filters(parser.parse_args(words + flags.split())) for words in readers
    }
    assert {"inspect", "label", "split", "fit", "train", "export", "augment"} <= set(found)
    expected = Filters(["a"], ["b"], ["any"], ["c"], assisted=True, generated=False)
    assert found == dict.fromkeys(found, expected)


def test_a_command_with_a_task_of_its_own_takes_that_tasks_bags_and_those_of_none(mixed):
    train = ("train", mixed, "--out", "unused", "--task", "nut")
    assert chosen(*train, task="nut") == [5]
    assert chosen(*train, "--generated", "--only-task", "nut", task="nut") == [3]


def test_filters_that_leave_nothing_say_what_there_is(mixed):
    assert "2 with the task peg" in refusal("fit", mixed, "--task", "pge")
    assert "--with-excluded" in refusal("fit", mixed / "ep_0006")
    assert "Did you mean success?" in refusal("fit", mixed, "--outcome", "succes")


@pytest.mark.parametrize(
    ("change", "back"),
    [
        (["--set", "Outcome=Failure"], ["--unset", "outcome"]),
        (["--add-tag", "slipped"], ["--remove-tag", "Slipped"]),
        (["--trim", "1:2"], ["--untrim"]),
        (["--exclude"], ["--include"]),
    ],
)
def test_each_change_touches_no_bag_and_can_be_taken_back_both_ways(tmp_path, change, back):
    path = write_bag(tmp_path, MOTION, outcome="success")
    files, before = snapshot(path), report("inspect", path)
    for way in (back, ["--undo"]):
        assert report("label", path, *change)["changed"] == 1
        assert report("label", path, *change)["changed"] == 0
        assert report("inspect", path, "--with-excluded") != before
        assert report("label", path, *way)["changed"] == 1
        assert report("inspect", path) == before
    assert snapshot(path) == files


def test_undo_takes_back_one_command_at_a_time(tmp_path):
    paths = [write_bag(tmp_path, MOTION) for _ in range(2)]
    call("label", tmp_path, "--add-tag", "all")
    call("label", paths[1], "--add-tag", "one")
    for left in ({"all"}, set()):
        call("label", tmp_path, "--undo")
        assert [Bag(path).later.tags for path in paths] == [left, left]
    assert "nothing to undo" in refusal("label", tmp_path, "--undo")


def test_a_trim_holds_for_episodes_and_keeps_what_still_stands(tmp_path):
    taught, grip = ([0], [[0.5, 0, 0, 0, 0, 0, 1]]), ([0, 0.5, 2], [[0], [1], [0]])
    path = write_bag(tmp_path, MOTION | {"scene/fixed_pose": taught, "operator/gripper": grip})
    call("label", path, "--trim", "1:3", "--set", "outcome=failure")
    for given in (path, path / "ep_0001.mcap"):
        (episode,) = load_episodes(given)
        assert_allclose(episode.command.position[[0, -1], 0], [0.01, 0.03])
        assert episode.gripper[[0, -1], 0].tolist() == [1, 0]
        assert (episode.fixed.position[0, 0], episode.succeeded) == (0.5, False)


def test_a_trim_counts_from_the_first_message_when_the_stamps_are_of_another_clock(tmp_path):
    bag = Foreign(tmp_path / "old.bag")
    for t, row in zip(*line(4), strict=True):
        bag.stamped("Pose", "/pose", t, row, stamp=round((50 + t) * 1e9))
    call("label", bag.save(), "--trim", "1.5:")
    contents = read_contents(Bag(bag.path))
    checked = check(contents, {})
    assert (checked.start, checked.end) == (51.5e9, 54e9)


def test_a_bare_file_is_filtered_by_its_own_labels_and_its_later_ones(tmp_path):
    bare = tmp_path / "bare" / "ep_0001.mcap"
    bare.parent.mkdir()
    shutil.copy(write_bag(tmp_path, MOTION, task="peg", operator="a") / bare.name, bare)
    call("label", bare.parent, "--task", "peg", "--set", "operator=007")
    (episode,) = report("inspect", bare.parent, "--operator", "007")["episodes"]
    assert episode["labels"] == {"task": "peg", "operator": "007"}


def test_a_cut_off_bag_can_be_excluded(tmp_path):
    paths = [write_bag(tmp_path, MOTION) for _ in range(2)]
    (paths[0] / "ep_0001.mcap").write_bytes(b"\x89MCAP")
    assert call("inspect", tmp_path)[0] == 2
    call("label", paths[0], "--exclude")
    assert len(report("inspect", tmp_path)["episodes"]) == 1


def test_writers_at_once_lose_no_edit_and_readers_see_whole_files(tmp_path):
    path = write_bag(tmp_path, MOTION)
    with ThreadPoolExecutor(6) as pool:
        recorded = pool.submit(write_bag, tmp_path, MOTION)
        list(pool.map(lambda n: Bag(path).edit(Edit(add_tags=(str(n),))), range(30)))
    assert Bag(path).later.tags == {str(n) for n in range(30)}
    assert recorded.result().name == "ep_0002"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--set", "outcome=sucess"], "Did you mean success?"),
        (["--set", "outcom=success"], "Did you mean outcome?"),
        (["--set", "success"], "KEY=VALUE"),
        (["--set", "tags=a"], "--add-tag"),
        (["--trim", "3:1"], "the earlier first"),
        (["--trim", "1,5:3"], "such as 1.5:12"),
        (["--trim", "2:", "--add-tag", "a"], "would leave nothing"),
        (["--remove-tag", "absent"], "has the tag absent"),
        (["--undo", "--exclude"], "alone"),
    ],
)
def test_a_bad_change_is_refused_and_no_bag_gets_it(tmp_path, flags, words):
    for seconds in (4, 1):
        write_bag(tmp_path, {"operator/pose": line(seconds)})
    before = snapshot(tmp_path)
    assert words in refusal("label", tmp_path, *flags)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"version": 1', '"version": 2', "upgrade"),
        (str(EPOCH), "5", "an earlier bag"),
        ("{", "", "parsed"),
    ],
)
def test_labels_that_are_newer_stale_or_damaged_are_not_passed_over(tmp_path, old, new, words):
    path = write_bag(tmp_path, MOTION)
    call("label", path, "--exclude")
    sidecar(path).write_text(sidecar(path).read_text().replace(old, new))
    with pytest.raises(UserError, match=words):
        Bag(path)


def test_several_bags_are_labelled_as_one_command(tmp_path):
    bags = [write_bag(tmp_path, MOTION, operator=name) for name in ("ada", "bo", "ada", "ada")]
    assert report("label", *bags[:3], bags[0], "--operator", "ada", "--exclude")["changed"] == 2
    assert [Bag(bag).later.excluded for bag in bags] == [True, False, True, False]
    assert report("label", *tmp_path.glob("ep_*"), "--undo")["changed"] == 2
    before = snapshot(tmp_path)
    assert "does not exist" in refusal("label", bags[0], tmp_path / "typo", "--exclude")
    assert "not UTF-8" in refusal("label", bags[0], "--set", "operator=Zo\udceb")
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("stop", "raised"), [(KeyboardInterrupt, KeyboardInterrupt), (OSError(28, "full"), UserError)]
)
def test_a_command_that_is_cut_short_names_the_bags_that_changed(
    tmp_path, monkeypatch, stop, raised
):
    bags, edit = [write_bag(tmp_path, MOTION) for _ in range(3)], Bag.edit

    def edit_and_stop(bag, change):
        edit(bag, change)
        if bag.path == bags[1]:
            raise stop

    monkeypatch.setattr(Bag, "edit", edit_and_stop)
    with pytest.raises(raised) as caught:
        call("label", tmp_path, "--exclude")
    assert f"2 of 3 bag(s) were changed: {bags[0]}, {bags[1]}. " in str(caught.value)


def test_whoever_learns_from_a_troubled_bag_is_told(tmp_path, capsys):
    write_bag(tmp_path, MOTION, outcome="success", dropped="12", sim_outcome="timeout")
    assert chosen("fit", tmp_path) == [1]
    assert "lost 12 messages (`inspect` shows 1 more)" in capsys.readouterr().err
