"""The order of a stream's rows: the file's, unless a time column clearly says otherwise."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surecut.errors import ContractError, quoted
from surecut.findings import Finding
from surecut.numerics.arrays import Indices
from surecut.parameters import Names
from surecut.tables import Column, Table
from surecut.tables.spelling import parse_number
from surecut.workflows.wording import counted

TIME = Names(
    "time",
    "Time column",
    help="Rows that are newest first or shuffled are replayed in this column's order. "
    "An empty name keeps the file's order.",
    advanced=True,
)
TIME_NAMES = ("timestamp", "datetime", "date", "time", "ds", "ts")

# A clock that is put back for an hour leaves fewer rows than this behind, and their order is true.
LATE_SHARE = 0.01
# Numbers such as 20241231 and Unix times pass this; a duration named "time" does not.
LEAST_NUMERIC_TIME = 1e7


@dataclass(frozen=True)
class Order:
    """`rows` are the table's rows in replay order, and `dates` theirs, if they are dates."""

    rows: Indices
    dates: NDArray[np.datetime64] | None = None
    findings: tuple[Finding, ...] = ()


def likely_time(table: Table, taken: Collection[str]) -> Column | None:
    named = filter(None, map(table.find, TIME_NAMES))
    words = (column for column in table.columns if not column.is_numeric)
    free = (column for column in chain(named, words) if column.name not in taken)
    return next(filter(_holds_times, free), None)


def replay_order(table: Table, time: Column | None) -> Order:
    rows = np.arange(table.n_rows, dtype=np.intp)
    if time is None:
        return Order(rows)
    try:
        times = times_of(time)
    except ContractError as error:
        return _order_despite(error, time)
    late, name = count_late(times), quoted(time.name)
    findings: tuple[Finding, ...] = ()
    if late > LATE_SHARE * len(rows):
        # Rows that share a time are also reversed when the whole file is.
        rows = np.argsort(times, kind="stable") if count_late(times[::-1]) else rows[::-1]
        findings = (
            Finding(
                "reordered",
                f"The rows are not oldest first by {name}, so they were replayed in time order. "
                "The output keeps the file's order; an empty time setting replays in it too.",
                setting=TIME.key,
            ),
        )
    elif late:
        findings = (
            Finding(
                "late_rows",
                f"By {name}, {counted(late, 'row')} came after a later one, as when a clock is put "
                "back. The file's order was kept: sort the file if that is wrong.",
            ),
        )
    return Order(rows, times[rows] if times.dtype.kind == "M" else None, findings)


def _order_despite(error: ContractError, time: Column) -> Order:
    """Times that are unreadable or ambiguous do no harm if the rest plainly run one way."""
    if time.is_numeric:
        numbers = time.numbers(missing=True)
        readings: Sequence[NDArray[Any]] = [numbers[~np.isnan(numbers)]]
    else:
        readings = time.possible_dates()
    for step, manner in ((1, "in the file's order"), (-1, "from the last up, in time order")):
        if any(count_late(times[::step]) <= LATE_SHARE * len(times) for times in readings):
            note = f"Rows were replayed {manner}, going by the times that could be read. {error}"
            finding = Finding("unreadable_times", note, setting=TIME.key, quotes_data=True)
            return Order(np.arange(time.size, dtype=np.intp)[::step], findings=(finding,))
    raise ContractError(
        f"{error} The rows are out of time order, and cannot be sorted until then; an empty time "
        "setting replays them as they stand.",
        setting=TIME.key,
    )


def times_of(column: Column) -> NDArray[Any]:
    return column.numbers() if column.is_numeric else column.dates()


def count_late(times: NDArray[Any]) -> int:
    """How many rows come after one with a later time."""
    return int(np.count_nonzero(times < np.maximum.accumulate(times)))


def _holds_times(column: Column) -> bool:
    if not column.is_numeric:
        return column.is_dated or column.name.lower() in TIME_NAMES
    first = (parse_number(cell, mark) or 0.0 for cell in column.head(3) for mark in ".,")
    return any(number > LEAST_NUMERIC_TIME for number in first)
