import errno
import json
import os
import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from copilot_core.cameras import parse_cameras
from copilot_core.errors import UserError
from copilot_core.topics import IMAGE
from copilot_data.bags.bag import Bag, find_bags
from copilot_data.bags.reading.messages import RawMessage, typestore
from copilot_data.bags.writing.salvage import Salvage
from copilot_nodes.recorder.episodes import NOT_HEARD, Recording
from copilot_nodes.recorder.recorded_topics import RecordedTopic, list_sources

from support.bags import EPOCH, POSE, make, serialise
from support.cli import snapshot
from support.graph import until


def absolute(topic):
    return "/" + topic.lstrip("/")


def at(seconds):
    return EPOCH + round(seconds * 1e9)


def message(seconds, topic="/operator/pose"):
    return RawMessage(topic, POSE, at(seconds), serialise(POSE, at(seconds), [0] * 6 + [1]))


def record(recording, outcome):
    assert recording.start(at(0))[0]
    recording.add(message(0))
    return recording.finish(outcome, {"task": "peg"})


def test_an_episode_holds_its_messages_and_the_last_few_from_just_before(tmp_path):
    recording = Recording(tmp_path)
    recording.add(message(0, "/robot/pose"))
    before = [message(5 + i / 100) for i in range(10)]
    for each in before:
        recording.add(each)
    recording.start(at(5.1))
    recording.add(message(5.2))
    assert not list(tmp_path.glob("ep_*"))
    recording.finish("success", {"task": "peg"})
    recording.add(message(5.3))
    bag = Bag(tmp_path / "ep_0001")
    assert list(bag.messages()) == [*before[-3:], message(5.2)]
    assert (bag.labels["task"], bag.labels["outcome"]) == ("peg", "success")


def test_commands_out_of_turn_are_refused_and_lose_nothing(tmp_path):
    recording = Recording(tmp_path)
    assert recording.finish("success", {}) == (
        False,
        "no episode is open: call recorder/start first",
    )
    recording.start(at(0))
    recording.add(message(0))
    assert not recording.start(at(1))[0]
    assert recording.finish("failure", {})[0]
    assert list(Bag(tmp_path / "ep_0001").messages()) == [message(0)]


def test_a_discarded_episode_is_kept_hidden_and_no_number_is_used_twice(tmp_path):
    recording = Recording(tmp_path)
    record(recording, "success")
    first = snapshot(tmp_path / "ep_0001")
    record(recording, "discarded")
    record(Recording(tmp_path), "failure")
    assert [path.name for path in find_bags(tmp_path)] == ["ep_0001", "ep_0003"]
    assert Bag(tmp_path / ".discarded" / "ep_0002").labels["outcome"] == "discarded"
    assert snapshot(tmp_path / "ep_0001") == first
    assert recording.saved == 1


def test_a_full_disk_is_reported_and_leaves_no_half_bag_in_view(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    recording = Recording(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        done, sentence = record(recording, "success")
    assert not done
    assert "No space left" in sentence
    assert not list(tmp_path.glob("ep_*"))
    assert record(recording, "success")[0]
    assert not recording.failure


def test_a_folder_that_cannot_be_made_is_refused_at_once(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="cannot record into"):
        Recording(tmp_path / "file" / "bags")


def test_no_episode_starts_while_a_needed_topic_is_silent(tmp_path):
    recording = Recording(tmp_path, needed=("/operator/pose",))
    started, why = recording.start(EPOCH)
    assert not started
    assert "/operator/pose" in why
    recording.add(RawMessage("/operator/pose", POSE, EPOCH, serialise(POSE, EPOCH, [0] * 6 + [1])))
    assert not recording.start(EPOCH + 2 * 10**9)[0]
    assert recording.start(EPOCH + 10**8)[0]
    assert recording.finish("success", {})[0]


def salvaged(folder):
    """Return what a kill would leave of the open episode."""
    (path,) = folder.glob(".recording/*/*.mcap")
    salvage = Salvage(path)
    return list(salvage.messages()), salvage.labels


def test_messages_and_changing_labels_reach_the_file_though_nothing_follows_them(tmp_path):
    recording = Recording(tmp_path)
    recording.start(at(0), {"operator": "ann"})
    recording.add(message(0))
    until(lambda: salvaged(tmp_path)[0] == [message(0)], "the message is in the file")
    assert salvaged(tmp_path)[1].items() >= {"operator": "ann", "outcome": "interrupted"}.items()
    recording.tick(at(0.1), {"operator": "bo"})
    until(lambda: salvaged(tmp_path)[1]["operator"] == "bo", "the new operator is in the file")
    assert [result.state for result in Recording(tmp_path).recovered] == ["in use"]
    assert recording.finish("success", {})[0]


def test_a_disk_that_fills_closes_the_episode_with_its_reserve(tmp_path, monkeypatch):
    def write(descriptor, data, real=os.write):
        if any(tmp_path.glob(".recording/*/reserve")):
            if len(data) < 10:
                raise OSError(errno.ENOSPC, "No space left on device")
            data = data[: len(data) // 2]
        return real(descriptor, data)

    recording = Recording(tmp_path)
    monkeypatch.setattr(os, "write", write)
    recording.start(at(0))
    recording.add(message(0))
    until(lambda: recording.tick(at(0)) or recording.failure, "the failure is reported")
    assert "No space left" in recording.failure
    assert "ep_0001 is kept as interrupted" in recording.failure
    assert recording.finish("success", {}) == (False, recording.failure)
    bag = Bag(tmp_path / "ep_0001")
    assert (list(bag.messages()), bag.labels["outcome"]) == ([message(0)], "interrupted")


def test_a_folder_that_is_deleted_under_an_episode_is_noticed_at_once(tmp_path):
    recording = Recording(tmp_path / "bags")
    recording.start(at(0))
    shutil.rmtree(tmp_path / "bags")
    until(lambda: recording.tick(at(0)) or recording.failure, "the failure is reported")
    assert "ep_0001 is gone" in recording.failure
    assert record(recording, "success")[0]


def test_the_operator_is_warned_by_how_fast_the_disk_would_fill(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=900e6))
    recording = Recording(tmp_path)
    recording.tick(at(0))
    assert not recording.warnings
    recording.add(RawMessage("/cloud", POSE, at(1), bytes(40_000_000)))
    recording.tick(at(2))
    assert recording.values()["free_minutes"] == "2"
    assert recording.warnings == [
        f"the disk has under 3 min of recording left: make room in {tmp_path}"
    ]


def test_a_discarded_episode_comes_back_unchanged_and_can_then_be_labelled(tmp_path):
    recording = Recording(tmp_path)
    assert not recording.undo()[0]
    record(recording, "discarded")
    before = Bag(tmp_path / ".discarded" / "ep_0001").sha256()
    assert recording.values()["undo"] == "ep_0001"
    assert not recording.finish("success", {})[0]
    assert recording.undo()[0]
    assert not Bag(tmp_path / "ep_0001").labels.get("outcome")
    assert recording.finish("success", {})[0]
    assert not recording.finish("failure", {})[0]
    assert recording.values().items() >= {"saved": "1", "successes": "1", "undo": ""}.items()
    assert recording.finish("discarded", {})[0]
    assert not list(tmp_path.glob("ep_*"))
    assert recording.undo()[0]
    bag = Bag(tmp_path / "ep_0001")
    assert (bag.labels["outcome"], bag.sha256()) == ("success", before)


def test_discarding_twice_takes_one_episode_and_undo_goes_back_through_them(tmp_path):
    recording = Recording(tmp_path)
    record(recording, "success")
    record(recording, "failure")
    assert recording.finish("discarded", {})[0]
    assert not recording.finish("discarded", {})[0]
    record(recording, "discarded")
    assert not recording.finish("discarded", {})[0]
    assert [path.name for path in find_bags(tmp_path)] == ["ep_0001"]
    assert [recording.undo()[0] for _ in range(3)] == [True, True, False]
    assert Bag(tmp_path / "ep_0002").labels["outcome"] == "failure"
    assert recording.saved == 3


def test_any_episode_of_the_session_is_relabelled_by_name_while_another_is_open(tmp_path):
    recording = Recording(tmp_path)
    for outcome in ("success", "discarded", "failure"):
        record(recording, outcome)
    assert recording.start(at(9))[0]
    closed, before = recording.closed, recording.values()["changes"]
    for name, outcome in (("ep_0004", "success"), ("../ep_0001", "success"), ("ep_0001", "fine")):
        assert not closed.relabel(name, outcome)[0]
    assert recording.values()["changes"] == before
    wanted = {"ep_0001": "failure", "ep_0002": "success", "ep_0003": "discarded"}
    assert all(closed.relabel(*pair)[0] for pair in wanted.items())
    assert {e["name"]: e["outcome"] for e in json.loads(closed.listed()[1])} == wanted
    assert [Bag(path).labels["outcome"] for path in find_bags(tmp_path)] == ["failure", "success"]
    assert recording.values().items() >= {"successes": "1", "episode": "ep_0004"}.items()
    assert recording.values()["changes"] != before
    recording.finish("discarded", {})


def test_the_labels_of_a_deleted_bag_keep_its_number(tmp_path):
    (tmp_path / "ep_0004.labels.json").write_text("{}")
    assert "ep_0005" in record(Recording(tmp_path), "success")[1]


def play(recording, start, end, *topics, every=1):
    """Send topics at 10 Hz, or `every` so many steps, and return the warnings at the end."""
    for step in range(round(10 * start), round(10 * end)):
        for topic in topics if step % every == 0 else ():
            recording.add(message(step / 10, topic))
        recording.tick(at(step / 10))
    return "; ".join(w for w in recording.warnings if "disk" not in w)


def test_a_stream_that_stops_is_named_at_once_and_in_the_episodes_labels(tmp_path):
    recording = Recording(tmp_path, sources=list_sources([], "/fast,/rare", absolute))
    recording.streams.published |= {"/fast", "/rare"}
    rig = ("/operator/pose", "/robot/pose")
    play(recording, 0, 0.3, *rig, "/rare", "/operator/joy")
    assert recording.start(at(0.3))[0]
    assert play(recording, 0.3, 3, *rig, "/robot/wrench", "/fast") == ""
    stopped = "nothing comes on /robot/wrench, /fast any more"
    assert stopped in play(recording, 3, 3.6, *rig)
    assert play(recording, 3.6, 3.7, *rig, "/robot/wrench", "/fast") == ""
    recording.lost("/robot/pose", 4, at(3.7))
    assert "being lost on /robot/pose" in play(recording, 3.7, 3.8, *rig)
    recording.finish("success", {})
    labels = Bag(tmp_path / "ep_0001").labels
    assert stopped in labels["warnings"]
    assert labels["dropped"] == recording.values()["dropped"] == "4"


def test_neither_a_slow_stream_nor_the_recorders_own_stall_is_a_drop(tmp_path):
    recording = Recording(tmp_path, needed=("/robot/pose",))
    assert play(recording, 0, 6, "/robot/pose", every=10) == ""
    assert play(recording, 20, 20.1) == ""
    assert "/robot/pose" in play(recording, 20.1, 21)


def test_a_camera_or_a_topic_that_never_comes_is_named(tmp_path):
    sources = list_sources(parse_cameras("top=/top/image"), "/typo", absolute)
    recording = Recording(tmp_path, sources=sources)
    said = play(recording, 0, 11, "/operator/pose", "/robot/pose")
    assert "nothing has come on /top/image, /top/camera_info, /typo:" in said
    assert recording.start(at(11))[1].startswith(f"{NOT_HEARD} /top/image")


def test_images_that_cannot_be_compressed_are_kept_as_they_come(tmp_path):
    name = "/camera/top/color/compressed"
    recording = Recording(tmp_path, sources=[RecordedTopic(name, "/top/image", "color")])
    header = make("std_msgs/Header", make("builtin_interfaces/Time", 1, 2), "")
    image = make("sensor_msgs/Image", header, 2, 2, "nv24", 0, 6, np.ones(12, np.uint8))
    frame = RawMessage(name, IMAGE, at(0), bytes(typestore().serialize_cdr(image, IMAGE)))
    recording.start(at(0))
    recording.add(frame)
    recording.finish("success", {})
    bag = Bag(tmp_path / "ep_0001")
    assert list(bag.messages()) == [frame._replace(topic="/camera/top/color/image_raw")]
    assert "/top/image is stored as it comes, since images in nv24" in bag.labels["warnings"]


def test_lasting_messages_open_every_episode_without_making_it_longer(tmp_path):
    recording = Recording(tmp_path)
    for seconds in (0, 1, 1, 2):
        recording.add(message(seconds, "/static"), lasting=2)
    for name, start in (("ep_0001", 100), ("ep_0002", 200)):
        recording.start(at(start))
        recording.finish("success", {})
        expected = [message(seconds, "/static")._replace(received=at(start)) for seconds in (1, 2)]
        assert list(Bag(tmp_path / name).messages()) == expected
