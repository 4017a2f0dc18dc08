"""rosbag2_py has no wheel. Where it is missing, a stand-in has Jazzy's signatures."""

import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest
from rosbags.rosbag2 import Reader, Writer
from rosbags.rosbag2.metadata import parse_qos

from copilot_core.errors import UserError
from copilot_data.bags.bag import Bag
from copilot_data.bags.reading.messages import RawMessage, typestore
from copilot_nodes.recorder.episodes import Recording
from copilot_nodes.recorder.rosbag2_storage import check_plugin

from support.bags import EPOCH, POSE, serialise

SENT = RawMessage("/pose", POSE, EPOCH, serialise(POSE, EPOCH, [0] * 6 + [1]))


class SequentialWriter:
    def open(self, storage, converter):
        self.bag, self.topics = Writer(Path(storage.uri), version=9), {}
        self.bag.open()

    def create_topic(self, topic):
        options = {"typestore": typestore(), "offered_qos_profiles": topic.qos}
        self.topics[topic.name] = self.bag.add_connection(topic.name, topic.type, **options)

    def write(self, topic, data, stamp):
        self.bag.write(self.topics[topic], stamp, data)

    def close(self):
        self.bag.close()


class SequentialReader:
    def open(self, storage, converter):
        with Reader(storage.uri) as reader:
            self.left = list(reader.messages())

    def has_next(self):
        return bool(self.left)

    def read_next(self):
        return self.left.pop(0)


def topic_metadata(id, name, type, serialization_format, offered_qos_profiles, type_hash):
    return SimpleNamespace(name=name, type=type, qos=offered_qos_profiles)


@pytest.fixture
def stand_in(monkeypatch):
    module = SimpleNamespace(
        get_registered_writers=lambda: {"sqlite3"},
        SequentialWriter=SequentialWriter,
        SequentialReader=SequentialReader,
        StorageOptions=lambda uri, storage_id, custom_data=None: SimpleNamespace(uri=uri),
        ConverterOptions=lambda input_format, output_format: None,
        TopicMetadata=topic_metadata,
        to_rclcpp_qos_vector=lambda text, version: parse_qos(text),
    )
    monkeypatch.setitem(sys.modules, "rosbag2_py", module)


def record(folder):
    recording = Recording(folder, storage="sqlite3")
    recording.start(EPOCH, {"operator": "007"})
    recording.add(SENT)
    assert recording.finish("success", {})[0]
    recording.tick(EPOCH)
    bag = Bag(folder / "ep_0001")
    assert list(bag.messages()) == [SENT]
    assert (bag.labels["operator"], bag.labels["outcome"]) == ("007", "success")
    assert not list(folder.glob(".recording/*"))
    return [path.suffix for path in bag.files], "".join(recording.warnings)


def test_an_episode_is_stored_by_the_plugin(tmp_path, stand_in):
    assert record(tmp_path)[0] == [".db3"]
    assert "read back the same" in check_plugin("sqlite3")


def test_a_plugin_that_loses_messages_leaves_our_bag(tmp_path, stand_in, monkeypatch):
    monkeypatch.setattr(SequentialWriter, "write", lambda *_: None)
    suffixes, warnings = record(tmp_path)
    assert suffixes == [".mcap"]
    assert "rosbag2_py failed" in warnings


def test_a_missing_plugin_or_library_is_refused(tmp_path, stand_in, monkeypatch):
    with pytest.raises(UserError, match="Did you mean sqlite3"):
        Recording(tmp_path, storage="sqlite")
    monkeypatch.setitem(sys.modules, "rosbag2_py", None)
    with pytest.raises(UserError, match="leave --storage out"):
        Recording(tmp_path, storage="sqlite3")


@pytest.mark.skipif(not find_spec("rosbag2_py"), reason="rosbag2_py comes only with a native ROS")
@pytest.mark.parametrize("plugin", ["mcap", "sqlite3"])
def test_the_real_rosbag2_py(plugin):
    assert "read back the same" in check_plugin(plugin)
