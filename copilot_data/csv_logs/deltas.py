"""Columns that hold the step from the row before, added up into poses."""

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.geometry import multiply, to_matrix
from copilot_data.csv_logs.ambiguities import maybe_increments
from copilot_data.csv_logs.columns import Columns, parse_name
from copilot_data.csv_logs.table import Table

_ROBOT, _OPERATOR = "robot/pose", "operator/pose"
_ORIGIN = np.array([0, 0, 0, 0, 0, 0, 1.0])
_ASTRAY = 0.05  # m between a command and the robot that follows it
_CURE = (
    "Give --increments base or --increments tool, for the axes that the steps are along, or "
    "--increments none if they are poses."
)


def as_poses(
    table: Table,
    columns: Columns,
    rows: dict[str, Array],
    stamps: Array,
    axes: str,
    notes: list[str],
) -> dict[str, Array]:
    """Return (n, 7) poses for those roles whose `rows` are increments.

    `axes` is `base`, `tool`, `none`, or empty if the user has not said.
    """
    if axes == "none":
        return {}
    order = np.argsort(stamps, kind="stable")
    poses = {role: rows[role][order] for role in (_ROBOT, _OPERATOR) if role in rows}
    signs = {role: _sign(table, columns[role], role, poses) for role in poses}
    stepped = [role for role in poses if signs[role]]
    if stepped and not axes:
        first = table.describe(columns[stepped[0]][0])
        raise UserError(f"{table.path}: {first} and the next {signs[stepped[0]]}. {_CURE}")
    summed = {}
    for role in (stepped or list(poses)) if axes else ():
        if not (whole := np.isfinite(rows[role]).all(axis=1)).all():
            raise lost_step(table, table.rows[int(whole.argmin())].line)
        robot = poses.get(_ROBOT) if role == _OPERATOR else None
        known = robot[np.isfinite(robot).all(axis=1)] if robot is not None else []
        if not len(known):
            notes.append(f"{role} is added up from increments, so it starts at the origin")
        start = known[0] if len(known) else _ORIGIN
        poses[role] = _added_up(poses[role], start, _named(table, columns[role]), axes)
        if robot is not None and len(known):
            _require_near(table, poses[role], robot)
        summed[role] = poses[role][np.argsort(order)]
    return summed


def lost_step(table: Table, line: int) -> UserError:
    """Return the error for a row of increments that cannot be used."""
    return UserError(
        f"{table.path}, line {line} has an empty cell, and without its increment every later pose "
        "would be wrong: fill it in."
    )


def _named(table: Table, columns: list[int]) -> tuple[bool, bool]:
    """Return whether the position, and the rotation, are called increments."""
    said = [parse_name(table.names[column]).is_increment for column in columns]
    return any(said[:3]), any(said[3:])


def _sign(table: Table, columns: list[int], role: str, poses: dict[str, Array]) -> str:
    if any(_named(table, columns)):
        return "are named as increments"
    robot = poses[_ROBOT][:, :3] if role == _OPERATOR and _ROBOT in poses else None
    return maybe_increments(poses[role][:, :3], robot)


def _added_up(steps: Array, start: Array, named: tuple[bool, bool], axes: str) -> Array:
    moves, turns = named if any(named) else (True, True)
    positions, rotations = steps[:, :3], steps[:, 3:]
    before = np.vstack([rotations[:1] if not turns else start[3:], rotations])
    if turns:
        for row, turn in enumerate(rotations[:, None]):
            last = before[row : row + 1]
            before[row + 1] = (multiply(last, turn) if axes == "tool" else multiply(turn, last))[0]
            before[row + 1] /= np.linalg.norm(before[row + 1]) or 1
    if moves:
        if axes == "tool":
            positions = (to_matrix(before[:-1]) @ positions[..., None])[..., 0]
        positions = start[:3] + positions.cumsum(axis=0)
    return np.hstack([positions, before[1:]])


def _require_near(table: Table, command: Array, robot: Array) -> None:
    apart = np.nanquantile(np.linalg.norm(command[:, :3] - robot[:, :3], axis=1), 0.9)
    if apart > _ASTRAY:
        raise UserError(
            f"{table.path}: added up, the command strays {apart:.2g} m from the robot, so its "
            "increments are scaled, or along other axes. Give the other --increments, or leave "
            "operator/pose out in a --columns file."
        )
