"""Reading other people's bags, and writing bags that other people's readers accept."""

import shutil

import numpy as np
import pytest
import zstandard
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from ruamel.yaml import YAML

from copilot_core.errors import UserError
from copilot_data.bags.bag import Bag, find_bags
from copilot_data.bags.reading.messages import typestore
from copilot_data.bags.streams import read_contents

from support.bags import EPOCH, POSE, line, serialise, write_bag
from support.cli import snapshot


def read(path):
    return read_contents(Bag(path))


def write_foreign(path, storage, mode=None):
    writer = Writer(path, version=9, storage_plugin=storage)
    if mode:
        writer.set_compression(mode, CompressionFormat.ZSTD)
    with writer:
        connection = writer.add_connection("/arm/pose", POSE, typestore=typestore())
        for second, row in zip(*line(20), strict=True):
            stamp = EPOCH + round(second * 1e9)
            writer.write(connection, stamp, serialise(POSE, stamp, row))
    return path


def test_every_bag_of_rosbag2_has_the_counts_that_its_metadata_lists(shared_data, tmp_path):
    folder = shutil.copytree(shared_data / "rosbag2", tmp_path / "copy")
    before, paths = snapshot(folder), find_bags(folder)
    assert paths == sorted(path.parent for path in folder.glob("*/metadata.yaml"))
    for path in paths:
        info = YAML().load(path / "metadata.yaml")["rosbag2_bagfile_information"]
        assert read(path).counts.total() == info["message_count"], path.name
    assert snapshot(folder) == before


@pytest.mark.parametrize("storage", [StoragePlugin.MCAP, StoragePlugin.SQLITE3])
@pytest.mark.parametrize("mode", [None, CompressionMode.FILE, CompressionMode.MESSAGE])
def test_a_bag_from_another_writer_gives_its_poses_as_a_folder_or_a_file(tmp_path, storage, mode):
    folder = write_foreign(tmp_path / "bag", storage, mode)
    for path in (folder, *Bag(folder).files):
        np.testing.assert_allclose(read(path).streams["/arm/pose"].values, line(20)[1])


@pytest.mark.parametrize("storage", [StoragePlugin.MCAP, StoragePlugin.SQLITE3])
@pytest.mark.parametrize("mode", [None, CompressionMode.FILE])
@pytest.mark.parametrize("share", [0.0, 0.5, 0.9])
def test_a_cut_off_file_is_refused_and_left_as_it_is(tmp_path, storage, mode, share):
    folder = write_foreign(tmp_path / "bag", storage, mode)
    (file,) = Bag(folder).files
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    before = snapshot(folder)
    for path in (folder, file):
        with pytest.raises(UserError, match="cut off"):
            read(path)
    assert snapshot(folder) == before


def test_a_bag_that_lacks_a_file_or_some_messages_is_refused(tmp_path):
    long, short = (write_bag(tmp_path, {"operator/pose": line(seconds)}) for seconds in (2, 1))
    (short / "ep_0002.mcap").replace(long / "ep_0001.mcap")
    with pytest.raises(UserError, match="31 of the 61 messages"):
        read(long)
    with pytest.raises(UserError, match=r"cannot read .*ep_0002\.mcap"):
        read(short)


def test_a_flipped_bit_is_noticed(tmp_path):
    file = write_bag(tmp_path, {"operator/pose": line(20)}) / "ep_0001.mcap"
    data = bytearray(file.read_bytes())
    data[data.index(zstandard.FRAME_HEADER, len(data) // 3) + 60] ^= 1
    file.write_bytes(data)
    with pytest.raises(UserError, match="damaged"):
        read(file)


def test_a_newer_format_of_our_labels_is_refused(tmp_path):
    path = write_bag(tmp_path, {"operator/pose": line(1)}, teleop_copilot_format="2")
    with pytest.raises(UserError, match="format version 2: upgrade"):
        read(path)


def test_our_bag_opens_in_rosbags_with_its_own_definitions(tmp_path):
    times, rows = line(2)
    wrench = (times, [[1, 2, 3, 4, 5, 6]] * len(times))
    path = write_bag(tmp_path, {"operator/pose": (times, rows), "robot/wrench": wrench})
    with AnyReader([path]) as reader:
        got = [(c.topic, reader.deserialize(raw, c.msgtype)) for c, _, raw in reader.messages()]
        assert reader.message_count == len(got) == 2 * len(times)
    xs = [message.pose.position.x for topic, message in got if topic == "/operator/pose"]
    assert xs == [row[0] for row in rows]
    assert {message.wrench.torque.z for topic, message in got if topic == "/robot/wrench"} == {6}


def test_the_storage_file_alone_is_indexed_and_carries_the_labels(tmp_path):
    path = write_bag(tmp_path, {"operator/pose": line(1)}, outcome="failure", operator="007")
    assert Bag(path).labels["operator"] == "007"
    assert read(path / "ep_0001.mcap").bag.labels == Bag(path).labels
    with (path / "ep_0001.mcap").open("rb") as file:
        assert make_reader(file).get_summary().statistics.message_count == 31


def test_bags_are_found_at_any_depth_and_once_despite_a_loop_of_links(tmp_path):
    paths = [write_bag(tmp_path / day, {"operator/pose": line(1)}) for day in ("a", "b/c")]
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    assert find_bags(tmp_path) == paths
    assert find_bags(paths[0] / "metadata.yaml") == paths[:1]
