"""The order of each series' rows: the file's, unless a time column clearly says otherwise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surecut.errors import ContractError, quoted
from surecut.findings import Finding
from surecut.numerics.arrays import Floats, Indices
from surecut.schema.stream import seconds_of_day
from surecut.tables import Table
from surecut.workflows.stream.columns import TIME, Roles
from surecut.workflows.wording import counted

# With no more rows than this behind a later one, the file's order is taken to be the true one.
LATE_SHARE = 0.01
HOUR, YEAR = 3600, 365 * 86_400


@dataclass(frozen=True)
class Times:
    """Each row's time, NaN where it has none. Dates are seconds since 1970.

    Where day and month could be either way round, `values` is all NaN and `readings` has both.
    `fault` is about the first cell that is missing or could not be read.
    """

    values: Floats
    readings: Sequence[Floats] = ()
    dated: bool = False
    day_first: bool | None = None
    fault: str = ""


def read_times(table: Table, roles: Roles, day_first: bool | None) -> Times:
    """`day_first` is what earlier rows showed, if anything."""
    nothing = np.full(table.n_rows, np.nan)
    if not roles.time:
        return Times(nothing)
    column = table.column(roles.time)
    problem, advice = "where a time is needed", "Write dates as 2024-12-31"
    if column.is_numeric:
        values = column.try_numbers().values
        readings = [values]
    else:
        hours = np.nan_to_num(seconds_of_day(table.column(roles.hour))) if roles.hour else 0.0
        found = column.try_dates(day_first, "us")
        day_first, unclear = found.day_first, found.ambiguous.any()
        tried = [column.try_dates(first, "us") for first in (True, False)] if unclear else [found]
        since = [each.values - np.datetime64(0, "us") for each in tried]
        readings = [each / np.timedelta64(1, "s") + hours for each in since]
        values = nothing if unclear else readings[0]
        if unclear:
            fault = column.error(
                int(found.ambiguous.argmax()), "which could have the day or the month first", advice
            )
            return Times(values, readings, True, None, str(fault))
    absent = np.isnan(values)
    message = str(column.error(int(absent.argmax()), problem, advice)) if absent.any() else ""
    return Times(values, readings, not column.is_numeric, day_first, message)


def by_series(codes: Indices, count: int) -> list[Indices]:
    """The rows of each of `count` series, in the file's order. A code of −1 is in none."""
    rows = np.argsort(codes, kind="stable")
    return np.split(rows, np.searchsorted(codes[rows], np.arange(count)))[1:]


def in_time_order(
    groups: Sequence[Indices], times: Times, name: str
) -> tuple[list[Indices], list[Finding]]:
    """Each series' rows in the order in which they are replayed, and what to say about that."""
    if not times.readings:
        return list(groups), []
    ordered = [_ordered(rows, times) for rows in groups]
    findings = []
    if times.fault:
        message = f"The order of the rows went by the times that could be read. {times.fault}"
        findings.append(Finding("unreadable_times", message, setting=TIME.key, quotes_data=True))
    if any(new is not old for new, old in zip(ordered, groups, strict=True)):
        message = (
            f"The rows are not oldest first by {quoted(name)}, so they were replayed in time "
            "order. The output keeps the file's order; an empty time setting replays in it too."
        )
        findings.append(Finding("reordered", message, setting=TIME.key))
    if late := sum(count_late(times.values[rows]) for rows in ordered):
        message = (
            f"By {quoted(name)}, {counted(late, 'row')} came after a later one, as when a clock is "
            "put back. The file's order was kept: sort the file if that is wrong."
        )
        findings.append(Finding("late_rows", message))
    tied = sum(int(np.count_nonzero(np.diff(times.values[rows]) == 0)) for rows in ordered)
    if tied > LATE_SHARE * len(times.values):
        findings.append(shared_times(tied, name))
    return ordered, findings


def shared_times(count: int, name: str) -> Finding:
    message = (
        f"By {quoted(name)}, {counted(count, 'row')} had the time of the row before in the same "
        "series. Rows of one time were all answered before any was learned. If they belong to "
        "different series, name that column in the series setting."
    )
    return Finding("shared_times", message, setting="series")


def count_late(times: Floats) -> int:
    """How many rows come after one with a later time."""
    return int(np.count_nonzero(times < np.fmax.accumulate(times)))


def _only_put_back(seconds: Floats) -> bool:
    """Whether the times run forwards but for an hour that comes twice, at most once a year."""
    seconds = seconds[~np.isnan(seconds)]
    steps = np.diff(seconds)
    back = np.flatnonzero(steps < 0)
    if not (steps > 0).any() or len(back) > 1 + np.ptp(seconds) / YEAR:
        return False
    usual = np.median(steps[steps > 0])
    same_hour = seconds[back] // HOUR == seconds[back + 1] // HOUR
    return bool((same_hour & (steps[back] + HOUR < 1.5 * usual)).all())


def _ordered(rows: Indices, times: Times) -> Indices:
    readings = [reading[rows] for reading in times.readings]
    allowed = LATE_SHARE * len(rows)
    if any(count_late(reading) <= allowed for reading in readings):
        return rows
    if times.dated and any(map(_only_put_back, readings)):
        return rows
    # Rows that share a time are also reversed when the whole file is.
    if any(count_late(reading[::-1]) <= allowed * bool(times.fault) for reading in readings):
        return rows[::-1]
    if not np.isnan(times.values[rows]).any():
        return rows[np.argsort(readings[0], kind="stable")]
    raise ContractError(
        f"{times.fault} The rows are out of time order, and cannot be sorted until then; an empty "
        "time setting replays them as they stand.",
        setting=TIME.key,
    )
