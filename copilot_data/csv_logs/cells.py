"""A log's cells as numbers and times, whichever way its locale spells them."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_data.csv_logs.table import Table

_MISSING = re.compile(r"|-|[-+]?(nan|inf|infinity)|n/?a|#n/a|null|none", re.I)
_SWITCHES = {"true": "1", "yes": "1", "on": "1", "false": "0", "no": "0", "off": "0"}
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?", re.I)
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
# Whether such a date has the day or the month first is not known, and no episode needs it.
_LOCAL_DATE = r"(?:\d\d?[./ -]\w+[./ -]\d{4},? +)?"
_CLOCK = re.compile(_LOCAL_DATE + r"(\d+):(\d\d)(?::(\d\d))?([.,]\d+)?")
_OTHER = {".": ",", ",": "."}
_EPOCH = datetime.fromtimestamp(0, UTC)


def _tidy(cell: str) -> str:
    return re.sub(r"['\u2019\s]", "", cell).replace("\u2212", "-")


def decimal_mark(table: Table, columns: list[int]) -> str:
    """Return the mark that those columns show, and refuse to guess."""
    shown: dict[str, tuple[int, str]] = {}
    ambiguous = None
    for line, cells in table.rows:
        for cell in (cells[column] for column in columns):
            mark = max(".,", key=cell.rfind)
            if mark not in cell or mark in shown or ":" in cell:
                continue
            if _GROUPED[mark].fullmatch(_tidy(cell)):
                ambiguous = ambiguous or ((line, cell) if mark == "," else None)
            elif _plain(cell, mark):
                shown[mark] = (line, cell)
    if len(shown) == 2:
        (first, one), (second, other) = shown.values()
        raise UserError(
            f"{table.path} mixes decimal marks, as in {one} on line {first} and {other} on line "
            f"{second}: save it with one of them."
        )
    if ambiguous and not shown:
        raise UserError(
            f"{table.path}, line {ambiguous[0]}: the comma of {ambiguous[1]} may mark decimals or "
            "thousands. Give --decimal comma or --decimal point."
        )
    return next(iter(shown), ".")


def _plain(cell: str, mark: str) -> str | None:
    """Return the number as Python spells it, or None if it is not one."""
    whole, point, rest = _tidy(cell).partition(mark)
    if _GROUPED[_OTHER[mark]].fullmatch(whole):
        whole = whole.replace(_OTHER[mark], "")
    plain = f"{whole}.{rest}" if point else whole
    return plain if _PLAIN.fullmatch(plain) and _OTHER[mark] not in whole else None


def is_missing(cell: str) -> bool:
    """Return whether a cell is empty, or says that it has no value."""
    return bool(_MISSING.fullmatch(cell))


def numbers(table: Table, column: int, mark: str) -> Array:
    """Return a column's values, with NaN where a cell is empty or says so."""
    values = np.full(len(table.rows), np.nan)
    for i, (line, cells) in enumerate(table.rows):
        cell = _SWITCHES.get(cells[column].lower(), cells[column])
        if plain := cell if mark == "." and _PLAIN.fullmatch(cell) else _plain(cell, mark):
            values[i] = float(plain)
        elif not is_missing(cell):
            raise UserError(
                f"{table.path}, line {line}: {cell[:40]!r} in {table.describe(column)} is not a "
                "number. Correct that cell, or empty it."
            )
    return values


def moment(cell: str, mark: str) -> tuple[Decimal, bool] | None:
    """Return a cell's time, and whether it is known to be in seconds; None if it is no time.

    It is exact, since a float cannot hold the nanoseconds of a stamp.
    """
    if plain := _plain(cell, mark):
        return Decimal(plain), False
    if clock := _CLOCK.fullmatch(cell):
        seconds = Decimal(0)
        for part in filter(None, clock.groups()[:3]):
            seconds = 60 * seconds + int(part)
        return seconds + Decimal(f"0.{(clock[4] or '.0')[1:]}"), True
    try:
        when = datetime.fromisoformat(cell.replace("/", "-"))
    except ValueError:
        return None
    since = when.replace(tzinfo=when.tzinfo or UTC) - _EPOCH
    return Decimal(since // timedelta(microseconds=1)).scaleb(-6), True
