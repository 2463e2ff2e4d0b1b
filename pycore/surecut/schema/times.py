"""Which column says when each row arose, and its values as seconds."""

import re
from collections.abc import Collection

import numpy as np

from surecut.errors import Question, listed, mended_by
from surecut.numerics.arrays import Bools, Floats
from surecut.schema.names import spaced, words
from surecut.tables import Column, Table, fold
from surecut.tables.column import Dates
from surecut.tables.spelling import MISSING_TEXT

EPOCH_SECONDS = (1e8, 1e10)

_TIME_NAME = re.compile(
    r"time|(?<!andi|vali)date|epoch|(^| )(ts|ds|at|when|created|updated|opened)$"
)
# These dates belong to a row's subject, and say nothing of when the row arose.
_OTHER_DATES = {"birth", "birthday", "birthdate", "dob", "born", "due", "expiry", "expires"}
_EARLIER_DATES = {"signup", "signed", "joined", "registered", "registration", "since", "hired"}
_CLOCK_NAMES = {"timestamp", "datetime", "date"}
# These count time if the rows are in their order, or if they pass the length of their cycle.
_CYCLES = {
    **dict.fromkeys(("time", "t", "ts", "step", "period", "year"), np.inf),
    "day": 31,
    "week": 53,
    "month": 12,
}
_STAMPS = ((1900_01_01, 2100_12_31), (1900_01, 2100_12), (1e14, 1e19))
_PERIOD = re.compile(r"\s*(\d{4})[- ]?[QHW](\d\d?)\s*", re.I)
_FEWEST_STEPS = 5
_AMBIGUOUS = "which could have the day or the month first"
_ADVICE = "Write dates as 2024-12-31"


def guess_time(table: Table, taken: Collection[str] = ()) -> Column | None:
    """The column of dates or times. Of several that disagree, the one that the rows follow."""
    free = [c for c in table.columns if c.name not in taken and not words(c.name) & _OTHER_DATES]
    timed = [c for c in free if holds_dates(c) or _counts_time(c) or _holds_periods(c)]
    timed = [c for c in timed if not words(c.name) & _EARLIER_DATES] or timed
    timed.sort(key=lambda column: not named_like_time(column.name))
    if len(timed) < 2:
        return next(iter(timed), None)
    ranks = {c: _ranks(order) for c in timed if (order := time_order(c)) is not None}
    first = next(iter(ranks), None)
    if first is None or all(np.corrcoef(ranks[first], each)[0, 1] > 0.9 for each in ranks.values()):
        return first
    if in_order := [column for column in ranks if _is_sorted(ranks[column])]:
        return in_order[0]
    raise Question(
        f"{table.name} has several columns of dates, {listed(c.name for c in ranks)}. The promise "
        "is tried on the latest rows. Which says when a row arose?",
        setting="time",
        options={**{column.name: column.name for column in ranks}, "": "None of them"},
    )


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
    elif _holds_periods(column):
        periods = map(_PERIOD.fullmatch, column.distinct.spellings)
        numbers = [int(found[1]) * 100 + int(found[2]) if found else np.nan for found in periods]
        time = np.array(numbers, np.float64)[column.distinct.codes]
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
    if not column.is_numeric or not (
        name in _CYCLES or name == "dt" or named_like_time(name) or "yyyy" in name
    ):
        return False
    values = column.try_numbers().values
    least, most = np.fmin.reduce(values), np.fmax.reduce(values)
    # Written as 20241231 or 202412, or as a Unix time in microseconds or nanoseconds.
    stamped = any(low <= least and most <= high for low, high in _STAMPS)
    counted = name in _CYCLES and (most > _CYCLES[name] or _is_sorted(values))
    return bool(name in _CLOCK_NAMES or stamped or counted)


def _holds_periods(column: Column) -> bool:
    if column.is_numeric:
        return False
    written = [cell for cell in column.head(50) if fold(cell) not in MISSING_TEXT]
    return bool(written) and all(map(_PERIOD.fullmatch, written))


def _is_sorted(values: Floats) -> bool:
    changes = np.sign(np.diff(values))
    rises, falls = np.count_nonzero(changes > 0), np.count_nonzero(changes < 0)
    return bool(min(rises, falls) == 0 and rises + falls >= _FEWEST_STEPS)


def _ranks(values: Floats) -> Floats:
    return np.searchsorted(np.sort(values), values).astype(np.float64)
