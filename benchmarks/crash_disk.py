"""The full-disk trials of `crashes.py`, which run in a process of their own."""

import json
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from resource import RLIMIT_FSIZE, getrlimit, setrlimit

from crash_session import TICK, Score, check, open_recording, send

from copilot_cli.printing import print_json
from copilot_data.bags.bag import Bag
from copilot_data.bags.writing.recovery import recover

DISK_MB = 64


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
    command = [*private * mounted, sys.executable, __file__, str(folder / "bags")]
    found = json.loads(subprocess.check_output(command))
    return Score(Counter(found["counts"]), found["losses"], found["problems"])


if __name__ == "__main__":
    print_json(vars(fill_disk(Path(sys.argv[1]), Path(sys.argv[1]).parent.is_mount())))
