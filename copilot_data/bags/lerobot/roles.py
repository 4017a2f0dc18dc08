"""Which columns of a LeRobot dataset play which of our roles."""

import re
from typing import Literal

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError, suggest
from copilot_core.files.config import Config
from copilot_core.topics import JOINTS, POSE, TYPES, WRENCH
from copilot_data.bags.reading.lerobot import Dataset

Form = Literal["xyzw", "wxyz", "rotvec", "rpy"]
LEADER, ARM = "operator/joint_states", "robot/joint_states"
KINDS = {
    role: TYPES.get(role, JOINTS)
    for role in (
        *("operator/pose", "operator/gripper", "operator/engaged", "robot/command", LEADER),
        *(
            "robot/pose",
            "robot/gripper",
            "robot/wrench",
            ARM,
            "scene/fixed_pose",
            "scene/held_pose",
        ),
    )
}
_ROTATIONS: dict[tuple[str, ...], Form] = {
    ("qx", "qy", "qz", "qw"): "xyzw",
    ("wx", "wy", "wz"): "rotvec",  # as LeRobot's own kinematics write it
    ("roll", "pitch", "yaw"): "rpy",
}
_WRENCH = ("fx", "fy", "fz", "tx", "ty", "tz")
_STATE, _ACTION = "observation.state", "action"
_EXAMPLE = "`features: {{{role}: {{key: {key}, columns: [0, 1, 2, 3, 4, 5], rotation: rotvec}}}}`"


class Columns(Config):
    """One entry of a map's `features`."""

    key: str
    columns: tuple[int | str, ...] = ()  # names, or numbers from 0; by default, all
    rotation: Form | None = None  # what a pose's columns hold after x, y and z
    angle: Literal["rad", "deg"] = "rad"  # of that rotation

    def numbers(self, dataset: Dataset) -> list[int]:
        """Return the columns' numbers, or refuse."""
        if self.key not in dataset.names:
            cure = suggest(self.key, dataset.names)
            raise UserError(
                f"{dataset.folder} has no feature {self.key}, which --map names. {cure}"
            )
        names = dataset.names[self.key]
        known = {name: i for i, name in enumerate(names)} | {i: i for i in range(len(names))}
        if absent := [column for column in self.columns if column not in known]:
            raise UserError(
                f"{dataset.folder}: {self.key} has no column {absent[0]}, which --map names. It "
                f"has {', '.join(names)}."
            )
        return [known[column] for column in self.columns or names]

    def values(self, role: str, rows: Array) -> Array:
        """Return the chosen columns as a topic has them. A row that is no number stays one."""
        if KINDS[role] != POSE or self.rotation == "xyzw":
            return rows
        if self.rotation == "wxyz":
            return rows[:, [0, 1, 2, 4, 5, 6, 3]]
        from scipy.spatial.transform import Rotation  # Slow to import, and bags need none of it.

        angles, degrees = np.nan_to_num(rows[:, 3:], posinf=0, neginf=0), self.angle == "deg"
        if self.rotation == "rpy":
            turn = Rotation.from_euler("xyz", angles, degrees=degrees)
        else:
            turn = Rotation.from_rotvec(angles, degrees=degrees)
        return np.hstack([rows[:, :3], turn.as_quat() + 0 * rows[:, 3:].sum(1, keepdims=True)])


def assign(dataset: Dataset, given: dict[str, Columns]) -> dict[str, Columns]:
    """Return the columns of each role: those that are given, and those that their names tell."""
    own = "operator_command" if dataset.ours else _ACTION
    roles: dict[str, Columns] = {}
    for key, who, joints in ((_STATE, "robot", ARM), (own, "operator", LEADER)):
        key = key if key in dataset.names else _ACTION if who == "operator" else ""
        if key in dataset.names:
            roles |= _of_arm(
                dataset, key, who, joints, bool({f"{who}/pose", joints} & given.keys())
            )
    if own in dataset.names and dataset.ours:
        roles |= _pose(dataset, _ACTION, "robot/command")
    for part in ("fixed", "held"):
        roles |= _pose(dataset, "observation.environment_state", f"scene/{part}_pose", f"{part}_")
    for key, names in dataset.names.items():
        if key.startswith("observation") and set(_WRENCH) <= set(names):
            roles["robot/wrench"] = Columns(key=key, columns=_WRENCH)
    others = {ARM: "observation.joint_position", LEADER: "operator_joints"}
    for role, key in (others | {"operator/engaged": "engaged"}).items():
        if key in dataset.names and dataset.ours:
            roles.setdefault(role, Columns(key=key))
    roles |= given
    for role, entry in roles.items():
        _require_size(dataset, role, entry)
    return roles


def _words(dataset: Dataset, key: str) -> dict[str, str]:
    """Return a feature's columns by their plain names: `ee.x` and `x.pos` are both `x`."""
    plain = re.compile(r"^(ee|eef|tcp)[._]|[._]pos$")
    return {plain.sub("", name.lower()): name for name in dataset.names.get(key, ())}


def _pose(dataset: Dataset, key: str, role: str, prefix: str = "") -> dict[str, Columns]:
    words = _words(dataset, key)
    for parts, form in _ROTATIONS.items():
        wanted = [prefix + part for part in (*"xyz", *parts)]
        if set(wanted) <= words.keys():
            return {
                role: Columns(key=key, columns=tuple(map(words.__getitem__, wanted)), rotation=form)
            }
    return {}


def _of_arm(dataset: Dataset, key: str, who: str, joints: str, mapped: bool) -> dict[str, Columns]:
    words, roles = _words(dataset, key), _pose(dataset, key, f"{who}/pose") if not mapped else {}
    fingers = [name for word, name in words.items() if "gripper" in word]
    rest = [word for word in words if "gripper" not in word and word not in _WRENCH]
    if not (roles or mapped):
        if any(re.fullmatch(r"\d+|motor_\d+|(.*[._])?(delta_?|d|v)?[xyz]", word) for word in rest):
            raise UserError(
                f"{dataset.folder}: the names of {key} ({', '.join(words.values())}) do not say "
                f"whether it is a pose or joints. Say so in --map, as in "
                f"{_EXAMPLE.format(role=f'{who}/pose', key=key)}."
            )
        roles[joints] = Columns(key=key, columns=tuple(words[word] for word in rest))
    if len(fingers) == 1:
        roles[f"{who}/gripper"] = Columns(key=key, columns=(fingers[0],))
    elif fingers and not mapped:
        raise UserError(
            f"{dataset.folder}: {key} has the grippers {' and '.join(fingers)}. Name one arm's "
            "columns under `features` in --map."
        )
    return roles


def _require_size(dataset: Dataset, role: str, entry: Columns) -> None:
    count, kind = len(entry.numbers(dataset)), KINDS[role]
    if kind == POSE and not entry.rotation:
        raise UserError(f"--map, features.{role}: give its rotation, as xyzw, wxyz, rotvec or rpy.")
    size = 7 if entry.rotation in ("xyzw", "wxyz") else 6 if kind in (POSE, WRENCH) else 1
    if role not in (ARM, LEADER) and count != size:
        raise UserError(f"--map, features.{role} has {count} columns of {entry.key}: give {size}.")
