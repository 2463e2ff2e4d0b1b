"""Which column says when each row arose, and its values as seconds."""

import re
from collections.abc import Collection

import numpy as np

from surecut.errors import mended_by
from surecut.numerics.arrays import Bools, Floats
from surecut.schema.names import spaced, words
from surecut.tables import Column, Table
from surecut.tables.column import Dates

EPOCH_SECONDS = (1e8, 1e10)

_TIME_NAME = re.compile(r"time|date|epoch|(^| )(ts|ds|at|when|created|updated|opened)$")
# These dates belong to a row's subject, and say nothing of when the row arose.
_OTHER_DATES = {"birth", "birthday", "birthdate", "dob", "born", "due", "expiry", "expires"}
_CLOCK_NAMES = {"timestamp", "datetime", "date"}
# These may be durations or features, unless the rows are in their order.
_STEP_NAMES = {"time", "t", "ts", "step", "period", "day", "week", "month", "year"}
_FEWEST_STEPS = 5
_AMBIGUOUS = "which could have the day or the month first"
_ADVICE = "Write dates as 2024-12-31"


def guess_time(table: Table, taken: Collection[str] = ()) -> Column | None:
    """The first column of dates or times, by choice one whose name says so."""
    free = [c for c in table.columns if c.name not in taken and not words(c.name) & _OTHER_DATES]
    timed = [column for column in free if holds_dates(column) or _counts_time(column)]
    return max(timed, key=lambda column: named_like_time(column.name), default=None)


def named_like_time(name: str) -> bool:
    return bool(_TIME_NAME.search(spaced(name)))


def holds_dates(column: Column) -> bool:
    """Dates as text or as a type, or Unix times under a name that says so."""
    return column.is_dated or (named_like_time(column.name) and counts_from_1970(column))


def counts_from_1970(column: Column) -> bool:
    """Whether every number could be a Unix time, in seconds or in milliseconds."""
    if not column.is_numeric:
        return False
    values, (earliest, latest) = column.try_numbers().values, EPOCH_SECONDS
    return not ((values < earliest) | (values > 1000 * latest)).any()


def seconds(column: Column, day_first: bool | None = None) -> Floats:
    """Dates as seconds since 1970, NaN where missing. A cell that is no date is refused.

    `day_first` settles the order of day and month where the cells themselves do not.
    """
    if counts_from_1970(column):
        values = column.numbers(missing=True)
        return np.where(values > EPOCH_SECONDS[1], values / 1000, values)
    found = column.try_dates()
    if day_first is not None and found.ambiguous.any():
        found = column.try_dates(day_first)
    column.refuse(found.unreadable & ~found.ambiguous, "where a date is needed", _ADVICE)
    column.refuse(found.ambiguous, _AMBIGUOUS, _ADVICE)
    return np.where(np.isnat(found.values), np.nan, found.values.astype(np.float64))


def time_order(column: Column) -> Floats | None:
    """Numbers that rise with the rows' time; None if it never changes."""
    if column.is_numeric:
        time = column.try_numbers().values
    else:
        found = column.try_dates()
        if found.ambiguous.any():
            found = _in_either_order(column, found.ambiguous)
        time = np.where(np.isnat(found.values), np.nan, found.values.astype(np.float64))
    return time if np.fmin.reduce(time) < np.fmax.reduce(time) else None


def _in_either_order(column: Column, ambiguous: Bools) -> Dates:
    """The first days of several months, say, come in one order whichever number is the day."""
    one, other = (column.try_dates(day_first) for day_first in (True, False))
    if (np.argsort(one.values, kind="stable") != np.argsort(other.values, kind="stable")).any():
        with mended_by("time"):
            column.refuse(ambiguous, _AMBIGUOUS, _ADVICE)
    return one


def _counts_time(column: Column) -> bool:
    name = spaced(column.name)
    if name not in _CLOCK_NAMES | _STEP_NAMES or not column.is_numeric:
        return False
    changes = np.sign(np.diff(column.try_numbers().values))
    rises, falls = np.count_nonzero(changes > 0), np.count_nonzero(changes < 0)
    in_order = min(rises, falls) == 0 and rises + falls >= _FEWEST_STEPS
    return bool(in_order or name in _CLOCK_NAMES)
