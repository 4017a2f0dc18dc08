"""A CSV log as streams that follow our conventions."""

from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import shorten
from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.geometry import from_rotvec, multiply
from copilot_data.bags.reading.logs import Log
from copilot_data.bags.streams import Stream, to_stream
from copilot_data.csv_logs import ambiguities, deltas, timestamps
from copilot_data.csv_logs.cells import decimal_mark, numbers
from copilot_data.csv_logs.columns import TIME, look_up, parse_name, recognise
from copilot_data.csv_logs.table import Table, parse_table, read_text
from copilot_data.mapping import sanity
from copilot_data.mapping.map_file import METRES, ROLES

_DEGREE = np.pi / 180
_UNITS = {
    "length": METRES | {"in": 0.0254, "inch": 0.0254},
    "angle": dict.fromkeys(("rad", "radian", "radians"), 1)
    | dict.fromkeys(("deg", "degree", "degrees", "°"), _DEGREE),
    "force": {"n": 1, "kn": 1000, "mn": 0.001, "lbf": 4.4482216},
    "torque": {"nm": 1, "nmm": 0.001, "mnm": 0.001, "ncm": 0.01},
}
_REFRESH = 10**8  # ns after which an unchanged pose is written again


@dataclass(frozen=True)
class Reading:
    """What the user says of the logs. Where that is empty, their headers and values speak."""

    columns: dict[str, list[str]] | None = None
    rotation: str = ""  # xyzw, wxyz, rpy or rotvec: those columns, in the order that they come
    time: str = ""
    length: str = ""
    angle: str = ""
    force: str = ""
    torque: str = ""
    increments: str = ""  # base or tool: the axes that poses step along; or none
    decimal: str = ""  # the mark
    rate: float | None = None  # Hz, in place of a time column


class Imported(NamedTuple):
    """One log's streams by role, the names of their columns, and what was assumed or left out."""

    streams: dict[str, Stream]
    columns: dict[str, list[str]]
    notes: list[str]


def read_log(path: Path, reading: Reading) -> Imported:
    """Read one log, and refuse it where its numbers speak against what it or the user says."""
    found = read_text(path)
    try:
        return _import(parse_table(path, found.text), reading)
    except UserError as error:
        if found.is_unicode or str(error).replace(str(path), "").isascii():
            raise
        raise UserError(
            f"{error} The file was read as {found.encoding}: if that garbles it, save it as UTF-8."
        ) from error


def _import(table: Table, reading: Reading) -> Imported:
    path, notes = table.path, list[str]()
    columns = look_up(table, reading.columns) if reading.columns else recognise(table)
    names = {role: [table.names[c] or str(c + 1) for c in own] for role, own in columns.items()}
    used = sorted(column for own in columns.values() for column in own)
    mark = reading.decimal or decimal_mark(table, used)
    if table.cut_off:
        notes.append(f"line {table.cut_off} is incomplete, so it is left out")
    if unused := [name for c, name in enumerate(table.names) if name and c not in used]:
        notes.append(
            f"these columns are not imported: {shorten(', '.join(unused), 300, placeholder=' ...')}"
        )
    times = columns.pop(TIME, None)
    if reading.rate:
        stamps = timestamps.evenly(table, reading.rate)
    elif times:
        whole = timestamps.without_footer(table, times[0], mark, notes)
        table = timestamps.without_untimed(whole, times, notes)
        if reading.increments in ("base", "tool") and len(table.rows) < len(whole.rows):
            lost = {row.line for row in whole.rows} - {row.line for row in table.rows}
            raise deltas.lost_step(table, min(lost))
        unit = reading.time or parse_name(table.names[times[0]]).unit
        stamps = timestamps.stamps_of(table, times, mark, unit, notes)
    else:
        raise UserError(f"{path} has no column called time: name it in --columns, or give --rate.")

    streams, values = {}, _Values(table, stamps, reading, mark, notes)
    rows = {role: values.of(role, own) for role, own in columns.items()}
    rows |= deltas.as_poses(table, columns, rows, stamps, reading.increments, notes)
    for role in columns:
        stream = to_stream(Log(ROLES[role], stamps, stamps, rows[role], ()))
        if len(stream.stamps) == 0:
            raise UserError(f"{path}: no row has all of {', '.join(names[role])}. Check them.")
        if stream.invalid:
            notes.append(f"{stream.invalid} row(s) have no valid {role}")
        streams[role] = stream
    _check(path, streams)
    streams |= {r: _thinned(r, s, notes) for r, s in streams.items() if s.kind == "pose"}
    return Imported(streams, names, notes)


@dataclass(frozen=True)
class _Values:
    table: Table
    stamps: Array
    reading: Reading
    mark: str
    notes: list[str]

    def of(self, role: str, columns: list[int]) -> Array:
        """Return a role's rows, in SI units."""
        if ROLES[role] == "number":
            return self._read(columns)
        is_pose, rest = ROLES[role] == "pose", columns[3:]
        first = self._read(columns[:3], "length" if is_pose else "force")
        if not rest:
            self.notes.append(f"{role} has no {'rotation' if is_pose else 'torque'}: it is zero")
            return np.hstack([first, np.tile([0, 0, 0, 1][: 3 + is_pose], (len(first), 1))])
        if is_pose:
            return np.hstack([first, self._rotations(rest)])
        wrench = np.hstack([first, self._read(rest, "torque")])
        if not self._unit(rest, "torque") and (
            ambiguity := ambiguities.maybe_newton_millimetres(wrench)
        ):
            raise UserError(
                f"{self._where(rest)} {ambiguity}. Give --torque Nmm, or else --torque Nm."
            )
        return wrench

    def _where(self, columns: list[int]) -> str:
        return f"{self.table.path}: {self.table.describe(columns[0])} and the next"

    def _unit(self, columns: list[int], quantity: str) -> str:
        """Return the unit that the user, or the first of those columns to have one, gives."""
        names = [parse_name(self.table.names[column]) for column in columns]
        rtde = names[0].rtde and {"angle": "rad", "torque": "nm"}.get(quantity)
        said = (getattr(self.reading, quantity), *(name.unit for name in names), rtde)
        return next(filter(None, said), "")

    def _read(self, columns: list[int], quantity: str = "") -> Array:
        scales = [self._scale(c, columns, quantity) if quantity else 1 for c in columns]
        return np.stack([numbers(self.table, c, self.mark) for c in columns], axis=1) * scales

    def _scale(self, column: int, fellows: list[int], quantity: str) -> float:
        unit = self._unit([column, *fellows], quantity)
        plain = "".join(c for c in unit.lower() if c not in " _.*·-")
        if plain and plain not in _UNITS[quantity]:
            raise UserError(
                f"{self.table.path}: the unit of {self.table.describe(column)} is not one of "
                f"{', '.join(_UNITS[quantity])}. Give --{quantity}."
            )
        return _UNITS[quantity].get(plain, 1)

    def _rotations(self, columns: list[int]) -> Array:
        names = [parse_name(self.table.names[column]) for column in columns]
        axes, where = [name.axis for name in names], self._where(columns)
        forms = ("xyzw", "wxyz") if len(columns) == 4 else ("rpy", "rotvec")
        named = tuple("xyzw") if len(columns) == 4 else ("roll", "pitch", "yaw")
        if (form := self.reading.rotation or ("rotvec" if names[0].rtde else "")) not in forms:
            if sorted(axes) != sorted(named):
                what = "a quaternion, in an order" if len(columns) == 4 else "a rotation, in a form"
                raise UserError(
                    f"{where} hold {what} that their names do not give. Give --rotation "
                    f"{forms[0]} or --rotation {forms[1]}."
                )
            form, columns = forms[0], [columns[axes.index(axis)] for axis in named]
        if len(columns) == 4:
            return np.roll(self._read(columns), -1 if form == "wxyz" else 0, axis=1)
        angles = self._read(columns, "angle")
        rotations = from_rotvec(angles) if form == "rotvec" else _from_rpy(angles)
        if not self._unit(columns, "angle") and (
            ambiguity := ambiguities.maybe_degrees(self.stamps, angles, rotations)
        ):
            raise UserError(f"{where} {ambiguity}. Give --angle deg, or else --angle rad.")
        return rotations


def _from_rpy(angles: Array) -> Array:
    roll, pitch, yaw = (from_rotvec(angles * axis) for axis in np.eye(3))
    return multiply(yaw, multiply(pitch, roll))


def _check(path: Path, streams: dict[str, Stream]) -> None:
    others = {"operator/pose": "robot/pose", "robot/pose": "operator/pose"}
    for role, stream in streams.items():
        faults = []
        if stream.kind == "pose":
            other, order = streams.get(others.get(role, "")), "Give --rotation wxyz"
            # If w came last and was taken for the first, it has ended up in the place of z.
            from_z = replace(stream, values=stream.values[:, [0, 1, 2, 5, 3, 4, 6]])
            faults = [
                (sanity.not_metres(stream), "Give --length mm, or the unit that they are in"),
                (sanity.not_quaternions(stream), "Name the right ones in --columns"),
                (sanity.scalar_first(stream), order),
                (sanity.scalar_first(from_z).replace("first", "last"), "Give --rotation xyzw"),
                (other and sanity.scalar_first_beside(stream, other), "Reorder them in --columns"),
            ]
        elif stream.kind == "wrench":
            faults = [(sanity.not_newton_metres(stream), "Give --torque Nmm")]
        for fault, cure in faults:
            if fault:
                raise UserError(f"{path}: in the columns of {role}, {fault}. {cure}.")


def _thinned(role: str, stream: Stream, notes: list[str]) -> Stream:
    """Drop the copies that a logger makes of a slower sensor: they would read as stop and go."""
    fresh = np.append(True, (np.diff(stream.values, axis=0) != 0).any(axis=1))
    if fresh.sum() < 3 or np.median(np.diff(np.flatnonzero(fresh))) < 2:
        return stream
    notes.append(
        f"{role} changes in only {fresh.sum()} of {len(fresh)} rows, so repeats are dropped"
    )
    since = stream.stamps - np.maximum.accumulate(np.where(fresh, stream.stamps, 0))
    kept = fresh | np.append(True, np.diff(since // _REFRESH) > 0)
    kept[-1] = True
    return replace(stream, stamps=stream.stamps[kept], values=stream.values[kept], received=None)
