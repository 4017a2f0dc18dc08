"""Stored messages, and the standard types that they are decoded by."""

from functools import cache
from typing import NamedTuple

from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

TF = "tf2_msgs/msg/TFMessage"


class RawMessage(NamedTuple):
    """One message as it was stored."""

    topic: str
    type: str
    received: int  # ns
    data: bytes  # CDR


class Definition(NamedTuple):
    """A message type's definition, as a bag carries it."""

    encoding: str  # ros2msg or ros2idl
    text: str


class Found(NamedTuple):
    """What a storage file holds besides its messages. Reading it fills these in."""

    labels: dict[str, str]
    definitions: dict[str, Definition]


@cache
def typestore() -> Typestore:
    """Return the standard message types. Those used here are the same in every ROS 2 release."""
    return get_typestore(Stores.ROS2_JAZZY)
