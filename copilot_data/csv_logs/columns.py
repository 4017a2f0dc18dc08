"""Which of a log's columns hold what: by their names, or by a `--columns` file."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from copilot_core.errors import UserError, suggest
from copilot_core.files.config import read_mapping
from copilot_data.csv_logs.table import Table
from copilot_data.mapping.map_file import ROLES

TIME = "time"
Columns = dict[str, list[int]]
"""For `time` and each of our topics, its columns: x, y, z and then the rotation's or torque's."""

_SIZES = {"pose": (3, 6, 7), "wrench": (3, 6), "number": (1,), TIME: (1, 2)}
_SUFFIX = r"mm|cm|m|s|ms|us|ns|deg|degrees?|rad|radians?|n|n[ _.*·-]?[mc]?m|mnm"
_QUANTITIES = {  # The first that a name has counts.
    "other": "joint vel velocity v twist linear angular acc accel acceleration a gyro error err d",
    "force": "force f",
    "torque": "torque moment m tau",
    "turn": "orientation ori quat quaternion q rot rotation r",
    "t": "t",  # a translation or a torque
}
_OWNERS = {
    "operator": "operator cmd command commanded target desired des leader action goal setpoint",
    "fixed": "fixed fixture hole",
    "held": "held",
}
_POSES = {"operator": "operator/pose", "fixed": "scene/fixed_pose", "held": "scene/held_pose"}
_TIMES = {"time", "t", "timestamp", "stamp", "sec", "secs", "seconds", "elapsed", "datetime"}
_RPY = ("roll", "pitch", "yaw")
_INCREMENTS = {"delta", "diff", "inc", "incr", "increment", "increments"}
_RTDE = {  # Universal Robots' names, in SI units and with a rotation vector
    "actual tcp pose": ("robot/pose", "pose"),
    "target tcp pose": ("operator/pose", "pose"),
    "actual tcp force": ("robot/wrench", "wrench"),
}


class Name(NamedTuple):
    """A column's name, taken apart."""

    words: list[str]
    unit: str

    @property
    def axis(self) -> str:
        """Its last word: x, roll or 3, say."""
        return self.words[-1] if self.words else ""

    @property
    def is_increment(self) -> bool:
        """Whether it names a step from the row before."""
        return bool(_INCREMENTS & set(self.words) or {"d", "step"} & set(self.words[:-1]))

    @property
    def rtde(self) -> tuple[str, str] | None:
        """The topic and its part, if it is a pose or the wrench of a UR's RTDE log."""
        return _RTDE.get(" ".join(self.words[:-1])) if self.axis.isdigit() else None


def parse_name(name: str) -> Name:
    """Return the words and the unit of such as `tcp.Pos_X [mm]`, `fx_N` or `pose[3]`."""
    unit = re.search(r"[\[(](?!\d+[\])])([^\])]+)[\])]\s*$", name)  # Digits are an index.
    unit = unit or re.search(rf"(?<=\w)(?:\s+in\s+|[\s_/]+)({_SUFFIX})$", name, re.I)
    unit = unit or re.search(r"(°)$", name)
    rest = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name[: unit.start()] if unit else name).lower()
    words = re.findall(r"[a-z]+|\d+", re.sub("[δ∆]", " delta ", rest))
    glued = r"(p|q|f|t|m|r|v|a|d|pos|rot|quat|force|torque)([xyzw])|(d|delta)(x|y|z|roll|pitch|yaw)"
    if words and (parts := re.fullmatch(glued, words[-1])):
        words[-1:] = filter(None, parts.groups())
    return Name(words, unit[1].strip() if unit else "")


def _which(kinds: dict[str, str], words: list[str]) -> str:
    return next((kind for kind, signs in kinds.items() if set(signs.split()) & set(words)), "")


def _slot(name: Name) -> tuple[str, str] | None:
    """Return the topic that a column belongs to, and its part of it."""
    words, axis = name.words, name.axis
    owner, quantity = _which(_OWNERS, words), _which(_QUANTITIES, words[:-1])
    pose = _POSES.get(owner, "robot/pose")
    if quantity == "other":
        return None
    if axis.isdigit():
        kinds = {"pose": (pose, "pose"), "wrench": ("robot/wrench", "wrench")}
        kinds |= dict.fromkeys(("position", "pos"), (pose, "position"))
        kinds |= dict.fromkeys(("quat", "quaternion", "orientation"), (pose, "turn"))
        kinds |= {word: ("robot/wrench", word) for word in ("force", "torque")}
        return kinds.get(words[-2] if len(words) > 1 else "")
    if axis in _RPY or (axis in tuple("xyzw") and quantity == "turn") or axis == "w":
        return pose, "turn"
    if axis in tuple("xyz"):
        sensed = quantity in ("force", "torque")
        return (
            (None if owner else ("robot/wrench", quantity))
            if sensed
            else (pose, quantity or "position")
        )
    if {"gripper", "grip"} & set(words) and not {"force", "effort", "velocity"} & set(words):
        return f"{'operator' if owner == 'operator' else 'robot'}/gripper", "number"
    return ("operator/engaged", "number") if {"engaged", "deadman"} & set(words) else None


def _slots(names: list[Name]) -> dict[int, tuple[str, str]]:
    """Return the slot of each column that has one, and that no better column makes needless."""
    slots = {c: slot for c, name in enumerate(names) if (slot := name.rtde or _slot(name))}
    # An RTDE log may also have such as elbow_position_0 and ft_raw_wrench_0.
    known = {role for c, (role, _) in slots.items() if names[c].rtde}
    slots = {c: slot for c, slot in slots.items() if names[c].rtde or slot[0] not in known}
    absolute = {slot for c, slot in slots.items() if not names[c].is_increment}
    absolute |= {(r, p) for r, part in absolute if part == "pose" for p in ("position", "turn")}
    return {
        c: slot for c, slot in slots.items() if not (names[c].is_increment and slot in absolute)
    }


def recognise(table: Table) -> Columns:
    """Return the columns that the header's names show."""
    names = [parse_name(name) for name in table.names]
    found: defaultdict[str, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    if not any(role.endswith("pose") for role, _ in _slots(names).values()):
        # Beside a pose, dx is as likely a speed or an error.
        names = [n._replace(words=["delta" if w == "d" else w for w in n.words]) for n in names]
    for column, (role, part) in _slots(names).items():
        found[role][part].append(column)
    for parts in [parts for parts in found.values() if "t" in parts]:
        is_torque = "position" in parts or "pose" in parts
        (found["robot/wrench"]["torque"] if is_torque else parts["position"]).extend(parts.pop("t"))
    columns = {role: _ordered(table, names, role, parts) for role, parts in found.items()}
    if not {"operator/pose", "robot/pose"} & set(columns):
        shown = f"the columns {', '.join(table.names)[:300]}" if any(table.names) else "no header"
        raise UserError(
            f"{table.path} has {shown}, and no pose can be told from that: name them x, y, z, qx, "
            "qy, qz and qw, or say which is which in a --columns file."
        )
    times = [c for c, name in enumerate(names) if name.axis in _TIMES]
    times = [c for c in times if "stamp" in table.names[c].lower()] or times
    nanos = [c for c, name in enumerate(names) if name.axis in ("nanosec", "nsec", "nsecs")]
    return columns | ({TIME: times[:1] + nanos[:1]} if times else {})


def _ordered(table: Table, names: list[Name], role: str, parts: dict[str, list[int]]) -> list[int]:
    sizes = {"pose": (6, 7), "position": (3,), "turn": (3, 4)}
    sizes |= {"wrench": (6,), "force": (3, 6), "torque": (3,), "number": (1,)}
    ordered: list[int] = []
    for part, fits in sizes.items():
        if not (own := parts.get(part, [])):
            continue
        axes = [names[column].axis for column in own]
        alone = part in ("turn", "torque") and not ordered
        if len(own) not in fits or len(set(axes)) < len(own) or alone or len(ordered) > 3:
            said = ", ".join(table.names[c] for columns in parts.values() for c in columns)
            raise UserError(
                f"{table.path}: the columns {said} are too few or too many for {role}. Say which "
                "is which in a --columns file."
            )
        ordered += own if part == "turn" else sorted(own, key=lambda c: names[c].axis)
    return ordered


def load_columns(path: Path) -> dict[str, list[str]]:
    """Read a `--columns` file: for `time` and each of our topics, names, or numbers from 1."""
    entries: dict[str, list[str]] = {}
    for key, value in read_mapping(path).items():
        role = str(key).strip().strip("/").lower()
        if role == "version":
            if value != 1:
                raise UserError(f"{path} has format version {value}: upgrade teleop_copilot.")
            continue
        if role not in (TIME, *ROLES):
            raise UserError(f"{path} has the unknown key {key}. {suggest(role, (TIME, *ROLES))}")
        if role in entries:
            raise UserError(f"{path} names {role} twice: remove one of those lines.")
        listed = value if isinstance(value, list) else str(value).split(",")
        sizes = _SIZES[ROLES.get(role, TIME)]
        if len(listed) not in sizes:
            counts = " or ".join(map(str, sizes))
            raise UserError(f"{path} gives {len(listed)} column(s) for {role}: give {counts}.")
        entries[role] = [str(item).strip() for item in listed]
    if not {"operator/pose", "robot/pose"} & set(entries):
        raise UserError(f"{path} names no pose: give the columns of robot/pose or operator/pose.")
    return entries


def look_up(table: Table, entries: dict[str, list[str]]) -> Columns:
    """Return the columns that a `--columns` file names. Case and a unit in brackets are free."""

    def find(wanted: str) -> int:
        for same in (str.casefold, lambda name: parse_name(name).words):
            found = [c for c, name in enumerate(table.names) if name and same(name) == same(wanted)]
            if len(found) == 1:
                return found[0]
            if found:
                raise UserError(f"{table.path} has two columns {wanted}: give its number instead.")
        if wanted.isdecimal() and 0 < int(wanted) <= len(table.names):
            return int(wanted) - 1
        by_number = wanted.isdecimal() or not any(table.names)
        cure = f"Give 1 to {len(table.names)}." if by_number else suggest(wanted, table.names)
        raise UserError(f"{table.path} has no column {wanted}. {cure}")

    return {role: [find(name) for name in names] for role, names in entries.items()}
