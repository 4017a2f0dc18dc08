"""When each row of a log was taken."""

from dataclasses import replace
from decimal import Decimal

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_data.csv_logs.cells import is_missing, moment, numbers
from copilot_data.csv_logs.table import Table
from copilot_data.mapping.sanity import JUMP

_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_SPELT = {"sec": "s", "secs": "s", "seconds": "s", "msec": "ms", "μs": "us"}
_THIS_ERA = (Decimal("5e17"), Decimal("2.1e18"))  # ns since 1970
_START = 10**9  # ns at which a log without a date begins: a stamp of zero would mean none.
_LONGEST_PAUSE = 60  # s
_FASTEST = 10**5  # rows a second


def without_footer(table: Table, column: int, mark: str, notes: list[str]) -> Table:
    """Return the table up to its last row with a time. Totals and remarks may follow that."""
    rows = list(table.rows)
    while rows and moment(rows[-1].cells[column], mark) is None:
        rows.pop()
    if len(rows) < 2:
        line, cells = table.rows[0]
        raise _no_time(table, column, line, cells[column]) if not rows else _one_row(table)
    if extra := table.rows[len(rows) :]:
        notes.append(f"from line {extra[0].line} on there is no time, so that is left out")
    return replace(table, rows=rows)


def without_untimed(table: Table, columns: list[int], notes: list[str]) -> Table:
    """Return the table without the odd row whose time is missing."""
    untimed = [row.line for row in table.rows if any(is_missing(row.cells[c]) for c in columns)]
    if len(untimed) > max(len(table.rows) // 10, 1):
        raise UserError(
            f"{table.path}: {len(untimed)} of {len(table.rows)} rows have no time, from line "
            f"{untimed[0]} on. Fill in {table.describe(columns[0])}, or give --rate."
        )
    if untimed:
        notes.append(f"{len(untimed)} row(s) have no time, as line {untimed[0]}, and are left out")
    gone = set(untimed)
    if len(rows := [row for row in table.rows if row.line not in gone]) < 2:
        raise _one_row(table)
    return replace(table, rows=rows)


def _one_row(table: Table) -> UserError:
    return UserError(f"{table.path} has only one row: give a log of a whole episode.")


def _no_time(table: Table, column: int, line: int, cell: str) -> UserError:
    return UserError(
        f"{table.path}, line {line}: {cell[:40]!r} in {table.describe(column)} is not a time. "
        "Write a number or 2025-01-31 14:05:09.250 there, or give --rate."
    )


def evenly(table: Table, rate: float) -> Array:
    """Return stamps in ns for rows that came at a steady rate."""
    return _START + np.round(np.arange(len(table.rows)) * 1e9 / rate).astype(np.int64)


def stamps_of(table: Table, columns: list[int], mark: str, unit: str, notes: list[str]) -> Array:
    """Return each row's stamp in ns. A second column holds nanoseconds."""
    column, times = columns[0], []
    for line, cells in table.rows:
        if (found := moment(cells[column], mark)) is None:
            raise _no_time(table, column, line, cells[column])
        times.append(found[0])
        unit = "s" if found[1] or len(columns) > 1 else unit
    known, middle = bool(unit), sorted(times)[len(times) // 2]
    dated = [u for u, size in _NANOSECONDS.items() if _THIS_ERA[0] < middle * size < _THIS_ERA[1]]
    unit = _SPELT.get(unit.lower(), unit.lower()) or next(iter(dated), "s")
    where, cure = f"{table.path}: {table.describe(column)}", "Give --time s, ms, us or ns."
    if unit not in _NANOSECONDS:
        raise UserError(f"{where} is in {unit}, which is not known here. {cure}")
    if max(map(abs, times)) * _NANOSECONDS[unit] > _THIS_ERA[1]:
        raise UserError(f"{where} reaches {max(times):.3g}, too much to be in {unit}. {cure}")
    stamps = np.array([int((time * _NANOSECONDS[unit]).to_integral_value()) for time in times])
    if len(columns) > 1:
        stamps += numbers(table, columns[1], mark).astype(np.int64)
    if 0 < (span := max(times) - min(times)) * _NANOSECONDS[unit] * _FASTEST < len(times) * 10**8:
        raise UserError(f"{where} spans {span:.3g}, too little to be in {unit}. {cure}")
    steps = np.diff(np.sort(stamps)) / 1e9
    if (steps == 0).mean() > 0.5 and np.median(steps[steps > 0] if steps.any() else 1) >= JUMP:
        what = "zero" if not stamps.any() else "the same"
        raise UserError(
            f"{where} is {what} in most rows, as after a spreadsheet has rounded it. Import the "
            "original log, or give --rate."
        )
    if not known and (usual := np.median(steps)) >= 1:
        raise UserError(f"{where} moves by {usual:.4g} a row, which is hardly seconds. {cure}")
    _require_one_clock(table, stamps, notes)
    return stamps if stamps.min() >= _START else stamps - stamps.min() + _START


def _require_one_clock(table: Table, stamps: Array, notes: list[str]) -> None:
    steps = np.diff(stamps) / 1e9
    if (steps < 0).mean() > 0.25:
        notes.append("the rows are not in order of time, so they are sorted")
    elif (steps < -JUMP).any():
        row = int(np.argmax(steps < -JUMP)) + 1
        what = "is zero" if stamps[row] == 0 else f"jumps back by {-steps[row - 1]:.3g} s"
        raise UserError(
            f"{table.path}, line {table.rows[row].line}: the time {what}. Correct or remove that "
            "row, cut the file in two there, or give --rate."
        )
    order = np.argsort(stamps, kind="stable")
    steps = np.diff(stamps[order]) / 1e9
    if (jump := steps.max()) > max(JUMP, 10 * np.median(steps)):
        at = order[steps.argmax() :][:2]
        if jump > _LONGEST_PAUSE:
            what = "is zero" if stamps[at[0]] == 0 else f"jumps forward by {jump:.0f} s"
            raise UserError(
                f"{table.path}, line {table.rows[at[0] if stamps[at[0]] == 0 else at[1]].line}: "
                f"the time {what}. Remove that row, cut the file in two there, or give --rate."
            )
        notes.append(
            f"the time jumps forward by {jump:.3g} s at line {table.rows[at[1]].line}, which is "
            "taken as a pause; if it was the clock, give --rate"
        )
