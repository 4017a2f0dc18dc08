import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest
from mcap.writer import Writer
from rosbags.highlevel import AnyReader

from copilot_cli.main import make_parser
from copilot_core.errors import UserError
from copilot_data.bags.bag import Bag, find_bags
from copilot_data.bags.reading.messages import RawMessage
from copilot_data.bags.writing.bag_file import LATCHED, Channel, standard_channel
from copilot_data.bags.writing.episode_writer import EpisodeWriter
from copilot_data.bags.writing.recovery import UNREAD, recover, unfinished
from copilot_data.bags.writing.salvage import Salvage

from support import cli
from support.bags import EPOCH, POSE, serialise

LABELS = {"operator": "007", "outcome": "interrupted"}
STAMPS = [EPOCH + i * 10**7 for i in range(12)]
SENT = [RawMessage("/pose", POSE, stamp, serialise(POSE, stamp, [0] * 6 + [1])) for stamp in STAMPS]


def killed(folder, outcome=None):
    """Leave an episode as a kill does. Return its file, and the file's size after each message."""
    writer, sizes = EpisodeWriter(folder), []
    writer.bag.label(LABELS)
    for message in SENT:
        writer.write(message)
        writer.bag.flush()
        sizes.append(writer.bag.size)
    if outcome:
        writer.close(LABELS | {"outcome": outcome})
    writer.claim.file.close()
    return writer.claim.path, sizes


def command(*words):
    arguments = make_parser().parse_args(["recover", *map(str, words)])
    return arguments.execute(arguments)


def test_a_cut_at_any_byte_keeps_all_that_was_flushed_and_no_false_label(tmp_path):
    path, sizes = killed(tmp_path, "success")
    whole = path.read_bytes()
    for size in [*range(200), *range(sizes[-3], sizes[-1] + 200)]:
        path.write_bytes(whole[:size])
        salvage = Salvage(path)
        found = list(salvage.messages())
        assert found == SENT[: len(found)]
        assert len(found) >= sum(flushed <= size for flushed in sizes)
        assert salvage.labels.get("operator", "007") == "007"
        assert salvage.labels.get("outcome", "interrupted") == "interrupted" or found == SENT


def test_a_cut_bag_is_recovered_with_its_labels_types_and_torn_end(tmp_path):
    writer = EpisodeWriter(tmp_path, reserve=4096)
    writer.bag.label(LABELS)
    writer.describe("/level", Channel("int32 level\n", qos=LATCHED))
    writer.write(RawMessage("/level", "lab_msgs/msg/Level", EPOCH, b"\0\1\0\0\7\0\0\0"))
    assert recover(writer.claim.scratch).state == "in use"
    with writer.claim.file as file:
        file.write(b"\6torn")
    bag = recover(writer.claim.scratch).path
    assert Bag(bag).labels.items() >= (LABELS | {"recovered": "true"}).items()
    assert {path.name for path in bag.iterdir()} == {"ep_0001.mcap", "metadata.yaml", UNREAD}
    assert (bag / UNREAD).read_bytes() == b"\6torn"
    with AnyReader([bag]) as reader:
        ((connection, _, data),) = reader.messages()
        assert reader.deserialize(data, connection.msgtype).level == 7
        assert connection.ext.offered_qos_profiles[0].durability.name == "TRANSIENT_LOCAL"
    assert not unfinished(tmp_path)


def test_a_damaged_chunk_costs_only_itself_and_its_bytes_are_kept(tmp_path):
    path, sizes = killed(tmp_path)
    data = bytearray(path.read_bytes())
    data[sizes[4] + 70] ^= 0xFF
    path.write_bytes(data)
    bag = recover(path.parent).path
    assert list(Bag(bag).messages()) == SENT[:5] + SENT[6:]
    assert data[sizes[4] : sizes[4] + 100] in (bag / UNREAD).read_bytes()


@pytest.mark.parametrize(("outcome", "place"), [("success", "."), ("discarded", ".discarded")])
def test_an_episode_that_was_closed_but_not_yet_moved_keeps_its_outcome(tmp_path, outcome, place):
    recover(killed(tmp_path, outcome)[0].parent)
    assert Bag(tmp_path / place / "ep_0001").labels["outcome"] == outcome


def test_a_recovery_that_dies_at_any_step_leaves_exactly_one_whole_episode(tmp_path, monkeypatch):
    class Killed(BaseException):
        pass

    def mortal(real, steps):
        def call(*values, **options):
            if next(steps) <= 0:  # and every later call, so that nothing is tidied up
                raise Killed
            return real(*values, **options)

        return call

    for life in count():
        folder, steps = tmp_path / str(life), count(life, -1)
        scratch, result = killed(folder)[0].parent, None
        with monkeypatch.context() as patch, suppress(Killed):
            for name in ("write", "fsync", "rename", "unlink", "rmdir", "mkdir"):
                patch.setattr(os, name, mortal(getattr(os, name), steps))
            result = recover(scratch)
        assert all(recover(path).state != "failed" for path in unfinished(folder))
        (bag,) = map(Bag, find_bags(folder))
        assert (list(bag.messages()), bag.labels["operator"]) == (SENT, "007")
        assert not unfinished(folder)
        if result:
            break
    assert life > 10


def test_recovery_replaces_no_bag_and_deletes_no_byte(tmp_path, capsys):
    killed(tmp_path)
    killed(tmp_path)[0].write_bytes(b"not a bag")
    killed(tmp_path)[0].unlink()
    shutil.copytree(recover(killed(tmp_path / "other")[0].parent).path, tmp_path / "ep_0001")
    copied = cli.snapshot(tmp_path / "ep_0001")
    assert command(tmp_path, "--json") == 0
    episodes = json.loads(capsys.readouterr().out)["episodes"]
    assert [episode["state"] for episode in episodes] == ["recovered", "empty", "empty"]
    assert list(Bag(Path(episodes[0]["path"])).messages()) == SENT
    assert cli.snapshot(tmp_path / "ep_0001") == copied
    assert (tmp_path / ".discarded/ep_0002/ep_0002.mcap").read_bytes() == b"not a bag"


def test_a_copy_made_by_hand_is_not_taken_for_an_empty_episode(tmp_path):
    copy = shutil.copytree(killed(tmp_path)[0].parent, tmp_path / ".recording" / "ep_0001 copy")
    before = cli.snapshot(copy)
    assert command(tmp_path) == 2
    assert cli.snapshot(copy) == before


def test_the_command_brings_a_discarded_episode_back(tmp_path):
    assert command(recover(killed(tmp_path, "discarded")[0].parent).path) == 0
    assert not Bag(tmp_path / "ep_0001").labels.get("outcome")


def test_another_programs_cut_bag_is_copied_and_left_alone(tmp_path):
    cut = tmp_path / "theirs.mcap"
    with cut.open("wb") as file:
        writer = Writer(file, use_chunking=False)
        writer.start("ros2")
        schema = writer.register_schema(POSE, "ros2msg", standard_channel(POSE).definition.encode())
        channel = writer.register_channel("/pose", "cdr", schema)
        for message in SENT:
            writer.add_message(channel, message.received, message.data, 0)
        file.truncate(file.tell() - 3)
    before = cut.read_bytes()
    with pytest.raises(UserError, match="--out"):
        command(cut)
    assert command(cut, "--out", tmp_path / "saved") == 0
    assert list(Bag(tmp_path / "saved").messages()) == SENT[:-1]
    assert cut.read_bytes() == before


def test_real_kills_and_a_really_full_disk_leave_every_episode_readable():
    """The benchmark, cut short. It alone judges the seconds lost, which depend on speed."""
    script = Path(__file__).parents[3] / "benchmarks" / "crashes.py"
    words = [sys.executable, script, "--kills", "8", "--node-kills", "0", "--json"]
    done = subprocess.run(words, capture_output=True, text=True, timeout=300)
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    assert report["problems"] == []
    assert (report["kills"], report["disks filled by another program"]) == (8, 1)
