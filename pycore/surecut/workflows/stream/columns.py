"""Which columns hold the stream, how their cells are read, and which columns are added."""

from collections.abc import Mapping
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from surecut.errors import ContractError, listed
from surecut.findings import Finding
from surecut.numerics.arrays import Floats, Indices
from surecut.online import panel
from surecut.online.history import LARGEST_SCORE
from surecut.parameters import Names
from surecut.schema import stream as schema
from surecut.tables import Column, Table
from surecut.workflows.request import Request
from surecut.workflows.wording import counted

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


class Readings(NamedTuple):
    """A table's rows as numbers, with NaN for a cell that is blank or cannot be read.

    `codes` give each row's position among the series' `names`, or −1 where it names none.
    `n_faulty` rows have an unreadable number or no name, and `fault` tells of the first such cell.
    """

    values: Floats
    forecasts: Floats
    names: list[str]
    codes: Indices
    n_faulty: int
    fault: ContractError | None


def unreadable_cells(count: int, first: ContractError) -> Finding:
    message = (
        f"{counted(count, 'row')} had a number that could not be read, or no name of a series. "
        f"Such a row counts as a blank, and is never a miss or an alarm. The first: {first}"
    )
    return Finding("unreadable_cells", message, "caution", quotes_data=True)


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

    def read(self, table: Table) -> Readings:
        columns = table.select([self.score] if self.score else [self.actual, self.forecast])
        largest = LARGEST_SCORE / len(columns)
        read, faulty = [np.zeros(table.n_rows)] * 2, np.zeros(table.n_rows, bool)
        fault: ContractError | None = None
        for position, column in enumerate(columns):
            numbers, unreadable = column.try_numbers()
            vast = np.abs(numbers) > largest
            read[position] = np.where(vast, np.nan, numbers)
            faulty |= unreadable | vast
            try:
                column.refuse(vast, f"which is larger in size than {largest:g}")
                column.numbers(missing=True)
            except ContractError as error:
                fault = fault or error
        # A header that comes again, as where files were joined, names no series.
        headers = columns[0].cells == columns[0].name if fault else faulty
        names, codes = self._series_of(table, np.flatnonzero(~(headers & faulty)))
        if (nameless := codes < 0).any() and not fault:
            row = int(nameless.argmax())
            blank = next(c for c in table.select(self.series) if not _series_name(c.cells[row]))
            fault = blank.error(row, "where the name of a series is needed")
        return Readings(read[0], read[1], names, codes, int((faulty | nameless).sum()), fault)

    def _series_of(self, table: Table, rows: Indices) -> tuple[list[str], Indices]:
        """The names in these rows, and the position among them of each row of the table, or −1."""
        if not self.series:
            return [""], np.zeros(table.n_rows, np.intp)
        columns = table.select(self.series)
        _, firsts, joint = np.unique(
            schema.joint_codes(columns)[rows], return_index=True, return_inverse=True
        )
        cells = (map(_series_name, column.cells[rows[firsts]].tolist()) for column in columns)
        positions: dict[str, int] = {}
        merged = [
            positions.setdefault(" / ".join(parts), len(positions)) if all(parts) else -1
            for parts in zip(*cells, strict=True)
        ]
        codes = np.full(table.n_rows, -1, np.intp)
        codes[rows] = np.array(merged, np.intp)[joint]
        return list(positions), codes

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
