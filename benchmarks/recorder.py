"""Whether the recorder keeps up with two 640 x 480 cameras at 30 Hz and 1 kHz robot state.

The real node records over DDS. One process publishes pose, wrench and joint states at 1 kHz each,
and another raw colour and depth, with a sensor's noise. Every stamp that was sent during the
episode is then looked for in the bag, and every seventh depth frame is compared exactly.
"""

import argparse
import multiprocessing
import os
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rclpy.qos import qos_profile_sensor_data
from recorder_rig import Outlet, RecorderClient, go_private, stamp_of, start_recorder
from sensor_msgs.msg import CameraInfo, Image, JointState

from copilot_cli.options import add_json, positive
from copilot_cli.printing import print_json, print_table
from copilot_core.arrays import Array
from copilot_data.bags.bag import Bag
from copilot_data.bags.images import to_pixels
from copilot_data.bags.reading.storage import UNFINISHED
from copilot_data.bags.streams import decode
from copilot_nodes.ros.dds import enlarge_buffers
from copilot_nodes.session.supervisor import stop_processes

CAMERAS, WIDTH, HEIGHT, SCENES = ("left", "right"), 640, 480, 4
RAW_BYTES = {"color": WIDTH * HEIGHT * 3, "depth": WIDTH * HEIGHT * 2}


def scene(camera: str, index: int) -> tuple[Array, Array]:
    """Return a colour and a depth image of slanted blocks, with noise and holes."""
    index += SCENES * CAMERAS.index(camera)  # A bag would store two equal frames as one.
    rng, (y, x) = np.random.default_rng(index), np.mgrid[:HEIGHT, :WIDTH]
    blocks = ((x + 9 * index) // 90 + y // 70) % 3
    color = np.dstack([x * 0.3, y * 0.4, blocks * 90]) + rng.normal(20, 4, (HEIGHT, WIDTH, 3))
    depth = (600 + 0.5 * x + 0.7 * y + 80 * blocks + rng.normal(0, 2, x.shape)).astype(np.uint16)
    return color.clip(0, 255).astype(np.uint8), depth * (rng.random(x.shape) > 0.01)


def repeat(action: Callable[[int], None], rate: float, stop: Any) -> None:
    """Act at a rate until `stop` is set, making up for any lateness."""
    began, step = time.monotonic(), 0
    while not stop.is_set():
        action(step)
        step += 1
        time.sleep(max(began + step / rate - time.monotonic(), 0))


def run_cameras(best_effort: bool, stop: Any, results: Any) -> None:
    """Publish both cameras, and then hand over their stamps by topic in the bag."""
    rclpy.init()
    node, outlets = rclpy.create_node("cameras"), {}
    qos = qos_profile_sensor_data if best_effort else 10
    for name in CAMERAS:
        for side, (kind, encoding) in enumerate((("color", "rgb8"), ("depth", "16UC1"))):
            shape = {"height": HEIGHT, "width": WIDTH, "step": RAW_BYTES[kind] // HEIGHT}
            pixels = [scene(name, index)[side].tobytes() for index in range(SCENES)]
            frames = [Image(encoding=encoding, data=data, **shape) for data in pixels]
            outlet = Outlet(node, f"/{name}/{kind}/image_raw", frames, qos)
            outlets[f"/camera/{name}/{kind}/compressed"] = outlet
        info = [CameraInfo(width=WIDTH, height=HEIGHT)]
        outlets[f"/camera/{name}/camera_info"] = Outlet(
            node, f"/{name}/color/camera_info", info, qos
        )

    def send(_: int) -> None:
        for outlet in outlets.values():
            outlet.send()

    repeat(send, 30, stop)
    results.put({topic: outlet.stamps for topic, outlet in outlets.items()})


def processor_seconds(pid: int) -> float:
    """Return the processor time that a process has used."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(folder: Path, seconds: float, best_effort: bool) -> dict[str, Any]:
    """Record one episode, and compare it with what was sent."""
    context = multiprocessing.get_context("spawn")
    stop_cameras, results, stop = context.Event(), context.Queue(), threading.Event()
    cameras = context.Process(target=run_cameras, args=(best_effort, stop_cameras, results))
    cameras.start()
    named = ",".join(f"{n}=/{n}/color/image_raw+/{n}/depth/image_raw" for n in CAMERAS)
    client, rng = RecorderClient(), np.random.default_rng(0)
    names = [f"fr3_joint{n}" for n in range(1, 8)]
    joints = [
        JointState(name=names, position=q, velocity=q, effort=q)
        for q in rng.random((999, 7)).tolist()
    ]
    state = {"/robot/pose": [PoseStamped()], "/robot/wrench": [WrenchStamped()]}
    state |= {"/robot/joint_states": joints, "/operator/pose": [PoseStamped()]}
    outlets = {topic: Outlet(client.node, topic, messages) for topic, messages in state.items()}

    def send(step: int) -> None:
        for topic, outlet in outlets.items():
            if topic != "/operator/pose" or step % 10 == 0:
                outlet.send()

    robot = threading.Thread(target=repeat, args=(send, 1000, stop), daemon=True)
    recorder = start_recorder(folder, cameras=named)
    try:
        robot.start()
        client.call("start", folder / UNFINISHED / "ep_0001")
        began, before = time.time_ns(), processor_seconds(recorder.pid)
        time.sleep(seconds)
        ended, used = time.time_ns(), processor_seconds(recorder.pid) - before
        time.sleep(0.5)  # What was sent just before the end is still on its way.
        closing = time.monotonic()
        client.call("success", folder / "ep_0001")
        closing = time.monotonic() - closing
        stop_cameras.set()
        sent = results.get(timeout=30)
    finally:
        stop.set()
        cameras.kill()
        stop_processes([recorder])
        robot.join()
    sent |= {topic: outlet.stamps for topic, outlet in outlets.items()}
    report = compare(Bag(folder / "ep_0001"), sent, began, ended)
    return report | {
        "recorder_cores": round(used / seconds, 2),
        "closing_seconds": round(closing, 2),
        "socket_buffer_mb": enlarge_buffers() >> 20,
    }


def compare(bag: Bag, sent: dict[str, list[int]], began: int, ended: int) -> dict[str, Any]:
    """Return, by topic, how many of the messages sent between two times are in the bag."""
    stored: dict[str, set[int]] = defaultdict(set)
    depths = {name: [scene(name, index)[1] for index in range(SCENES)] for name in CAMERAS}
    raw_bytes = changed = 0
    for message in bag.messages():
        stored[message.topic].add(stamp := stamp_of(message.data))
        kind = message.topic.split("/")[-2]
        raw_bytes += RAW_BYTES.get(kind, len(message.data))
        if kind == "depth" and len(stored[message.topic]) % 7 == 0:
            camera = message.topic.split("/")[2]
            original = depths[camera][sent[message.topic].index(stamp) % SCENES]
            changed += not np.array_equal(to_pixels(decode(bag, message)), original)
    topics = {}
    for topic, stamps in sent.items():
        due = {stamp for stamp in stamps if began <= stamp <= ended}
        rate = round(len(due) * 1e9 / (ended - began), 1)
        topics[topic] = {"rate": rate, "sent": len(due), "dropped": len(due - stored[topic])}
    return {
        "topics": topics,
        "sent": sum(topic["sent"] for topic in topics.values()),
        "dropped": sum(topic["dropped"] for topic in topics.values()),
        "dropped_by_its_own_count": int(bag.labels["dropped"]),
        "depth_frames_changed": changed,
        "publishers_kept_their_rates": all(
            topics[topic]["rate"] > 0.98 * rate
            for topic, rate in (("/robot/pose", 1000), ("/camera/left/color/compressed", 30))
        ),
        "size_over_raw": round(bag.files[0].stat().st_size / raw_bytes, 3),
        "warnings": bag.labels["warnings"],
    }


def main() -> int:
    """Measure, and fail if anything was dropped or the load fell short."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=positive, default=30, help="to record (default: 30)")
    parser.add_argument("--best-effort", action="store_true", help="cameras that never resend")
    add_json(parser)
    arguments = parser.parse_args()
    go_private()
    with TemporaryDirectory() as folder:
        report = measure(Path(folder), arguments.seconds, arguments.best_effort)
    if arguments.json:
        print_json(report)
    else:
        rows = [[topic, *figures.values()] for topic, figures in report.pop("topics").items()]
        print_table([["topic", "Hz", "sent", "dropped"], *rows])
        print()
        print_table([[key.replace("_", " "), value] for key, value in report.items()])
    faults = report["dropped"] + report["depth_frames_changed"]
    return int(faults > 0 or not report["publishers_kept_their_rates"])


if __name__ == "__main__":
    sys.exit(main())
