"""Copying pieces of a long bag into bags of their own, in one pass."""

from collections import Counter, defaultdict
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_data.bags.bag import VERSION_LABEL, Bag
from copilot_data.bags.edits import Edit
from copilot_data.bags.reading.messages import RawMessage, typestore
from copilot_data.bags.resample import PAUSE
from copilot_data.bags.streams import Contents
from copilot_data.bags.writing.bag_file import LATCHED, Channel, standard_channel
from copilot_data.bags.writing.new_bags import NewBag
from copilot_data.curation.figures import STEADY
from copilot_data.curation.pieces import Piece
from copilot_data.mapping.topic_map import TopicMap, command_topic

_OF_THE_WHOLE = (VERSION_LABEL, "outcome", "tags", "recovered", "dropped", "warnings")
_OF_A_COPILOT = ("copilot/residual", "copilot/status")


def uncopied(contents: Contents) -> list[str]:
    """Return the topics whose messages are not CDR, which a ROS 2 bag cannot hold."""
    return sorted(topic for topic, kind in contents.types.items() if kind.endswith(")"))


def write_pieces(
    contents: Contents,
    pieces: list[Piece],
    folder: Path,
    labels: dict[str, str],
    topic_map: TopicMap,
) -> list[Path]:
    """Write a bag for each piece. Every message keeps its bytes.

    What still stands when a piece begins goes in too, such as static tf, a taught pose or the
    gripper's last command. The operator's old pose stays out: it would make the piece longer.
    """
    bag, paths = contents.bag, dict[int, Path]()
    homes, carried = _plan(contents, pieces, command_topic(contents, topic_map))
    expected = Counter(int(piece) for own in homes.values() for piece in own[own >= 0])
    if empty := [piece for i, piece in enumerate(pieces) if not expected[i]]:
        raise UserError(
            f"{bag.path} has no message from {_seconds(bag, empty[0])} s: leave that out of --at."
        )
    expected.update(piece for own in carried.values() for piece in own)
    channels = {topic: _channel(bag, topic, contents.types[topic]) for topic in homes}
    kept = {k: v for k, v in bag.labels.items() if k not in _OF_THE_WHOLE and k[:4] != "sim_"}
    if any(topic.endswith(_OF_A_COPILOT) for topic in homes):  # Each piece's own messages tell.
        kept = {k: v for k, v in kept.items() if k != "assisted" or k in bag.later.labels}
    waiting: defaultdict[int, list[RawMessage]] = defaultdict(list)
    writers: dict[int, NewBag] = {}

    def write(piece: int, message: RawMessage) -> None:
        writer = writers[piece]
        writer.write(message)
        if writer.count == expected[piece]:
            origin = {"split_from": bag.path.name, "split_seconds": _seconds(bag, pieces[piece])}
            paths[piece] = writers.pop(piece).finish(kept | origin | labels)

    seen = Counter[str]()
    with ExitStack() as stack:
        for message in bag.messages():
            if (topic := message.topic) not in homes:
                continue
            index, seen[topic] = seen[topic], seen[topic] + 1
            for piece in carried.get((topic, index), ()):
                standing = message._replace(received=pieces[piece][0])
                write(piece, standing) if piece in writers else waiting[piece].append(standing)
            if (piece := int(homes[topic][index])) < 0:
                continue
            if piece not in writers:
                writers[piece] = NewBag(folder, f"{bag.path.name.split('.')[0]}_{piece + 1:03d}")
                writers[piece].channels = channels
                stack.enter_context(writers[piece].file)
            for each in (*waiting.pop(piece, ()), message):
                write(piece, each)
    if bag.later.tags:
        for path in paths.values():
            Bag(path).edit(Edit(add_tags=tuple(sorted(bag.later.tags))))
    return [paths[piece] for piece in range(len(pieces))]


def _seconds(bag: Bag, piece: Piece) -> str:
    return " to ".join(f"{(end - bag.start) / 1e9:.3f}" for end in piece)


def _plan(
    contents: Contents, pieces: list[Piece], command: str
) -> tuple[dict[str, Array], dict[tuple[str, int], list[int]]]:
    """Return the piece of each topic's each message (or -1), and those that it is carried into."""
    starts, ends = np.array(pieces).T
    homes, carried = {}, defaultdict(list)
    for topic in sorted(set(contents.types).difference(uncopied(contents))):
        received = contents.timing[topic].received
        home = np.searchsorted(starts, received, side="right") - 1
        homes[topic] = np.where(received <= ends[home], home, -1)
        order = np.argsort(received, kind="stable")
        ordered = received[order]
        for piece, (start, end) in enumerate(pieces):
            first, last = np.searchsorted(ordered, (start, end + 1))
            steady = last - first >= STEADY and ordered[first] - start < PAUSE * 1e9
            if topic.endswith("tf_static"):
                standing = order[:first]
            else:
                standing = order[:0] if steady or topic == command else order[:first][-1:]
            for index in standing:
                carried[topic, int(index)].append(piece)
    return homes, carried


def _channel(bag: Bag, topic: str, kind: str) -> Channel:
    channel = standard_channel(kind) if kind in typestore().types else Channel("", encoding="")
    own = bag.definitions.get(kind)
    if own and own.text and own.text != channel.definition:
        channel = Channel(own.text, encoding=own.encoding)
    return channel._replace(qos=LATCHED) if topic.endswith("tf_static") else channel
