"""Reading a bag into an episode, against a plain rosbags loop that only deserialises it.

Both read the same bags in turn, in this process, with warm caches, and processor time counts. Ours
also checks checksums, units and clocks, and resamples. A ratio above 1 means that ours is faster.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from copilot_cli.options import add_json, add_seed, count, positive
from copilot_cli.printing import print_json, print_table
from copilot_core.errors import UserError
from copilot_data.bags.bag import Bag, find_bags
from copilot_data.bags.reading.messages import RawMessage, typestore
from copilot_data.bags.streams import read_contents
from copilot_data.bags.writing.frames import image_message
from copilot_data.bags.writing.messages import motion_message
from copilot_data.bags.writing.new_bags import NewBag
from copilot_data.episodes.episode import to_episode
from copilot_data.mapping.topic_map import TopicMap, load_map

_EPOCH = 1_700_000_000 * 10**9
_TOPICS = {  # the numbers in each message
    "operator/pose": 7,
    "operator/gripper": 1,
    "operator/engaged": 1,
    "robot/pose": 7,
    "robot/wrench": 6,
    "robot/gripper": 1,
    "scene/fixed_pose": 7,
    "scene/held_pose": 7,
}


def session(seconds: float, robot_rate: int, cameras: int, seed: int) -> list[RawMessage]:
    """Return a session's messages: the robot at its rate, the rest at 100 Hz, cameras at 30."""
    rng, messages = np.random.default_rng(seed), []
    for topic, size in _TOPICS.items():
        rate = robot_rate if topic.startswith("robot/") else 100
        times = np.arange(round(seconds * rate)) / rate
        rows = 0.05 * np.sin(times[:, None] + np.arange(size)) + rng.normal(
            0, 1e-5, (len(times), 1)
        )
        rows[:, -1] = 1
        for stamp, row in zip(_EPOCH + (times * 1e9).astype(int), rows.tolist(), strict=True):
            messages.append(motion_message(topic, int(stamp), row))
    messages += _frames(seconds, cameras, rng)
    return sorted(messages, key=lambda message: message.received)


def _frames(seconds: float, cameras: int, rng: np.random.Generator) -> Iterator[RawMessage]:
    ramp = np.add.outer(np.arange(480), np.arange(640))
    for camera in range(cameras):
        # A second of frames, repeated: further apart than a chunk, so that none is packed away.
        colours = [ramp[..., None] // 5 + rng.integers(0, 12, (480, 640, 3)) for _ in range(30)]
        depths = [500 + ramp + rng.integers(0, 3, ramp.shape) for _ in range(30)]
        for images, kind in ((colours, np.uint8), (depths, np.uint16)):
            second = [image_message(f"c{camera}", _EPOCH, image.astype(kind)) for image in images]
            for i in range(round(30 * seconds)):
                yield second[i % 30]._replace(received=_EPOCH + i * 10**9 // 30)


def _ours(folder: Path, messages: list[RawMessage]) -> Path:
    bag = NewBag(folder, "ours")
    for message in messages:
        bag.write(message)
    return bag.finish({})


def _theirs(path: Path, messages: list[RawMessage]) -> Path:
    ros1, connections = path.suffix == ".bag", {}
    store = get_typestore(Stores.ROS1_NOETIC) if ros1 else typestore()
    writer: Any = rosbag1.Writer(path) if ros1 else rosbag2.Writer(path, version=8)
    with writer:
        for topic, kind, received, data in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            stored = typestore().cdr_to_ros1(data, kind) if ros1 else data
            writer.write(connections[topic], received, stored)
    return path


def plain_loop(paths: list[Path]) -> None:
    """Deserialise every message, as the rosbags manual does."""
    for path in paths:
        with AnyReader([path], default_typestore=typestore()) as reader:
            for connection, _, data in reader.messages():
                reader.deserialize(data, connection.msgtype)


def shared_types_loop(paths: list[Path]) -> None:
    """Do the same with decoders that are built once, which spares rosbags a cost for each bag."""
    for path in paths:
        ros1 = path.suffix == ".bag"
        decode = _ROS1.deserialize_ros1 if ros1 else typestore().deserialize_cdr
        with rosbag1.Reader(path) if ros1 else rosbag2.Reader(path) as reader:
            for connection, _, data in reader.messages():
                decode(data, connection.msgtype)


_ROS1 = get_typestore(Stores.ROS1_NOETIC)


def episodes(paths: list[Path], topic_map: TopicMap) -> None:
    """Read each bag into an episode."""
    for path in paths:
        to_episode(read_contents(Bag(path)), topic_map)


def measure(paths: list[Path], topic_map: TopicMap, rounds: int) -> dict[str, Any]:
    """Return the median times, and the ratios to the faster of the two rosbags loops."""
    ways: list[Callable[[list[Path]], None]] = [plain_loop, shared_types_loop]
    ways.append(partial(episodes, topic_map=topic_map))
    costs = np.zeros((rounds + 1, len(ways)))
    for cost in costs:  # The first round only warms up.
        for i, way in enumerate(ways):
            began = time.process_time()
            way(paths)
            cost[i] = time.process_time() - began
    theirs, ours = costs[1:, :2].min(axis=1), costs[1:, 2]
    ratios = theirs / ours
    return {
        "messages": sum(read_contents(Bag(path)).counts.total() for path in paths),
        "rosbags_ms": round(1000 * float(np.median(theirs)), 1),
        "ours_ms": round(1000 * float(np.median(ours)), 1),
        "ratio": round(float(np.median(ratios)), 2),
        "ratio_range": [round(float(ratio), 2) for ratio in (ratios.min(), ratios.max())],
    }


def _made_up(folder: Path, seconds: float, seed: int) -> Iterator[tuple[str, Path]]:
    usual = session(seconds, 100, 0, seed)
    yield "MCAP, 100 Hz", _ours(folder, usual)
    yield "MCAP, 100 Hz, a tenth as long", _ours(folder, usual[: len(usual) // 10])
    yield "MCAP, robot at 1 kHz", _ours(folder, session(seconds, 1000, 0, seed))
    yield "the same, two RGB-D cameras", _ours(folder, session(seconds / 2, 1000, 2, seed))
    yield "sqlite3, 100 Hz", _theirs(folder / "sqlite", usual)
    yield "ROS 1, 100 Hz", _theirs(folder / "ros1.bag", usual)


def main() -> int:
    """Measure made-up sessions, or the user's bags."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bags", type=Path, nargs="?", help="your own bags instead of made-up ones")
    parser.add_argument("--map", type=Path, help="a YAML file that names their topics")
    parser.add_argument("--seconds", type=positive, default=20, help="of a session (default: 20)")
    parser.add_argument("--rounds", type=count, default=5, help="of each (default: 5)")
    add_seed(parser)
    add_json(parser)
    arguments = parser.parse_args()
    try:
        topic_map = load_map(arguments.map)
        with tempfile.TemporaryDirectory() as folder:
            cases: Any = _made_up(Path(folder), arguments.seconds, arguments.seed)
            cases = [(str(arguments.bags), arguments.bags)] if arguments.bags else cases
            report = {n: measure(find_bags(path), topic_map, arguments.rounds) for n, path in cases}
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    if arguments.json:
        print_json(report)
    else:
        rows = [[name, *figures.values()] for name, figures in report.items()]
        print_table([["bag", "messages", "rosbags ms", "ours ms", "ratio", "range"], *rows])
    return 0


if __name__ == "__main__":
    sys.exit(main())
