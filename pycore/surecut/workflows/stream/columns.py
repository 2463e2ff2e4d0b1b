"""Which columns hold the stream, how their cells are read, and which columns are added."""

from collections.abc import Mapping
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from surecut.errors import ContractError, listed
from surecut.numerics.arrays import Floats, Indices
from surecut.online import panel
from surecut.online.history import LARGEST_SCORE
from surecut.parameters import Names
from surecut.schema import stream as schema
from surecut.tables import Column, Table
from surecut.workflows.request import Request

SCORE = Names(
    "score", "Score column", help="Higher is worse. A blank is feedback that never comes."
)
FORECAST = Names(
    "forecast", "Forecast column", help="With actual, in place of score: makes intervals."
)
ACTUAL = Names("actual", "Actual column", help="What happened. The score is |actual − forecast|.")
SERIES = Names(
    "series",
    "Series column",
    many=True,
    help="Each value gets a threshold of its own. An empty name makes all the rows one stream.",
)
TIME = Names(
    "time",
    "Time column",
    help="Rows are replayed in this column's order, and those of one time never learn from each "
    "other. An empty name keeps the file's order.",
    advanced=True,
)


class Roles(NamedTuple):
    """Column names: a score, or else a forecast and an actual. `hour` completes a whole date."""

    score: str = ""
    forecast: str = ""
    actual: str = ""
    time: str = ""
    hour: str = ""
    series: tuple[str, ...] = ()

    def named(self) -> dict[str, str]:
        """As a checkpoint keeps them. Further series columns are `series 2`, and so on."""
        roles = {role: name for role, name in self._asdict().items() if name and role != "series"}
        for position, name in enumerate(self.series, 1):
            roles["series" if position == 1 else f"series {position}"] = name
        return roles

    def values(self, table: Table, *, strict: bool) -> tuple[Floats, Floats, int]:
        """The scores or actuals, the forecasts, and how many rows have an unreadable one.

        A blank is NaN. So is an unreadable cell, unless `strict`, which refuses it.
        """
        names = [self.score] if self.score else [self.actual, self.forecast]
        largest = LARGEST_SCORE / len(names)
        read, spoilt = [np.zeros(table.n_rows)] * 2, np.zeros(table.n_rows, bool)
        for position, column in enumerate(table.select(names)):
            if strict:
                vast = np.abs(column.numbers(missing=True)) > largest
                column.refuse(vast, f"which is larger in size than {largest:g}")
            numbers, unreadable = column.try_numbers()
            unreadable = unreadable | (np.abs(numbers) > largest)
            read[position] = np.where(unreadable, np.nan, numbers)
            spoilt |= unreadable
        return read[0], read[1], int(np.count_nonzero(spoilt))

    def series_of(self, table: Table, *, strict: bool) -> tuple[list[str], Indices]:
        """The series' names, and each row's position among them: −1 where its name is blank."""
        if not self.series:
            return [""], np.zeros(table.n_rows, np.intp)
        columns = table.select(self.series)
        if strict:
            for column in columns:
                column.refuse(column.nulls, "where the name of a series is needed")
        _, firsts, codes = np.unique(
            schema.joint_codes(columns), return_index=True, return_inverse=True
        )
        cells = zip(*(map(_series_name, column.cells[firsts].tolist()) for column in columns))  # noqa: B905
        positions: dict[str, int] = {}
        merged = [
            positions.setdefault(" / ".join(parts), len(positions)) if all(parts) else -1
            for parts in cells
        ]
        return list(positions), np.array(merged, np.intp)[codes]

    def with_answers(self, table: Table, answers: Floats, alarms: bool) -> Table:
        scores, thresholds, lower, upper, episodes = answers.T
        added = {"threshold": thresholds}
        if self.forecast:
            added |= {"lower": lower, "upper": upper}
        missed = answers[:, panel.EPISODE] > 0
        added["miss"] = np.where(np.isnan(scores), "", np.where(missed, "true", "false"))
        if alarms:
            added["episode"] = np.where(missed, np.nan_to_num(episodes).astype(int).astype(str), "")
        return table.with_columns(added)


def read_roles(request: Request, table: Table, remembered: Mapping[str, str]) -> Roles:
    """`remembered` are the columns of the run that is being resumed. An empty one was none."""
    given = {
        role.key: role.coerce(request.settings[role.key])
        for role in (SCORE, FORECAST, ACTUAL, SERIES)
        if role.key in request.settings
    }
    taken = [name for names in given.values() for name in names]
    guess = None
    if remembered.get(TIME.key) != "":
        guess = table.find(remembered.get(TIME.key, "")) or schema.guess_stream_time(table, taken)
    time = request.column(TIME, table, guess)
    hour = time and schema.guess_hour(table, time, taken)
    times = [column for column in (time, hour) if column]
    taken += [column.name for column in times]

    guesses = _guess_values(table, given, taken, remembered)
    score, forecast, actual = (
        column.name if (column := request.column(role, table, guesses.get(role.key))) else ""
        for role in (SCORE, FORECAST, ACTUAL)
    )
    if (forecast or actual) if score else not (forecast and actual and forecast != actual):
        raise ContractError(
            f"Choose the stream among the columns of {table.name}, which are "
            f"{listed(table.names, 12)}. Give either the score setting alone, or two different "
            "columns as forecast and actual.",
            setting=SCORE.key,
        )
    series: list[Column] = []
    if remembered and SERIES.key not in given:
        series = table.select(_remembered_series(remembered))
    elif SERIES.key not in given:
        series = schema.guess_series(table, times, [*taken, score, forecast, actual])
    names = tuple(column.name for column in request.columns(SERIES, table, series))
    return Roles(
        score, forecast, actual, time.name if time else "", hour.name if hour else "", names
    )


def _guess_values(
    table: Table,
    given: Mapping[str, tuple[str, ...]],
    taken: list[str],
    remembered: Mapping[str, str],
) -> Mapping[str, Column | None]:
    if given.get(SCORE.key):
        return {}
    if given.get(FORECAST.key) or given.get(ACTUAL.key):
        return schema.guess_pair(table)
    if known := {role.key: remembered[role.key] for role in _VALUES if role.key in remembered}:
        return dict(zip(known, table.select(known.values()), strict=True))
    return schema.guess_values(table, taken, may_ask=FORECAST.key not in given)


_VALUES = (SCORE, FORECAST, ACTUAL)


def _remembered_series(columns: Mapping[str, str]) -> list[str]:
    return [columns[role] for role in sorted(columns) if role.startswith(SERIES.key)]


def _series_name(cell: str) -> str:
    """Spaces of any kind are alike, and 7 is 7.0, as a frame with a blank among them writes it."""
    name = " ".join(normalize("NFC", cell).split())
    return name[:-2] if name.endswith(".0") and name[:-2].isdigit() else name
