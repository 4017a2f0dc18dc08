"""Writing a finished episode through rosbag2_py, with any of its storage plug-ins.

The plug-ins buffer as they please, and rosbag2 takes custom data only as it opens a bag, before
the outcome is known. So an open episode is always in our own file, and is handed over when it ends.
"""

from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from ruamel.yaml import YAML

from copilot_core.errors import UserError, first_line, suggest
from copilot_data.bags.bag import METADATA, Bag
from copilot_data.bags.writing.bag_file import LATCHED, standard_channel
from copilot_data.bags.writing.episode_writer import EpisodeWriter
from copilot_data.bags.writing.frames import image_message, info_message
from copilot_data.bags.writing.salvage import Salvage

_QOS_VERSION = 8  # of rosbag2's metadata, in whose form we keep QoS


def require_plugin(plugin: str) -> Any:
    """Return rosbag2_py, or refuse if it is not installed or has no such storage plug-in."""
    try:
        rosbag2 = import_module("rosbag2_py")
    except ImportError as error:
        raise UserError(
            "--storage needs rosbag2_py, which comes only with a native ROS 2: source its "
            "setup.bash, or leave --storage out to record MCAP without it."
        ) from error
    if plugin not in (plugins := rosbag2.get_registered_writers()):
        raise UserError(f"rosbag2 has no storage plug-in {plugin}. {suggest(plugin, plugins)}")
    return rosbag2


def rewrite(source: Path, target: Path, plugin: str) -> None:
    """Make the bag `target` of an MCAP file of ours, and check that all of it reads back."""
    rosbag2, salvage = require_plugin(plugin), Salvage(source)
    labels = Bag(source.parent).recorded
    writer, as_cdr = rosbag2.SequentialWriter(), rosbag2.ConverterOptions("cdr", "cdr")
    writer.open(rosbag2.StorageOptions(str(target), plugin, custom_data=labels), as_cdr)
    topics: set[str] = set()
    missing = 0
    try:
        for topic, kind, received, data in salvage.messages():
            if topic not in topics:
                channel = salvage.channels[topic]
                qos = rosbag2.to_rclcpp_qos_vector(channel.qos, _QOS_VERSION) if channel.qos else []
                about = rosbag2.TopicMetadata(
                    len(topics), topic, kind, "cdr", qos, channel.type_hash
                )
                writer.create_topic(about)
                topics.add(topic)
            writer.write(topic, data, received)
            missing += 1
    finally:
        writer.close()
    reader = rosbag2.SequentialReader()
    reader.open(rosbag2.StorageOptions(str(target), plugin), as_cdr)
    while reader.has_next():
        reader.read_next()
        missing -= 1
    del reader  # which closes its files
    if missing or salvage.unread:
        raise UserError(f"the plug-in {plugin} did not give back every message")
    # rosbag2 writes text without quotes, and the operator 007 would be read as a number.
    yaml = YAML()
    metadata = yaml.load(target / METADATA)
    metadata["rosbag2_bagfile_information"]["custom_data"] = labels
    yaml.dump(metadata, target / METADATA)


def check_plugin(plugin: str) -> str:
    """Write a small episode through a plug-in and read it back. Return a sentence, or refuse."""
    stamp, labels = 1_700_000_000 * 10**9, {"outcome": "success", "operator": "007"}
    sent = [info_message("test", stamp, 8, 6, np.eye(3))]
    sent += [image_message("test", stamp + i, np.full((6, 8), i, np.uint16)) for i in range(1, 50)]
    require_plugin(plugin)
    with TemporaryDirectory() as folder:
        writer = EpisodeWriter(Path(folder))
        writer.describe(sent[0].topic, standard_channel(sent[0].type)._replace(qos=LATCHED))
        for message in sent:
            writer.write(message)
        ours, theirs = writer.finish(labels), Path(folder, "theirs")
        try:
            rewrite(ours / f"{ours.name}.mcap", theirs, plugin)
        except (RuntimeError, TypeError, AttributeError) as error:
            raise UserError(
                f"rosbag2_py failed with {plugin} ({first_line(error)}): leave --storage out."
            ) from error
        bag = Bag(theirs)
        if list(bag.messages()) != sent or not labels.items() <= bag.labels.items():
            raise UserError(f"{plugin} changed an episode's contents: leave --storage out.")
    return f"rosbag2_py wrote {len(sent)} messages with {plugin}, and they read back the same"
