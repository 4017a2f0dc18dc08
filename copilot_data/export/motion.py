"""The numbers of an episode: the action, the operator's command, and what the robot sensed."""

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_data.export.model import BY_POLICY, Feature, Kind
from copilot_data.export.source import Source
from copilot_data.export.survey import JOINT_FIELDS
from copilot_data.export.table import POSE, POSE_UNITS, Sides, Table, unflipped
from copilot_data.resample import resample
from copilot_data.streams import Stream

_ABOUT = {
    "action": "the executed target of the fingertips: after the copilot and the limits",
    "state": "the measured pose of the fingertips",
    "operator_command": "where the operator asked the fingertips to be",
    "wrench": "force and torque of the surroundings on the tool",
    "parts": "the parts' poses as perceived",
    "engaged": "whether the operator held the deadman",
} | {
    f"joint_{field}": f"each joint's measured {field}; a sliding joint has the second unit"
    for field in JOINT_FIELDS
}
_WRENCH = ("fx", "fy", "fz", "tx", "ty", "tz")
_WIDEST_JOINT = 8 * np.pi  # rad. A wrist that turns without end may pass a few turns.
_JOINT_UNITS = {"position": "rad or m", "velocity": "rad/s or m/s", "effort": "N m or N"}


class Motion:
    """Adds a bag's streams, by their roles, to a table."""

    def __init__(self, table: Table, source: Source, sides: Sides) -> None:
        self._table, self._source, self._sides = table, source, sides
        self._roles = source.roles

    def add_all(self) -> None:
        """Add all that the bag has."""
        self._add_poses()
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
        wish = unflipped(self._paused(command, self._flags(engaged)), action[0, 3:])
        asked, opening = self._grippers()
        # While it holds, the bridge keeps the grip, whatever the operator asks.
        passed = np.maximum.accumulate(np.where(moving, np.arange(len(moving)), 0))
        grip = None if asked is None else asked[passed]
        self._add_pose("action", "action", executed, action, grip)
        self._add_pose("state", "observation", measured, state, opening)
        self._add_pose("operator_command", "extra", command, wish, asked)
        if measured is not command:
            table.note_silence("state", measured.stamps)
        if engaged:
            feature = Feature("engaged", "extra", "bool", (), _ABOUT["engaged"])
            table.add(feature, self._flags(engaged))
        if by_policy := self._source.survey.by_policy():
            table.add(BY_POLICY, self._flags(by_policy))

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
        table = self._table
        for field in JOINT_FIELDS:
            name, streams = f"joint_{field}", self._source.survey.joints(field)
            if not streams or not table.keeps(name, "joints"):
                continue
            values: dict[str, Array] = {}
            for names, stream in sorted(streams.items(), key=lambda item: -len(item[1].stamps)):
                for joint, column in zip(names, resample(stream, table.times).T, strict=True):
                    values.setdefault(joint, column)
            units = (_JOINT_UNITS[field],) * len(values)
            feature = _vector(name, "observation", tuple(values), units)
            table.add(feature, self._in_radians(np.stack(list(values.values()), axis=1), field))
            if field == "position":
                stamps = max((stream.stamps for stream in streams.values()), key=len)
                table.require_overlap("joints", stamps, "or give --without joints")
                table.note_silence("joints", stamps)
                table.add_stamps(name, stamps)

    def _in_radians(self, values: Array, field: str) -> Array:
        entry = self._source.topic_map.sources.get("robot/joint_states")
        if entry and entry.angle == "deg":
            return values if field == "effort" else np.radians(values)
        if field == "position" and (widest := np.abs(values).max()) > _WIDEST_JOINT:
            topic = self._source.topic("robot/joint_states")
            raise UserError(
                f"{self._table.path}: on {topic}, a joint reaches {widest:.0f} rad. If those are "
                f"degrees, write `robot/joint_states: {{topic: {topic}, angle: deg}}` in --map; "
                "or give --without joints."
            )
        return values

    def _add_parts(self) -> None:
        table = self._table
        found = {p: s for p in ("fixed", "held") if (s := self._roles.get(f"scene/{p}_pose"))}
        if found and table.keeps("parts"):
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
        if not (asked or measured) or not table.keeps("gripper"):
            return None, None
        if asked is None:
            table.notes.append("there is no operator/gripper, so the measured opening stands in")
        if measured is None:
            table.notes.append("there is no robot/gripper, so the commanded opening stands in")
        wish, felt = ("operator" if asked else "robot"), ("robot" if measured else "operator")
        return self._opening(f"{wish}/gripper"), self._opening(f"{felt}/gripper")

    def _opening(self, role: str) -> Array:
        stream = self._roles[role]
        values, widest = stream.values[self._table.latest(stream.stamps)], stream.values.max()
        # Ours may stay nearly shut all episode. Others count in metres, millimetres or percent.
        if widest > 1.05 or (0 < widest < 0.5 and role in self._source.topic_map):
            note = "the gripper does not run from 0 to 1, so its widest value is taken as open"
            self._table.notes.append(note)
            values = values / widest
        return np.clip(values, 0, 1)


def _vector(name: str, kind: Kind, names: tuple[str, ...], units: tuple[str, ...]) -> Feature:
    return Feature(name, kind, "float32", (len(names),), _ABOUT[name], names, units)
