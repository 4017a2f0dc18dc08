"""What a kill at a random moment, or a full disk, costs a recording.

Forked processes run the recorder's logic on a made-up session in real time, and are killed one
after another on the same folder, so that some kills fall in a recovery. Then the real node is
killed, over DDS. Last, a small disk is filled. Every bag is read with `mcap` and with `rosbags`.
"""

import argparse
import json
import multiprocessing
import os
import random
import signal
import struct
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from resource import RLIMIT_FSIZE, getrlimit, setrlimit
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

from copilot_cli.options import add_json, add_seed
from copilot_cli.printing import print_json, print_table
from copilot_data.bag import DISCARDED, Bag
from copilot_data.frames import IMAGE
from copilot_data.images import to_pixels
from copilot_data.recovery import recover, unfinished
from copilot_data.storage import RawMessage
from copilot_data.streams import typestore
from copilot_nodes.recording import Recording
from copilot_nodes.sources import Source

STATE, DEPTH, KIND = "/state", "/camera/top/depth/compressed", "std_msgs/msg/UInt8MultiArray"
LANES, LONGEST_LIFE, TICK, FRAME_EVERY, DISK_MB = 4, 3.0, 0.01, 3, 64


@dataclass
class Score:
    """What was found. A problem is anything but a slow flush, which `losses` shows."""

    counts: Counter[str] = field(default_factory=Counter)
    losses: list[float] = field(default_factory=list)  # s, of each cut episode
    problems: list[str] = field(default_factory=list)

    def require(self, condition: object, problem: str) -> None:
        """Note a problem unless a condition holds."""
        self.problems += [] if condition else [problem]


def state(index: int, size: int) -> bytes:
    """Return the serialised message that a session sends at a step."""
    head = b"\0\1\0\0" + struct.pack("<III", 0, 0, size + 4)
    return head + struct.pack("<I", index) + random.Random(index).randbytes(size)


def depth(index: int) -> Any:
    """Return the depth image of a step."""
    return np.random.default_rng(index).integers(500, 600, (120, 160), np.uint16)


def send(recording: Recording, index: int, size: int = 300) -> None:
    """Give a recording one step's messages."""
    now, types = time.time_ns(), typestore().types
    recording.add(RawMessage(STATE, KIND, now, state(index, size)))
    if index % FRAME_EVERY == 0:
        header = types["std_msgs/msg/Header"](types["builtin_interfaces/msg/Time"](index, 0), "")
        image = types[IMAGE](header, 120, 160, "16UC1", 0, 320, depth(index).view("u1").ravel())
        data = bytes(typestore().serialize_cdr(image, IMAGE))
        recording.add(RawMessage(DEPTH, IMAGE, now, data))
    if index % 10 == 0:
        recording.tick(now)
    time.sleep(TICK)


def open_recording(folder: Path) -> Recording:
    """Return a recording of the made-up session's topics."""
    return Recording(folder, sources=[Source(DEPTH, DEPTH, "depth")])


def read(bag: Path, score: Score) -> list[tuple[str, int, Any]]:
    """Return a bag's topics, times and messages, as two outside readers agree on them."""
    with AnyReader([bag]) as reader:
        found = [(c.topic, t, reader.deserialize(d, c.msgtype)) for c, t, d in reader.messages()]
    with Bag(bag).files[0].open("rb") as file:
        again = sum(1 for _ in make_reader(file, validate_crcs=True).iter_messages())
    score.require(again == len(found), f"the readers disagree on {bag}")
    return found


def check(bag: Path, score: Score, size: int = 300) -> tuple[int, int]:
    """Check that a bag is an unbroken start of a session; return its steps and its end in ns."""
    found = read(bag, score)
    states = [message.data.tobytes() for topic, _, message in found if topic == STATE]
    frames = [to_pixels(message) for topic, _, message in found if topic == DEPTH]
    sound = all(data == state(i, size)[16:] for i, data in enumerate(states))
    sound &= all(np.array_equal(f, depth(i * FRAME_EVERY)) for i, f in enumerate(frames))
    score.require(sound, f"{bag} has a gap, or a changed message")
    ends = [
        max((t for topic, t, _ in found if topic == name), default=0) for name in (STATE, DEPTH)
    ]
    return min(len(states), len(frames) * FRAME_EVERY), min(ends)


def session(folder: Path, log: Path, seed: int) -> None:
    """Record episodes until killed, logging each start and each end that is confirmed."""
    rng, recording = random.Random(seed), open_recording(folder)
    with log.open("a", buffering=1) as lines:
        for number in count():
            labels = {"operator": "007", "take": f"{seed}.{number}"}
            steps = rng.choice((rng.randint(1, 20), rng.randint(20, 250)))
            outcome = rng.choice(("success", "failure", "discarded"))
            send(recording, 0)  # The episode takes this over from just before its start.
            if recording.start(began := time.time_ns(), labels)[0]:
                print(json.dumps([labels["take"], steps, outcome, began]), file=lines)
            for index in range(1, steps):
                send(recording, index)
            if recording.finish(outcome, {})[0]:
                print(json.dumps([labels["take"]]), file=lines)


def kill_sessions(folder: Path, seeds: range) -> Score:
    """Kill one session after another on one folder, and then look at every episode."""
    score, log, killed = Score(), folder.with_suffix(".log"), {}
    hashes: dict[Path, str] = {}
    log.touch()
    for seed in seeds:
        if not (child := os.fork()):
            try:
                session(folder, log, seed)
            finally:
                os._exit(1)
        rng = random.Random(f"life {seed}")
        time.sleep(rng.uniform(0, 0.1 if rng.random() < 0.15 else LONGEST_LIFE))
        killed[str(seed)] = time.time_ns()
        os.kill(child, signal.SIGKILL)
        score.require(os.WIFSIGNALED(os.waitpid(child, 0)[1]), f"session {seed} failed by itself")
        score.counts["kills"] += 1
        score.counts["kills during a recovery"] += any(folder.glob(".recording/*/draft"))
        hashes = {bag: Bag(bag).sha256() for bag in folder.glob("ep_*")} | hashes
    score.problems += [r.sentence for r in map(recover, unfinished(folder)) if r.state == "failed"]
    score.require(not unfinished(folder), f"{folder} still has unfinished episodes")
    score.require(all(Bag(bag).sha256() == h for bag, h in hashes.items()), "a bag has changed")
    whole = [Bag(path.parent) for path in folder.rglob("metadata.yaml")]
    bags = {bag.labels.get("take"): bag for bag in whole}
    score.require(len(bags) == len(whole), "an episode was recovered twice")
    events = [json.loads(line) for line in log.read_text().splitlines()]
    for take, steps, outcome, began in (event for event in events if len(event) > 1):
        bag, finished = bags.get(take), [take] in events
        held, end = check(bag.path, score) if bag else (0, 0)
        score.counts["finished episodes" if finished else "cut episodes"] += 1
        score.require(bag and bag.labels["operator"] == "007", f"{take} or its labels are lost")
        if finished or (bag and bag.labels["outcome"] != "interrupted"):
            hidden = bag is not None and bag.path.parent.name == DISCARDED
            right = bag and bag.labels["outcome"] == outcome and hidden == (outcome == "discarded")
            score.require(right and held == steps, f"episode {take} is not whole")
        if not finished:
            score.counts["cut episodes recovered"] += bag is not None
            score.losses.append((killed[take.partition(".")[0]] - max(end, began)) / 1e9)
    return score


def kill_node(folder: Path, kills: int, seed: int) -> Score:
    """End the real node in mid-episode: by SIGKILL, and every third time by Ctrl-C."""
    from geometry_msgs.msg import PoseStamped
    from recorder_rig import Desk, Outlet, go_private, start_recorder

    go_private()
    score, rng, desk, stop = Score(), random.Random(seed), Desk(), threading.Event()
    outlets = [Outlet(desk.node, f"{who}/pose", [PoseStamped()]) for who in ("operator", "robot")]

    def publish() -> None:
        while not stop.wait(TICK):
            for outlet in outlets:
                outlet.send()

    publisher, ends = threading.Thread(target=publish, daemon=True), []
    publisher.start()
    for number in range(kills):
        node = start_recorder(folder, operator="007")
        try:
            desk.call("start")
            time.sleep(rng.uniform(1.2, 2))
            ends.append(time.time_ns())
            node.send_signal(signal.SIGINT if number % 3 == 2 else signal.SIGKILL)
            node.wait(60)
        finally:
            node.kill()
    stop.set()
    publisher.join()
    command = [sys.executable, "-m", "copilot_cli", "recover", str(folder)]
    score.require(
        not subprocess.run(command, stdout=subprocess.DEVNULL).returncode, "recover failed"
    )
    for number, end in enumerate(ends, 1):
        bag = Bag(folder / f"ep_{number:04d}")
        labels = [bag.labels.get(key) for key in ("outcome", "operator", "task")]
        score.require(labels == ["interrupted", "007", "peg"], f"{bag.path} lost its labels")
        score.losses.append((end - read(bag.path, score)[-1][1]) / 1e9)
        score.counts["kills of the real node"] += 1
    return score


@contextmanager
def no_room(folder: Path, mounted: bool) -> Iterator[None]:
    """Take all the room there is, as another program would; the recorder's reserve too."""
    limit, hog = getrlimit(RLIMIT_FSIZE), folder.parent / "hog"
    hog.mkdir()
    for reserve in folder.glob(".recording/*/reserve"):
        (hog / "reserve").hardlink_to(reserve)
    if mounted:
        subprocess.run(["dd", "if=/dev/zero", f"of={hog}/zeros", "bs=64k"], capture_output=True)
    else:
        setrlimit(RLIMIT_FSIZE, (1000, limit[1]))
    try:
        yield
    finally:
        setrlimit(RLIMIT_FSIZE, limit)
        for path in hog.iterdir():
            path.unlink()


def fill_disk(folder: Path, mounted: bool) -> Score:
    """Have another program fill the disk in mid-episode, and then the recorder itself."""
    score, recording, size = Score(), open_recording(folder), 50_000

    def record(steps: range) -> int:
        for index in steps:
            if not recording.episode:
                return index
            send(recording, index, size)
            warnings.update(recording.warnings)
        return steps.stop

    warnings: set[str] = set()
    recording.start(time.time_ns())
    record(range(30))
    recording.finish("success", {})
    first = Bag(folder / "ep_0001").sha256()

    recording.start(time.time_ns(), {"operator": "007"})
    (cut,) = folder.glob(".recording/*/*.mcap")
    steps = record(range(120))
    while (
        cut.stat().st_size < 10 * size
    ):  # so that even a stalled computer has something to recover
        time.sleep(TICK)
    with no_room(folder, mounted):
        sent = record(range(steps, 10_000))
        score.require("recording failed" in recording.failure, "the operator was not told")
        before = cut.read_bytes()
        score.require(recover(cut.parent).state == "failed", "a recovery found room on a full disk")
        score.require(cut.read_bytes() == before, "a failed recovery changed the cut file")
    bag = recover(cut.parent).path
    labels = [Bag(bag).labels[key] for key in ("outcome", "operator")]
    score.require(labels == ["interrupted", "007"], f"{bag} lost its labels")
    score.losses.append((sent - check(bag, score, size)[0]) * TICK)
    score.counts["disks filled by another program"] += 1

    if mounted:
        with (folder.parent / "ballast").open("wb") as ballast:  # only to shorten the wait
            os.posix_fallocate(ballast.fileno(), 0, (DISK_MB - 32) << 20)
        warnings.clear()
        score.require(recording.start(time.time_ns())[0], "no episode starts after room is made")
        sent = record(range(10_000))
        score.require(any("the disk has under" in w for w in warnings), "there was no warning")
        score.require("No space left" in recording.failure, "the operator was not told")
        bag = folder / "ep_0003"  # whole already, thanks to the reserve
        score.require(Bag(bag).labels["outcome"] == "interrupted", f"{bag} is not marked")
        score.losses.append((sent - check(bag, score, size)[0]) * TICK)
        score.counts["disks filled by the recorder"] += 1
    score.require(Bag(folder / "ep_0001").sha256() == first, "a finished episode has changed")
    score.require(check(folder / "ep_0001", score, size)[0] == 30, "an episode is not whole")
    return score


def small_disk(folder: Path) -> Score:
    """Run `fill_disk` on a tmpfs of its own, or where that is not allowed under a size limit."""
    folder.mkdir()
    mount = f'mount -t tmpfs -o size={DISK_MB}m small "$0" && exec "$@"'
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, str(folder)]
    try:
        mounted = subprocess.run([*private, "true"], capture_output=True).returncode == 0
    except FileNotFoundError:
        mounted = False
    command = [*private * mounted, sys.executable, __file__, "--fill", str(folder / "bags")]
    found = json.loads(subprocess.check_output(command))
    return Score(Counter(found["counts"]), found["losses"], found["problems"])


def main() -> int:
    """Run every trial, and fail if one lost more than a second, or anything else."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100, help="of forks (default: 100)")
    parser.add_argument("--node-kills", type=int, default=3, help="of the real node (default: 3)")
    parser.add_argument("--fill", type=Path, help=argparse.SUPPRESS)
    add_seed(parser)
    add_json(parser)
    arguments = parser.parse_args()
    if arguments.fill:
        print_json(vars(fill_disk(arguments.fill, arguments.fill.parent.is_mount())))
        return 0
    typestore()
    with TemporaryDirectory() as name:
        folder, first = Path(name), arguments.seed * arguments.kills
        folders = [folder / f"lane_{lane}" for lane in range(LANES)]
        seeds = [range(first + lane, first + arguments.kills, LANES) for lane in range(LANES)]
        with ProcessPoolExecutor(LANES, multiprocessing.get_context("fork")) as pool:
            scores = list(pool.map(kill_sessions, folders, seeds))
        scores.append(small_disk(folder / "disk"))
        if arguments.node_kills:
            scores.append(kill_node(folder / "node", arguments.node_kills, arguments.seed))
    losses = [loss for score in scores for loss in score.losses]
    report: dict[str, Any] = dict(sum((score.counts for score in scores), Counter[str]()))
    report["seconds lost, median"] = round(float(np.median(losses)), 2)
    report["seconds lost, most"] = round(max(losses), 2)
    report["problems"] = [problem for score in scores for problem in score.problems]
    if arguments.json:
        print_json(report)
    else:
        print_table([[key, "none" if value == [] else value] for key, value in report.items()])
    return int(bool(report["problems"]) or max(losses) > 1)


if __name__ == "__main__":
    sys.exit(main())
