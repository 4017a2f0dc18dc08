"""Bags whose every value is a known function of time, and the export command in this process."""

import io
import json
from contextlib import redirect_stdout

import numpy as np
from scipy.spatial.transform import Rotation

from copilot_cli.main import make_parser
from copilot_core.topics import TYPES
from copilot_data.bags.reading.messages import RawMessage, typestore
from copilot_data.bags.writing.episode_writer import EpisodeWriter
from copilot_data.bags.writing.frames import image_message, info_message

from support.bags import EPOCH, POSE, make, serialise

SENTENCE = "Put the peg in the hole, naïvely."
LABELS = {"task": "peg", "sentence": SENTENCE, "robot": "fr3", "operator": "ada"}
CORRECTION, LAG = (0, 0.003, 0), (0, 0, -0.001)  # of the target and the tool, from the command
CAMERA_RATE, CAMERA_DELAY = 30, -0.004
MATRIX = [[60, 0, 31.5], [0, 60, 23.5], [0, 0, 1]]


def pose_at(seconds, offset=(0, 0, 0), heading=0.0):
    """Pointing down, moving along x, and turning by more than half a circle in two seconds."""
    t = np.asarray(seconds, float)
    position = np.column_stack([0.4 + 0.02 * t, 0 * t, 0.2 + 0 * t]) + offset
    half = (heading + 2 * t) / 2
    return np.hstack([position, np.column_stack([np.cos(half), np.sin(half), 0 * t, 0 * t])])


def wrench_at(seconds):
    return np.outer(seconds, [1, 2, 3, 0.1, 0.2, 0.3])


def joints_at(seconds):
    return np.outer(seconds, [0.1, 0.2, 0.3])


def gripper_at(seconds):
    return np.where(np.asarray(seconds) < 0.95, 1.0, 0.25)[:, None]


def color_of(number, size=(64, 48)):
    """Red tells the frame, green the column and blue the row."""
    columns, rows = np.meshgrid(*(np.linspace(40, 200, side) for side in size))
    return np.dstack([np.full_like(rows, 20 + 16 * (number % 14)), columns, rows]).astype("u1")


def depth_of(number, dtype="uint16", size=(64, 48)):
    """Noise over the whole range, which nothing lossy keeps."""
    depth = np.random.default_rng(number).integers(0, 2**16, size[::-1]).astype("uint16")
    if dtype == "uint16":
        return depth
    return np.where(depth < 500, np.nan, depth / 7001).astype("float32")


def frame_at(seconds):
    """The number of the newest frame."""
    return np.floor((np.asarray(seconds) - CAMERA_DELAY) * CAMERA_RATE).astype(int)


def same_rotations(one, other):
    return (Rotation.from_quat(one).inv() * Rotation.from_quat(other)).magnitude().max() < 1e-5


def ticks(seconds, rate):
    return np.arange(round(seconds * rate) + 1) / rate


def stamp_of(second):
    return EPOCH + round(second * 1e9)


def header(stamp, frame=""):
    return make("std_msgs/Header", make("builtin_interfaces/Time", *divmod(stamp, 10**9)), frame)


def message(topic, kind, stamp, *fields):
    body, kind = make(kind, *fields), kind.replace("/", "/msg/")
    return RawMessage(topic, kind, stamp, bytes(typestore().serialize_cdr(body, kind)))


def stream(topic, seconds, rows):
    """Messages of one of our topics. Any other is a pose."""
    kind = TYPES.get(topic, POSE)
    return [
        RawMessage(f"/{topic}", kind, stamp, serialise(kind, stamp, row))
        for stamp, row in zip(map(stamp_of, seconds), rows, strict=True)
    ]


def joint_states(seconds, names=("j1", "j2", "j3"), order=(0, 1, 2), topic="/robot/joint_states"):
    order, speeds = list(order), joints_at([1])[0]
    return [
        message(
            topic,
            "sensor_msgs/JointState",
            stamp_of(t),
            *(header(stamp_of(t)), [names[i] for i in order], row[order], speeds[order], row[:0]),
        )
        for t, row in zip(seconds, joints_at(seconds), strict=True)
    ]


def motion(seconds=2.0, heading=0.0, sign=1):
    """Each topic's messages. Every third quaternion has the other sign."""
    t = ticks(seconds, 50)

    def poses(topic, offset):
        rows = pose_at(t, offset, heading) * [1, 1, 1, sign, sign, sign, sign]
        rows[1::3, 3:] *= -1
        return stream(topic, t, rows)

    return {
        "operator/pose": poses("operator/pose", (0, 0, 0)),
        "robot/command": poses("robot/command", CORRECTION),
        "robot/pose": poses("robot/pose", LAG),
        "operator/gripper": stream("operator/gripper", t, gripper_at(t)),
        "robot/gripper": stream("robot/gripper", t, 0.9 * gripper_at(t)),
        "operator/engaged": stream("operator/engaged", t, np.ones((len(t), 1))),
        "robot/wrench": stream("robot/wrench", t, wrench_at(t)),
        "robot/joint_states": joint_states(t),
        "scene/fixed_pose": stream("scene/fixed_pose", [0], [[0.5, 0.1, 0, 0, 0, 0, 1]]),
        "scene/held_pose": poses("scene/held_pose", (0, 0, -0.03)),
    }


def camera(name, seconds=2.0, depth=None, size=(64, 48)):
    stamps = [stamp_of(t + CAMERA_DELAY) for t in ticks(seconds, CAMERA_RATE)]
    topics = {
        f"{name}/color": [image_message(name, s, color_of(n, size)) for n, s in enumerate(stamps)],
        f"{name}/info": [info_message(name, stamps[0], *size, MATRIX)],
        f"{name}/pose": stream(f"camera/{name}/pose", [0], [[1, 0, 0.5, 0, 1, 0, 0]]),
    }
    if depth:
        frames = [image_message(name, s, depth_of(n, depth, size)) for n, s in enumerate(stamps)]
        topics[f"{name}/depth"] = frames
    return topics


def record(folder, topics, **labels):
    """Write a bag topic by topic, which is the worst order for a reader."""
    writer = EpisodeWriter(folder)
    for messages in topics.values():
        for raw in messages:
            writer.write(raw)
    return writer.finish(LABELS | {"outcome": "success"} | labels)


def session(folder):
    """Two successes of 31 and 16 steps with a failure between them, seen by two cameras."""

    def topics(seconds, **how):
        cameras = camera("wrist", seconds, "uint16") | camera("scene", seconds, "float32")
        return motion(seconds, **how) | cameras

    record(folder, topics(2), copilot="peg", gain="1.0")
    record(folder, topics(0.2), outcome="failure")
    record(folder, topics(1, sign=-1), operator="bo", sentence="Again.", generated="true")
    return folder


def export(bags, out, kind, *flags):
    """Run the command and return its report."""
    words = ["export", bags, "--format", kind, "--out", out, "--json", *flags]
    arguments = make_parser().parse_args(list(map(str, words)))
    with redirect_stdout(io.StringIO()) as printed:
        arguments.execute(arguments)
    return json.loads(printed.getvalue())
