"""A live bag's inputs, run again through the policy step as training runs it."""

import json
from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.bundle import Copilot
from copilot_core.command import Command
from copilot_core.errors import UserError
from copilot_core.geometry import Pose
from copilot_core.policy_step import Inputs, PolicySpec, unpack_memory
from copilot_core.topics import OPENING, POLICY_INPUTS
from copilot_data.bags.bag import Bag
from copilot_data.bags.streams import Contents, decode, read_contents
from copilot_data.mapping.topic_map import matching


class Replayed(NamedTuple):
    """The residuals of each policy step that could be replayed: (steps, 6), before the gain."""

    live: Array
    replayed: Array
    skipped: int  # steps of which the recorder missed an input


def replay_residuals(bag: Bag, copilot: Copilot) -> Replayed:
    """Recompute a bag's residuals from its raw messages.

    The memory comes from the bag only where a run of steps begins. After that the replay keeps
    its own, so a difference in any step would grow rather than hide.
    """
    contents = read_contents(bag)
    status_topics = matching(list(contents.types), "copilot/status")
    if not status_topics:
        raise UserError(f"{bag.path} has no topic copilot/status: give an assisted episode.")
    live, replayed, skipped, last_step = [], [], 0, -1
    for raw in bag.messages():
        if raw.topic != status_topics[0]:
            continue
        said = {pair.key: pair.value for pair in decode(bag, raw).values}
        if "memory" not in said:  # The copilot was disengaged at this step.
            continue
        if said["policy"] != copilot.manifest.policy_sha256:
            raise UserError(f"{bag.path} was assisted by another copilot: give that one.")
        if (inputs := _inputs(contents, said)) is None:
            skipped += 1
            continue
        if int(said["step"]) != last_step + 1:
            if "spec" in said:  # The session's task and robot need not be those of its training.
                copilot = copilot.under(PolicySpec.model_validate_json(said["spec"]))
            memory = unpack_memory(json.loads(said["memory"]), inputs)
        memory, last_step = copilot.step(inputs, memory), int(said["step"])
        live.append(json.loads(said["residual"]))
        replayed.append(memory.residual[0])
    return Replayed(np.reshape(live, (-1, 6)), np.reshape(replayed, (-1, 6)), skipped)


def _inputs(contents: Contents, said: dict[str, str]) -> Inputs | None:
    rows = {"robot/wrench": np.zeros((1, 6))}  # A copilot that uses no force names none.
    for topic in (topic for topic in (*POLICY_INPUTS, OPENING) if topic in said):
        streams = [contents.streams[name] for name in matching(list(contents.streams), topic)]
        if not streams or not (used := streams[0].stamps == int(said[topic])).any():
            return None
        rows[topic] = streams[0].values[used]

    def pose(topic: str) -> Pose:
        position, rotation = np.split(rows[topic], [3], axis=1)
        return Pose(position, rotation / np.linalg.norm(rotation))

    command = Command(pose("operator/pose"), rows["operator/gripper"])
    scene = ("scene/fixed_pose", "scene/held_pose")  # which a copilot may do without
    parts = [pose(topic if topic in rows else "robot/pose") for topic in scene]
    rest = float(said["scene_age"]), rows.get(OPENING), float(said.get("last_gain", 1))
    return Inputs(command, pose("robot/pose"), rows["robot/wrench"], parts[0], parts[1], *rest)
