"""A ROS 1 bag, with its messages turned into those of ROS 2."""

import struct
from collections.abc import Callable, Iterator
from pathlib import Path

from rosbags.interfaces import Connection
from rosbags.rosbag1 import Reader, ReaderError
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore

from copilot_core.errors import UserError, first_line
from copilot_core.topics import JOINTS
from copilot_data.bags.reading.columns import Layout
from copilot_data.bags.reading.messages import TF, Definition, Found, RawMessage, typestore

Convert = Callable[[bytes], bytes]

_FIXED = tuple(f"geometry_msgs/msg/{name}Stamped" for name in ("Pose", "Wrench", "Twist"))
_BARE = tuple(f"std_msgs/msg/{name}" for name in ("Bool", "Float32", "Float64"))
_LITTLE_ENDIAN = b"\x00\x01\x00\x00"  # how CDR starts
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
    types: dict[int, tuple[str, Convert]] = {}
    try:
        with Reader(path) as reader:
            for connection, received, data in reader.messages():
                if connection.id not in types:
                    types[connection.id] = _converter(connection, data, found)
                kind, convert = types[connection.id]
                yield RawMessage(connection.topic, kind, received, convert(data))
    except (ReaderError, SerdeError, AssertionError) as error:
        raise UserError(
            f"{path} is cut off, damaged, or no ROS 1 bag ({first_line(error).rstrip('.')}): "
            "run `rosbag reindex` on a copy, or copy it again from its source."
        ) from error


def _converter(connection: Connection, first: bytes, found: Found) -> tuple[str, Convert]:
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
        return f"{kind} (ros1)", bytes

    def convert(data: bytes) -> bytes:
        return bytes(store.ros1_to_cdr(data, kind))

    if kind in _BARE:
        return kind, lambda data: _LITTLE_ENDIAN + data
    if kind == JOINTS:
        return kind, _spliced_joints(first, convert)
    return kind, _spliced(first, convert) if kind in _FIXED else convert


def _spliced(first: bytes, convert: Convert) -> Convert:
    """Return a quicker `convert` for a header with only numbers after it, which need no change."""
    body = 16 + int.from_bytes(first[12:16], "little")  # after seq, the stamp and the frame
    size, frame = len(first), first[12:body]
    middle = convert(first)[12 : body - size]

    def splice(data: bytes) -> bytes:
        if len(data) != size or data[12:body] != frame:
            return convert(data)
        return _LITTLE_ENDIAN + data[4:12] + middle + data[body:]

    return splice


def _spliced_joints(first: bytes, convert: Convert) -> Convert:
    """Return the same for a JointState, whose three arrays are padded in CDR and not in ROS 1."""
    model, size = convert(first), len(first)
    arrays = [Layout(model, JOINTS).numbers[name] for name in ("position", "velocity", "effort")]
    (at_a, a), (at_b, b), (at_c, c) = ((at, 8 * count) for at, _, count in arrays)
    between = (model[12:at_a], model[at_a + a : at_b], model[at_b + b : at_c])
    fields = struct.Struct(f"4x8s{size - 20 - a - b - c}s{a}s4s{b}s4s{c}s").unpack
    shape = fields(first)[1::2]  # the frame, the names and the arrays' lengths

    def splice(data: bytes) -> bytes:
        if len(data) != size or (parts := fields(data))[1::2] != shape:
            return convert(data)
        pieces = (parts[0], between[0], parts[2], between[1], parts[4], between[2], parts[6])
        return _LITTLE_ENDIAN + b"".join(pieces)

    return splice
