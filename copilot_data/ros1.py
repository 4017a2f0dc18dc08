"""A ROS 1 bag, with its messages turned into those of ROS 2."""

import struct
from collections.abc import Iterator
from pathlib import Path

from rosbags.interfaces import Connection
from rosbags.rosbag1 import Reader, ReaderError
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from copilot_core.errors import UserError, first_line
from copilot_data.messages import TF, Definition, Found, RawMessage, typestore

_RENAMED = {"tf/msg/tfMessage": TF}
# These are ROS 2's, whatever the bag says: a header has lost its `seq`, and a time is a message.
_BUILT_IN = (
    "std_msgs/msg/Header",
    "builtin_interfaces/msg/Time",
    "builtin_interfaces/msg/Duration",
)
_UNFIT = (SerdeError, TypesysError, KeyError, ValueError, AssertionError, struct.error)


def read_ros1(path: Path, found: Found) -> Iterator[RawMessage]:
    """Yield every message as CDR, in order of receipt.

    A type whose fields changed between ROS 1 and ROS 2 stays as it was, with ` (ros1)` after its
    name, so that it is counted and never decoded.
    """
    types: dict[int, tuple[str, Typestore | None]] = {}
    try:
        with Reader(path) as reader:
            for connection, received, data in reader.messages():
                if connection.id not in types:
                    types[connection.id] = _converter(connection, data, found)
                kind, store = types[connection.id]
                converted = store.ros1_to_cdr(data, kind) if store else data
                yield RawMessage(connection.topic, kind, received, bytes(converted))
    except (ReaderError, SerdeError, AssertionError) as error:
        raise UserError(
            f"{path} is cut off, damaged, or no ROS 1 bag ({first_line(error).rstrip('.')}): "
            "run `rosbag reindex` on a copy, or copy it again from its source."
        ) from error


def _converter(connection: Connection, first: bytes, found: Found) -> tuple[str, Typestore | None]:
    kind, store = _RENAMED.get(connection.msgtype, connection.msgtype), typestore()
    try:
        if kind not in store.types:
            own = get_types_from_msg(connection.msgdef.data, kind)
            store = get_typestore(Stores.EMPTY)
            store.register(own | {name: typestore().fielddefs[name] for name in _BUILT_IN})
        store.ros1_to_cdr(first, kind)
        found.definitions[kind] = Definition(
            "ros2msg", store.generate_msgdef(kind, ros_version=2)[0]
        )
    except _UNFIT:
        return f"{kind} (ros1)", None
    return kind, store
