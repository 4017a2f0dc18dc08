"""Whether exporting ten times the data takes ten times as long, in the same memory.

The bags have two 640 x 480 cameras at 30 Hz, one with depth, and the robot's pose and wrench at
1 kHz. Each format exports one episode, then ten like it, then one that is ten times as long. Each
export has a process of its own, whose time leaves out the imports. Linux only.
"""

import argparse
import multiprocessing
import re
import shutil
import struct
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from copilot_cli.options import add_json, positive
from copilot_cli.printing import print_json, print_table
from copilot_core.topics import TYPES
from copilot_data.bags.bag import Bag, find_bags
from copilot_data.bags.reading.messages import RawMessage, typestore
from copilot_data.bags.writing.episode_writer import EpisodeWriter
from copilot_data.bags.writing.frames import image_message
from copilot_data.export import FORMATS
from copilot_data.export.dataset import export
from copilot_data.export.drafts import Options

EPOCH = 1_700_000_000 * 10**9
CASES = ("once", "ten_episodes", "ten_times_longer")


def camera_frames() -> list[list[RawMessage]]:
    """Return a second of frames: a drifting pattern, with a sensor's noise."""
    rng, (rows, columns) = np.random.default_rng(0), np.mgrid[:480, :640]
    scene = 120 + 60 * np.sin(columns / 23) * np.cos(rows / 31)
    frames = []
    for number in range(30):
        moved = np.roll(scene, 3 * number, axis=1) + rng.integers(-3, 4, scene.shape)
        color = (moved[..., None] + [20, 0, -20]).astype(np.uint8)
        pictures = [("wrist", color), ("scene", color[::-1]), ("wrist", (500 + moved).astype("u2"))]
        frames.append([image_message(camera, 0, pixels) for camera, pixels in pictures])
    return frames


def messages(seconds: float, frames: list[list[RawMessage]]) -> Iterator[RawMessage]:
    """Yield an episode's messages in order."""
    for tick in range(round(seconds * 1000)):
        stamp = EPOCH + tick * 10**6
        # CDR: its header, the stamp, and the frame "base" with its padding.
        head = b"\0\1\0\0" + struct.pack("<iI", *divmod(stamp, 10**9))
        framed = head + struct.pack("<I", 5) + b"base".ljust(12, b"\0")
        pose = framed + struct.pack("<7d", 0.4 + 0.1 * np.sin(tick / 1000), 0, 0.2, 1, 0, 0, 0)
        state = {"robot/pose": pose, "robot/wrench": framed + struct.pack("<6d", *[tick % 7] * 6)}
        if tick % 10 == 0:
            state |= {"operator/pose": pose, "robot/command": pose}
        for topic, data in state.items():
            yield RawMessage(f"/{topic}", TYPES[topic], stamp, data)
        if (number := tick * 30 // 1000) != (tick - 1) * 30 // 1000:
            for frame in frames[number % len(frames)]:
                yield frame._replace(received=stamp, data=head + frame.data[len(head) :])


def record(folder: Path, seconds: float, frames: list[list[RawMessage]]) -> Path:
    """Write one bag."""
    writer = EpisodeWriter(folder)
    for message in messages(seconds, frames):
        writer.write(message)
    return writer.finish({"outcome": "success", "sentence": "Move to and fro."})


def measure(bags: Path, out: Path, kind: str) -> dict[str, float]:
    """Export, and return what that cost this process."""
    import_module(f"copilot_data.export.formats.{kind}")
    typestore()
    began, spent = time.perf_counter(), time.process_time()
    done = export([Bag(path) for path in find_bags(bags)], out, kind, Options())
    seconds, processor = time.perf_counter() - began, time.process_time() - spent
    size = sum(file.stat().st_size for file in out.rglob("*") if file.is_file())
    shutil.rmtree(out)
    # getrusage would count the parent's memory too.
    (peak,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return {
        "steps": done.steps,
        "seconds": round(seconds, 2),
        "processor_seconds": round(processor, 2),
        "peak_mb": round(int(peak) * 1024 / 1e6),
        "dataset_mb": round(size / 1e6),
    }


def main() -> int:
    """Measure every format."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=positive, default=2, help="of an episode (default: 2)")
    parser.add_argument("--format", choices=FORMATS, help="only this one")
    add_json(parser)
    arguments = parser.parse_args()
    report: dict[str, dict[str, dict[str, float]]] = {}
    spawn = multiprocessing.get_context("spawn")
    with TemporaryDirectory() as name, ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool:
        folder, frames = Path(name), camera_frames()
        bag = record(folder / "once", arguments.seconds, frames)
        for number in range(10):
            shutil.copytree(bag, folder / "ten_episodes" / str(number))
        record(folder / "ten_times_longer", 10 * arguments.seconds, frames)
        for kind in [arguments.format] if arguments.format else FORMATS:
            runs = {
                c: pool.submit(measure, folder / c, folder / "out", kind).result() for c in CASES
            }
            for run in runs.values():
                run["time_ratio"] = round(run["seconds"] / runs["once"]["seconds"], 1)
                run["memory_ratio"] = round(run["peak_mb"] / runs["once"]["peak_mb"], 2)
            report[kind] = runs
    if arguments.json:
        print_json(report)
    else:
        head = ["format", "data", "steps", "s", "CPU s", "peak MB", "MB out", "x time", "x memory"]
        rows = [
            [k, case, *run.values()] for k, runs in report.items() for case, run in runs.items()
        ]
        print_table([head, *rows])
    return 0


if __name__ == "__main__":
    sys.exit(main())
