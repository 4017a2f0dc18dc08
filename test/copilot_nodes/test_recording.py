import errno
import os

import pytest

from copilot_core.errors import UserError
from copilot_data.bag import Bag, find_bags
from copilot_data.storage import RawMessage
from copilot_nodes.recording import Recording

from support.bags import EPOCH, POSE, serialise
from support.cli import snapshot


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
