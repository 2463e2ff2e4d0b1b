"""Cutting one table into batches by a column of dates."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from surecut.errors import ContractError, RefusalError, mended_by, quoted
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.parameters import Choice
from surecut.schema.times import EPOCH_SECONDS, counts_from_1970
from surecut.tables import Column, Table

PERIOD = Choice(
    "period",
    "Batch length",
    default="auto",
    options={name: name.capitalize() for name in ("auto", "hour", "day", "week", "month", "year")},
    help="How much time makes one batch. Auto takes the shortest that gives a useful size.",
)
MOST_BATCHES = 1_000
_ISO = "Write dates as 2024-12-31"
_AUTO_MOST_BATCHES = 60
_AUTO_FEWEST_ROWS = 50
_UNITS = {"hour": "h", "day": "D", "week": "D", "month": "M", "year": "Y"}


class Periods(NamedTuple):
    """Each period's name, in time order, and each row's period.

    A row with no readable date is `undated`, and joins the period of the row above it.
    """

    names: list[str]
    codes: Indices
    undated: Bools

    def rows(self) -> list[Indices]:
        order = np.argsort(self.codes, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.codes))[:-1])


def by_period(data: Any, date: str, period: str = "auto") -> dict[str, Table]:
    """A table's rows for each period, in time order, under the period's start.

    Parameters
    ----------
    data : data frame, mapping of columns or array
    date : str
        The column of dates. One of plain numbers, such as week numbers, gives one batch each.
    period : {"auto", "hour", "day", "week", "month", "year"}
        Weeks start on Monday. Auto takes the shortest that gives batches of a useful size.

    Examples
    --------
    >>> months = by_period({"day": ["2025-01-30", "2025-02-01", "2025-02-02"]}, "day", "month")
    >>> {start: rows.n_rows for start, rows in months.items()}
    {'2025-01': 1, '2025-02': 2}
    """
    table = Table.of(data, "batch")
    periods = periods_of(table.column(date), period)
    return dict(zip(periods.names, map(table.take, periods.rows()), strict=True))


def periods_of(column: Column, period: str = "auto") -> Periods:
    times, undated = times_of(column)
    if times.dtype.kind == "f":
        values, codes = np.unique(times, return_inverse=True)
        names = [f"{column.name} {value:.15g}" for value in values]
    else:
        for length in _UNITS if PERIOD.coerce(period) == "auto" else [PERIOD.coerce(period)]:
            starts, codes = np.unique(_start(times, length), return_inverse=True)
            typical = np.median(np.bincount(codes))
            if len(starts) <= _AUTO_MOST_BATCHES and typical >= _AUTO_FEWEST_ROWS:
                break
        # Dates with no time of day fall into hours and days alike.
        names = np.datetime_as_string(starts, "auto" if length == "hour" else None).tolist()
    if len(names) > MOST_BATCHES:
        raise RefusalError(
            f"Column {quoted(column.name)} of {column.origin.name} gives {len(names):,} batches, "
            f"and the limit is {MOST_BATCHES:,}. Check the date setting, or take a longer period.",
            setting=PERIOD.key,
        )
    return Periods(names, codes, undated)


def times_of(column: Column) -> tuple[NDArray[Any], Bools]:
    """Moments, or plain numbers, and which rows have none and were given their neighbour's."""
    times: NDArray[Any]
    found = column.try_dates()
    if column.is_numeric and np.isnat(found.values).mean() > 0.5:
        times = column.try_numbers().values
        if counts_from_1970(column):
            times = np.where(times > EPOCH_SECONDS[1], times / 1000, times).astype("datetime64[s]")
    else:
        with mended_by("date"):
            column.refuse(found.ambiguous, "which could have the day or the month first", _ISO)
        times = found.values
    undated = np.isnan(times)
    if undated.mean() > 0.5:
        with mended_by("date"):
            column.refuse(undated, "where a date is needed", _ISO)
    above = np.maximum.accumulate(np.where(undated, np.argmin(undated), np.arange(len(times))))
    return times[above], undated


def compared(column: Column, moment: str, setting: str) -> Floats:
    """-1, 0 or 1 for a row before, within or after this year, month, day, moment or number."""
    times = times_of(column)[0]
    try:
        if times.dtype.kind == "f":
            return np.asarray(np.sign(times - float(moment)))
        end = np.datetime64(moment.strip())
        return np.asarray(np.sign((times.astype(end.dtype) - end).astype(np.float64)))
    except ValueError:
        form = "a number" if times.dtype.kind == "f" else "a date such as 2024-12-31"
        raise ContractError(
            f"{setting} is {quoted(moment)}. Give {form}.", setting=setting
        ) from None


def in_time_order(table: Table, column: Column | None) -> Table:
    """The rows sorted by this column of times. They stay as they are if it cannot be read."""
    try:
        times = times_of(column)[0] if column else np.empty(0)
    except ContractError:
        return table
    in_order = (times[1:] >= times[:-1]).all()
    return table if in_order else table.take(np.argsort(times, kind="stable"))


def _start(moments: NDArray[np.datetime64], length: str) -> NDArray[np.datetime64]:
    starts = moments.astype(f"datetime64[{_UNITS[length]}]")
    if length == "week":
        return np.asarray(np.busday_offset(starts, 0, "backward", weekmask="Mon"))
    return starts
