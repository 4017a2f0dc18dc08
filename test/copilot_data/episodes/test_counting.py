"""What is one episode, and who was assisted in it."""

import shutil

import pytest

from copilot_core.errors import UserError
from copilot_data.bags.bag import Bag, find_bags
from copilot_data.bags.edits import Edit
from copilot_data.bags.reading.storage import SUFFIXES
from copilot_data.bags.selection import Filters, select

from support import commands
from support import exports as made
from support.bags import make
from support.cases import POSES, TIMES, arm, exported, refusal


def split(folder, name="run", began=0, pause=0, parts=3, suffix=".mcap"):
    """Write six seconds as numbered files, with no metadata."""
    folder.mkdir(exist_ok=True)
    for part in range(parts):
        times = TIMES[part * 120 // parts : (part + 1) * 120 // parts]
        scratch = folder / ("part.bag" if suffix == ".bag" else "part")
        path = arm(scratch, times, began=began + part * pause).save()
        Bag(path).files[0].rename(folder / f"{name}_{part}{suffix}")
        shutil.rmtree(path, ignore_errors=True)


def lengths(folder):
    return [len(demo["actions"]) for demo in exported(folder, POSES)]


@pytest.mark.parametrize(("parts", "suffix"), [(3, ".mcap"), (12, ".mcap"), (3, ".bag")])
def test_a_split_recording_without_its_metadata_is_one_episode(tmp_path, parts, suffix):
    split(tmp_path / "run", parts=parts, suffix=suffix)
    assert lengths(tmp_path) == [90]


def test_recordings_that_share_a_folder_and_numbered_episodes_stay_apart(tmp_path):
    split(tmp_path, "a")
    split(tmp_path, "b", began=100)
    split(tmp_path, "demo", began=200, pause=5)
    assert lengths(tmp_path) == [90, 90, 30, 30, 30]


def test_a_split_recording_that_lacks_a_part_is_refused(tmp_path):
    split(tmp_path / "run", parts=4)
    (tmp_path / "run" / "run_2.mcap").unlink()
    assert "the part between them is missing" in refusal(tmp_path, POSES)


def test_a_split_recording_whose_recorder_was_killed_is_recovered_as_one(tmp_path):
    split(run := tmp_path / "run")
    last = run / "run_2.mcap"
    last.write_bytes(last.read_bytes()[:-60])
    assert f"recover {run} --out" in refusal(run, POSES)
    commands.report("recover", run, "--out", tmp_path / "saved")
    assert lengths(tmp_path / "saved") == [90]


def test_a_bag_that_loses_its_metadata_keeps_its_later_labels(tmp_path):
    path = arm(tmp_path / "bag").save()
    Bag(path).edit(Edit(labels={"outcome": "failure"}))
    (path / "metadata.yaml").unlink()
    assert [Bag(found).labels["outcome"] for found in find_bags(tmp_path)] == ["failure"]


def test_parts_that_were_labelled_one_by_one_keep_what_they_agree_on(tmp_path):
    split(run := tmp_path / "run")
    for part in sorted(run.iterdir(), reverse=True):
        (alone := tmp_path / part.stem).mkdir()
        Bag(part.rename(alone / part.name)).edit(Edit(labels={"outcome": "success"}))
        for file in alone.glob("run_*"):
            file.rename(run / file.name)
    assert Bag(run).labels["outcome"] == "success"
    Bag(run / "run_1.mcap").edit(Edit(excluded=True))
    assert "labelled apart" in refusal(tmp_path, POSES)


def taken(folder, **filters):
    return [str(bag.path.relative_to(folder)) for bag in select(folder, Filters(**filters)).bags]


def test_a_copy_counts_once_in_any_storage(tmp_path):
    arm(tmp_path / "a").save()
    arm(tmp_path / "b", frames=("base", "")).save()  # as long, and begun at the same moment
    shutil.copytree(tmp_path / "a", tmp_path / "a (copy)")
    shutil.copy(tmp_path / "b" / "b.mcap", tmp_path / "bare.mcap")
    arm(tmp_path / "ros1.bag").save()
    assert taken(tmp_path) == ["a", "b"]
    assert len(taken(tmp_path, with_copies=True)) == 5
    assert "3 copied from another" in select(tmp_path, Filters()).sentence()


def test_a_stale_copy_brings_back_no_old_outcome(tmp_path):
    made.record(tmp_path, made.motion(0.4))
    path = made.record(tmp_path, made.motion(0.2))
    shutil.copytree(path, tmp_path / "a")
    Bag(path).edit(Edit(labels={"outcome": "failure"}))
    assert taken(tmp_path, outcomes=["success"]) == ["ep_0001"]


def test_a_long_bag_does_not_count_beside_its_pieces(tmp_path):
    long = made.record(tmp_path / "day", made.motion())
    commands.report("split", long, "--at", "0:0.8", "1:2", "--out", tmp_path / "pieces")
    assert [name[:6] for name in taken(tmp_path)] == ["pieces"] * 2
    assert taken(tmp_path / "day") == ["ep_0001"]


def test_copies_that_are_trimmed_to_different_parts_both_count(tmp_path):
    shutil.copytree(arm(tmp_path / "a").save(), tmp_path / "b")
    Bag(tmp_path / "a").edit(Edit(trim=(0, 3)))
    Bag(tmp_path / "b").edit(Edit(trim=(3, None)))
    assert taken(tmp_path) == ["a", "b"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_git_lfs_pointer_is_called_that(tmp_path, suffix):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"
    for part in range(2):
        (tmp_path / f"run_{part}{suffix}").write_text(pointer)
    assert "git lfs pull" in refusal(tmp_path)


def with_copilot(folder, corrected, enabled="true", **labels):
    """Two seconds as an earlier recorder stored them: the label has the gain at the very end."""
    t = made.ticks(2, 10)
    rows = [[0.002 * corrected(second), 0, 0, 0, 0, 0, 1] for second in t]

    def status(second):
        values = {"gain": "0.5", "enabled": enabled, "effective_gain": str(0.5 * corrected(second))}
        pairs = [make("diagnostic_msgs/KeyValue", *pair) for pair in values.items()]
        kind, stamp = "diagnostic_msgs/DiagnosticStatus", made.stamp_of(second)
        return made.message("/copilot/status", kind, stamp, 0, "", "", "", pairs)

    topics = {"residual": made.stream("copilot/residual", t, rows), "status": [*map(status, t)]}
    return made.record(folder, made.motion() | topics, copilot="peg", **labels)


def test_who_was_assisted_goes_by_what_was_applied(tmp_path):
    with_copilot(tmp_path, lambda t: False, enabled="false", gain="1.0")
    with_copilot(tmp_path, lambda t: t < 1, gain="0.0")
    with_copilot(tmp_path, lambda t: t < 1, gain="0.5", shadow="true")
    found = [(demo["assisted"], demo["gain"]) for demo in exported(tmp_path)]
    assert found == [(False, "0.0"), (True, "0.5"), (False, "0.5")]
    assert taken(tmp_path, assisted=True) == ["ep_0002"]


def test_a_trim_and_a_later_label_change_who_was_assisted(tmp_path):
    bag = Bag(with_copilot(tmp_path, lambda t: t < 1, gain="0.5", assisted="true"))
    assert bag.assisted
    bag.edit(Edit(trim=(1.5, None)))
    assert not bag.assisted
    bag.edit(Edit(labels={"assisted": "true"}))
    assert bag.assisted


def test_a_label_comes_out_unaltered_or_is_refused(tmp_path):
    path = made.record(tmp_path, made.motion(0.2), operator="Zoë 翔 🙂")
    assert exported(tmp_path)[0]["operator"] == "Zoë 翔 🙂"
    Bag(path).edit(Edit(labels={"operator": "a\0b"}))
    with pytest.raises(UserError, match="label --set operator="):
        exported(tmp_path)
