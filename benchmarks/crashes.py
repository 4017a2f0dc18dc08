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
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from crash_disk import small_disk
from crash_session import TICK, Score, check, open_recording, read, send

from copilot_cli.options import add_json, add_seed
from copilot_cli.printing import print_json, print_table
from copilot_data.bags.bag import DISCARDED, Bag
from copilot_data.bags.reading.messages import typestore
from copilot_data.bags.reading.storage import UNFINISHED
from copilot_data.bags.writing.recovery import recover, unfinished

LANES, LONGEST_LIFE = 4, 3.0  # folders at once, and s until a kill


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
    from recorder_rig import Outlet, RecorderClient, go_private, start_recorder

    go_private()
    score, rng, client, stop = Score(), random.Random(seed), RecorderClient(), threading.Event()
    outlets = [Outlet(client.node, f"{who}/pose", [PoseStamped()]) for who in ("operator", "robot")]

    def publish() -> None:
        while not stop.wait(TICK):
            for outlet in outlets:
                outlet.send()

    publisher, ends = threading.Thread(target=publish, daemon=True), []
    publisher.start()
    for number in range(kills):
        node = start_recorder(folder, operator="007")
        try:
            client.call("start", folder / UNFINISHED / f"ep_{number + 1:04d}")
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


def main() -> int:
    """Run every trial, and fail if one lost more than a second, or anything else."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100, help="of forks (default: 100)")
    parser.add_argument("--node-kills", type=int, default=6, help="of the real node (default: 6)")
    add_seed(parser)
    add_json(parser)
    arguments = parser.parse_args()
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
