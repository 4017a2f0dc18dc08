"""Bags made without ROS: from arrays, or from the simulated demonstrator."""

import numpy as np

from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from copilot_core.topics import TYPES
from copilot_data.bags.reading.messages import RawMessage, typestore
from copilot_data.bags.writing.episode_writer import EpisodeWriter
from sim_training.rig import Rig, Setup
from sim_training.world.judge import Outcome
from surrogate.pilots import find_pilots

EPOCH = 1_700_000_000 * 10**9
POSE = "geometry_msgs/msg/PoseStamped"


def make(name, *fields):
    return typestore().types[name.replace("/", "/msg/")](*fields)


def serialise(kind, stamp, values):
    header = make("std_msgs/Header", make("builtin_interfaces/Time", *divmod(stamp, 10**9)), "base")
    values = [float(value) for value in values]
    if kind == POSE:
        point = make("geometry_msgs/Point", *values[:3])
        body = [make("geometry_msgs/Pose", point, make("geometry_msgs/Quaternion", *values[3:]))]
    elif kind.endswith("WrenchStamped"):
        halves = [make("geometry_msgs/Vector3", *half) for half in (values[:3], values[3:])]
        body = [make("geometry_msgs/Wrench", *halves)]
    elif kind.endswith("JointState"):
        body = [["gripper"], np.array(values), np.zeros(0), np.zeros(0)]
    else:
        return bytes(typestore().serialize_cdr(make("std_msgs/Bool", bool(values[0])), kind))
    return bytes(typestore().serialize_cdr(typestore().types[kind](header, *body), kind))


def write_bag(folder, streams, **labels):
    """Write {topic: (seconds, rows)}. A topic that is not one of ours is a pose."""
    writer = EpisodeWriter(folder)
    for topic, (seconds, rows) in streams.items():
        kind = next((kind for name, kind in TYPES.items() if topic.endswith(name)), POSE)
        for second, row in zip(seconds, rows, strict=True):
            stamp = EPOCH + round(second * 1e9)
            writer.write(RawMessage(f"/{topic}", kind, stamp, serialise(kind, stamp, row)))
    return writer.finish(labels)


def line(seconds, rate=30, speed=0.01):
    """A pose stream that moves along x at a steady speed."""
    times = np.arange(round(seconds * rate) + 1) / rate
    return times, [[speed * t, 0, 0, 0, 0, 0, 1] for t in times]


def demonstrate(folder, episodes, seed=0, without=(), labelled=True):
    task = load_task("peg")
    pilot = find_pilots("demonstrator", task)["demonstrator"]
    rig = Rig(Setup(task, load_robot("gripper")), pilot, episodes, seed)
    frames, lengths = [], np.zeros(episodes, int)
    while rig.running.any():
        lengths += rig.running
        rig.step()
        sensed = rig.cell.sensed
        frames.append(
            {
                "operator/pose": np.hstack(rig.command.pose),
                "operator/gripper": rig.command.gripper,
                "robot/pose": np.hstack(sensed.tool),
                "robot/gripper": sensed.gripper,
                "robot/wrench": sensed.wrench,
                "scene/fixed_pose": np.hstack(sensed.fixed),
                "scene/held_pose": np.hstack(sensed.held),
            }
        )
    for i, length in enumerate(lengths):
        streams = {
            topic: (np.arange(length) / 15, [frame[topic][i] for frame in frames[:length]])
            for topic in frames[0]
            if topic not in without
        }
        outcome = "success" if rig.cell.judge.outcome[i] == Outcome.SUCCESS else "failure"
        write_bag(folder, streams, **({"task": "peg", "outcome": outcome} if labelled else {}))
    return folder
