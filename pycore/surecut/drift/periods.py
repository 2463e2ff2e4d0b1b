"""Cutting one table into batches by a column of dates."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from surecut.errors import ContractError, RefusalError, quoted
from surecut.numerics.arrays import Indices
from surecut.parameters import Choice
from surecut.schema.times import counts_from_1970, seconds
from surecut.tables import Column, Table

PERIOD = Choice(
    "period",
    "Batch length",
    "auto",
    {name: name.capitalize() for name in ("auto", "hour", "day", "week", "month", "year")},
    "How much time makes one batch. Auto takes the shortest that gives batches of a useful size.",
)
MOST_BATCHES = 1_000
_AUTO_MOST_BATCHES = 60
_AUTO_FEWEST_ROWS = 50
_UNITS = {"hour": "h", "day": "D", "week": "D", "month": "M", "year": "Y"}


def by_period(data: Any, date: str, period: str = "auto") -> dict[str, Table]:
    """A table's rows for each period, in time order, under the period's start.

    Weeks start on Monday. A column of plain numbers, such as week numbers, gives one batch each.
    """
    table = Table.of(data, "batch")
    column = table.column(date)
    starts, codes = _periods(column, PERIOD.coerce(period))
    if len(starts) > MOST_BATCHES:
        raise RefusalError(
            f"Column {quoted(column.name)} of {table.name} gives {len(starts):,} batches, and the "
            f"limit is {MOST_BATCHES:,}. Check the date setting, or choose a longer period."
        )
    rows = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return {start: table.take(part) for start, part in zip(starts, rows, strict=True)}


def _periods(column: Column, period: str) -> tuple[list[str], Indices]:
    try:
        moments = _moments(column)
    except ContractError:
        if not column.is_numeric:
            raise
        values, codes = np.unique(column.numbers(), return_inverse=True)
        return [f"{column.name} {value:.15g}" for value in values], codes
    for length in _UNITS if period == "auto" else [period]:
        starts, codes = np.unique(_start(moments, length), return_inverse=True)
        if len(starts) <= _AUTO_MOST_BATCHES and np.median(np.bincount(codes)) >= _AUTO_FEWEST_ROWS:
            break
    # Dates with no time of day fall into hours and days alike.
    return np.datetime_as_string(starts, "auto" if length == "hour" else None).tolist(), codes


def _moments(column: Column) -> NDArray[np.datetime64]:
    if not counts_from_1970(column):
        return column.dates()
    column.numbers()  # Refuses a blank.
    return seconds(column, day_first=True).astype(np.int64).astype("datetime64[s]")


def _start(moments: NDArray[np.datetime64], length: str) -> NDArray[np.datetime64]:
    starts = moments.astype(f"datetime64[{_UNITS[length]}]")
    if length == "week":
        return np.asarray(np.busday_offset(starts, 0, "backward", weekmask="Mon"))
    return starts
