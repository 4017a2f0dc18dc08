"""Other people's bags, written by rosbags: ROS 2 or ROS 1, with any types, frames and stamps."""

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from copilot_data.bags.bag import Bag
from copilot_data.bags.streams import read_contents
from copilot_data.mapping.topic_map import assign_roles, load_map

from support.bags import EPOCH

UPRIGHT = (0, 0, 0, 1)
CUSTOM = "lab_msgs/msg/Remark"


def _store(release):
    store = get_typestore(release)
    store.register(get_types_from_msg("std_msgs/Header header\nstring text", CUSTOM))
    if "tf2_msgs/msg/TFMessage" not in store.types:
        text = "geometry_msgs/TransformStamped[] transforms"
        store.register(get_types_from_msg(text, "tf2_msgs/msg/TFMessage"))
    return store


_STORES = {False: _store(Stores.ROS2_HUMBLE), True: _store(Stores.ROS1_NOETIC)}


class Foreign:
    """Collects messages. Times are seconds after EPOCH; a `stamp` is in ns."""

    def __init__(self, path):
        self.path, self._ros1, self._messages = path, path.suffix == ".bag", []
        self._store = _STORES[self._ros1]

    def make(self, name, *fields):
        return self._store.types[name.replace("/", "/msg/")](*fields)

    def header(self, second, frame="", stamp=None):
        stamp = EPOCH + round(second * 1e9) if stamp is None else int(stamp)
        time = self.make("builtin_interfaces/Time", *divmod(stamp, 10**9))
        return self.make("std_msgs/Header", *[7] * self._ros1, time, frame)

    def add(self, topic, second, message):
        self._messages.append((topic, EPOCH + round(second * 1e9), message))

    def _halves(self, row, first="Vector3", second="Vector3"):
        row = [float(value) for value in row]
        pairs = ((first, row[:3]), (second, row[3:]))
        return [self.make(f"geometry_msgs/{name}", *part) for name, part in pairs]

    def stamped(self, kind, topic, second, row, frame="", stamp=None):
        """Add a PoseStamped, TwistStamped or WrenchStamped."""
        halves = self._halves(row, *(("Point", "Quaternion") if kind == "Pose" else ()))
        body, header = (
            self.make(f"geometry_msgs/{kind}", *halves),
            self.header(second, frame, stamp),
        )
        self.add(topic, second, self.make(f"geometry_msgs/{kind}Stamped", header, body))

    def tf(self, second, links, topic="/tf"):
        """Add {(parent, child): row}."""
        transforms = [
            self.make(
                "geometry_msgs/TransformStamped",
                self.header(second, parent),
                child,
                self.make("geometry_msgs/Transform", *self._halves(row, second="Quaternion")),
            )
            for (parent, child), row in links.items()
        ]
        self.add(topic, second, self.make("tf2_msgs/TFMessage", transforms))

    def joints(self, topic, second, positions):
        values, none = np.array([*positions.values()], float), np.zeros(0)
        fields = (self.header(second), [*positions], values, none, none)
        self.add(topic, second, self.make("sensor_msgs/JointState", *fields))

    def save(self):
        store, connections = self._store, {}
        storage = {"version": 9, "storage_plugin": rosbag2.StoragePlugin.MCAP}
        writer = rosbag1.Writer(self.path) if self._ros1 else rosbag2.Writer(self.path, **storage)
        serialise = store.serialize_ros1 if self._ros1 else store.serialize_cdr
        with writer:
            for topic, received, message in self._messages:
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=store)
                writer.write(connections[topic], received, serialise(message, kind))
        return self.path


def map_file(folder, text):
    (folder / "map.yaml").write_text(text)
    return folder / "map.yaml"


def roles_of(path, text=""):
    """Return a bag's roles and assumptions under a map of that text."""
    topic_map = load_map(map_file(path.parent, text)) if text else {}
    return assign_roles(read_contents(Bag(path)), topic_map)
