"""An arm's joints as one stream, and the poses of its tool where its model is known."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.files.paths import presets
from copilot_core.robot.arm import Arm, load_arm
from copilot_core.robot.kinematics import Chain
from copilot_data.bags.reading.logs import Log
from copilot_data.bags.resample import resample
from copilot_data.bags.streams import Stream
from copilot_data.mapping.clocks import Clock
from copilot_data.mapping.map_file import MapEntry

_UR = ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
_FRANKA = re.compile(r"((?:\w+_)?(?:fr3|panda))_joint1")  # The two have the same geometry.
_BEYOND_RANGE = 0.25  # rad, which also covers the Panda's other limits


def join(logs: dict[str, Log], topic: str, clock: Clock) -> Stream | None:
    """Return the joints that ever report a number, at the stamps of the one that does most often.

    Several drivers may share a topic, each with its own names and rate.
    """
    streams = {
        name: clock.stream(log._replace(kind="joints"), topic, headed=True)
        for name, log in logs.items()
        if np.isfinite(log.values).any()
    }
    if not streams:
        return None
    names = sorted(streams, key=lambda name: -len(logs[name].stamps))
    fastest = max(streams.values(), key=lambda stream: len(stream.stamps))
    values = np.hstack([resample(streams[name], fastest.stamps) for name in names])
    return replace(fastest, values=values, names=tuple(names))


def named_arm(names: tuple[str, ...], robot: str) -> str:
    """Return the shipped arm that the joints' names or the label `robot` tell of, if any."""
    if any(map(_FRANKA.fullmatch, names)):
        return "fr3"
    words = {word for name in (*names, robot) for word in name.lower().split("_")}
    return next((arm for arm in presets("arms") if arm in words), "")


def fits(joints: Stream, arm: str) -> bool:
    """Return whether the names tell which joints are the arm's, and they keep to its ranges."""
    own = _arm_joints(joints.names, arm)
    return own is not None and _beyond(joints, own, arm).max() <= _BEYOND_RANGE


def _angles(joints: Stream, own: list[str]) -> Array:
    return joints.values[:, [joints.names.index(name) for name in own]]


def _beyond(joints: Stream, own: list[str], arm: str) -> Array:
    (low, high), angles = _model(arm).column("range"), _angles(joints, own)
    return np.maximum(low - angles, angles - high).max(axis=0)


def _arm_joints(names: tuple[str, ...], arm: str) -> list[str] | None:
    """Return the arm's own joints from its base outwards, if their names tell which they are."""
    count = len(_model(arm).joints)
    numbered = [rf"(.*_)?(joint|j|a|q)_?{number + 1}" for number in range(count)]
    for patterns in ([rf"(.*_)?{name}(_joint)?" for name in _UR], numbered):
        own = [name for name in names if "finger" not in name]
        found = [[name for name in own if re.fullmatch(p, name, re.I)] for p in patterns]
        if len(found) == count and all(len(matches) == 1 for matches in found):
            return [matches[0] for matches in found]
    return None


def to_poses(path: Path, role: str, topic: str, joints: Stream, source: MapEntry) -> Stream:
    """Return the poses of the flange of `source.arm`, in the frame of its own base."""
    from scipy.spatial.transform import Rotation  # Slow to import, and few bags need it.

    chain = Chain(model := _model(source.arm), 0.0)
    own = list(source.joints) or _arm_joints(joints.names, source.arm) or []
    if len(own) != len(model.joints) or not set(own) <= set(joints.names):
        raise UserError(
            f"{path}: {topic} has the joints {', '.join(joints.names)}. Name the "
            f"{len(model.joints)} of the {model.name} from its base outwards, with `joints: [...]` "
            f"under {role} in --map."
        )
    if (beyond := _beyond(joints, own, source.arm)).max() > _BEYOND_RANGE:
        raise UserError(
            f"{path}: on {topic}, {own[beyond.argmax()]} goes {beyond.max():.2g} rad beyond the "
            f"range of the {model.name}. Check `arm`, `joints` and `angle` under {role} in --map."
        )
    flange = chain.forward(_angles(joints, own))
    values = np.hstack([flange.position, Rotation.from_matrix(flange.axes).as_quat()])
    frame = f"{match[1]}_link0" if (match := _FRANKA.fullmatch(own[0])) else "base"
    return Stream("pose", joints.stamps, values, joints.invalid, joints.received, frame)


@cache
def _model(arm: str) -> Arm:
    return load_arm(arm)
