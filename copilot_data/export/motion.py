"""The numbers of an episode: the action, the operator's command, and what the robot sensed."""

import numpy as np

from copilot_core.arrays import Array
from copilot_data.bags.resample import resample
from copilot_data.bags.streams import Stream
from copilot_data.export.bag_topics import BagTopics
from copilot_data.export.model import BY_POLICY, Feature, Kind
from copilot_data.export.table import POSE, POSE_UNITS, QuaternionSigns, Table, unflipped
from copilot_data.mapping.topic_map import joint_topics

_JOINT_UNITS = {"position": "rad or m", "velocity": "rad/s or m/s", "effort": "N m or N"}
_ABOUT = {
    "action": "the executed target of the fingertips: after the copilot and the limits",
    "state": "the measured pose of the fingertips",
    "operator_command": "where the operator asked the fingertips to be",
    "operator_joints": "where the operator asked each joint to be",
    "wrench": "force and torque of the surroundings on the tool",
    "parts": "the parts' poses as perceived",
    "engaged": "whether the operator held the deadman",
} | {
    f"joint_{field}": f"each joint's measured {field}; a sliding joint has the second unit"
    for field in _JOINT_UNITS
}
_JOINT_FEATURES = (
    *(("robot/joint_states", f"joint_{field}", field) for field in _JOINT_UNITS),
    ("operator/joint_states", "operator_joints", "position"),
)
_WRENCH = ("fx", "fy", "fz", "tx", "ty", "tz")
_IN_JOINT_SPACE = {
    "action": "where each joint was sent; a sliding joint has the second unit",
    "state": _ABOUT["joint_position"],
}


class Motion:
    """Adds a bag's streams, by their roles, to a table."""

    def __init__(self, table: Table, source: BagTopics, sides: QuaternionSigns) -> None:
        self._table, self._source, self._sides = table, source, sides
        self._roles = source.roles

    def add_all(self) -> None:
        """Add all that the bag has."""
        if "robot/pose" in self._roles:
            self._add_poses()
        else:
            self._add_joint_space()
        if engaged := self._roles.get("operator/engaged"):
            feature = Feature("engaged", "extra", "bool", (), _ABOUT["engaged"])
            self._table.add(feature, self._flags(engaged))
        if by_policy := self._source.survey.by_policy():
            self._table.add(BY_POLICY, self._flags(by_policy))
        self._add_wrench()
        self._add_joints()
        self._add_parts()

    def _add_poses(self) -> None:
        """Add `action`, `state` and `operator_command`, whose rotations all start on one side."""
        table, roles = self._table, self._roles
        command, measured = roles["operator/pose"], roles["robot/pose"]
        executed, ahead = roles.get("robot/command") or roles.get("target/pose") or command, 0
        if executed is measured:  # An action that equals the state would teach standing still.
            ahead = 10**9 // table.rate
            table.notes.append("command and pose are one topic, so action is the next step's pose")
        elif "robot/command" not in roles:
            stand_in = "operator/pose" if executed is command else "target/pose"
            table.notes.append(f"there is no robot/command, so action is {stand_in}")
        engaged = roles.get("operator/engaged")
        moving = self._flags(self._source.survey.following() or engaged)
        table.require_overlap("the executed target", executed.stamps, "or name another in --map")
        action = self._sides.align("action", self._paused(executed, moving, ahead))
        state = unflipped(resample(measured, table.times), action[0, 3:])
        commanded = unflipped(self._paused(command, self._flags(engaged)), action[0, 3:])
        asked, opening = self._grippers()
        # While it holds, the bridge keeps the grip, whatever the operator asks.
        passed = np.maximum.accumulate(np.where(moving, np.arange(len(moving)), 0))
        grip = None if asked is None else asked[passed]
        self._add_pose("action", "action", executed, action, grip)
        self._add_pose("state", "observation", measured, state, opening)
        self._add_pose("operator_command", "extra", command, commanded, asked)
        if measured is not command:
            table.note_silence("state", measured.stamps)

    def _add_joint_space(self) -> None:
        """Add `action` and `state` for a bag that has joints and no pose."""
        table, (asked, opening) = self._table, self._grippers()
        leader, arm = (self._roles.get(f"{who}/joint_states") for who in ("operator", "robot"))
        table.notes.append("there is no pose, so action and state are joint positions")
        if not (leader and arm):
            table.notes.append("there is one set of joints, so action is their next step")
        ahead = 0 if leader and arm else 10**9 // table.rate
        leader, arm = leader or arm, arm or leader
        assert leader and arm
        # A finger's joint comes as the gripper, from 0 to 1, if the map names it as that.
        entries = self._source.topic_map.sources
        fingers = (
            {"gripper", *(entry.joint for entry in entries.values())}
            if asked is not None
            else set()
        )
        for name, stream, later, grip in (
            ("action", leader, ahead, asked),
            ("state", arm, 0, opening),
        ):
            ordered = arm.names if set(arm.names) == set(stream.names) else stream.names
            names = tuple(joint for joint in ordered if joint not in fingers)
            values = resample(stream, table.times + later)[:, [*map(stream.names.index, names)]]
            units = (_JOINT_UNITS["position"],) * len(names)
            if grip is not None:
                names, units, values = (*names, "gripper"), (*units, "1"), np.hstack([values, grip])
            kind: Kind = "action" if name == "action" else "observation"
            about = _IN_JOINT_SPACE[name]
            table.add(Feature(name, kind, "float32", (len(names),), about, names, units), values)
            table.add_stamps(name, stream.stamps)

    def _add_wrench(self) -> None:
        table = self._table
        if stream := self._roles.get("robot/wrench"):
            table.note_silence("wrench", stream.stamps)
            units = ("N",) * 3 + ("N m",) * 3
            feature = _vector("wrench", "observation", _WRENCH, units)
            table.add(feature, resample(stream, table.times), stream.frame)
            table.add_stamps("wrench", stream.stamps)

    def _add_joints(self) -> None:
        """Add each of the joints' positions, velocities and efforts that the arm reports."""
        table, checked = self._table, self._source.checked
        topics = joint_topics(checked.contents, self._source.topic_map) | checked.topics
        self._source.used.update(topics.values())
        for role, name, field in _JOINT_FEATURES:
            if role not in topics or not table.keeps(name, "joints"):
                continue
            if (stream := checked.sources.joints(role, topics[role], field)) is None:
                continue
            kind: Kind = "observation" if role == "robot/joint_states" else "extra"
            units = (_JOINT_UNITS[field],) * len(stream.names)
            table.add(_vector(name, kind, stream.names, units), resample(stream, table.times))
            if name == "joint_position":
                table.require_overlap("joints", stream.stamps, "or give --without joints")
                checked.require_heard(topics[role], stream.stamps, "; or give --without joints")
                table.note_silence("joints", stream.stamps)
                table.add_stamps(name, stream.stamps)

    def _add_parts(self) -> None:
        table = self._table
        found = {p: s for p in ("fixed", "held") if (s := self._roles.get(f"scene/{p}_pose"))}
        if found:
            names = tuple(f"{part}_{name}" for part in found for name in POSE)
            poses = [self._sides.align(p, resample(s, table.times)) for p, s in found.items()]
            feature = _vector("parts", "observation", names, POSE_UNITS * len(found))
            last = list(found.values())[-1]
            table.add(feature, np.hstack(poses), last.frame)
            table.add_stamps("parts", last.stamps)

    def _add_pose(
        self, name: str, kind: Kind, stream: Stream, poses: Array, gripper: Array | None
    ) -> None:
        feature = _vector(name, kind, POSE, POSE_UNITS)
        if gripper is not None:
            feature = _vector(name, kind, (*POSE, "gripper"), (*POSE_UNITS, "1"))
            poses = np.hstack([poses, gripper])
        self._table.add(feature, poses, stream.frame)
        self._table.add_stamps(name, stream.stamps)

    def _flags(self, stream: Stream | None) -> Array:
        if stream is None:
            return np.ones(len(self._table.times), bool)
        return stream.values[self._table.latest(stream.stamps), 0] > 0.5

    def _paused(self, stream: Stream, moving: Array, ahead: int = 0) -> Array:
        """Resample a command. It is held in a pause of any length, not only across a long gap."""
        times = self._table.times + ahead
        newest = stream.stamps[self._table.latest(stream.stamps, times)]
        return resample(stream, np.where(moving, np.maximum(times, newest), newest))

    def _grippers(self) -> tuple[Array | None, Array | None]:
        """Return the commanded and the measured opening. Each stands in for the other."""
        table = self._table
        asked, measured = (self._roles.get(f"{who}/gripper") for who in ("operator", "robot"))
        if not (asked or measured):
            return None, None
        if asked is None:
            table.notes.append("there is no operator/gripper, so the measured opening stands in")
        if measured is None:
            table.notes.append("there is no robot/gripper, so the commanded opening stands in")
        commanded, felt = ("operator" if asked else "robot"), ("robot" if measured else "operator")
        return self._opening(f"{commanded}/gripper"), self._opening(f"{felt}/gripper")

    def _opening(self, role: str) -> Array:
        stream = self._roles[role]
        return stream.values[self._table.latest(stream.stamps)]


def _vector(name: str, kind: Kind, names: tuple[str, ...], units: tuple[str, ...]) -> Feature:
    return Feature(name, kind, "float32", (len(names),), _ABOUT[name], names, units)
