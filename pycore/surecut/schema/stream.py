"""Which columns of a stream hold its scores or forecasts, its times and the names of its series."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from surecut.errors import Question, listed, quoted
from surecut.numerics.arrays import Floats, Indices
from surecut.schema.identifiers import named_like_identifier
from surecut.schema.names import spaced
from surecut.schema.times import holds_dates, named_like_time
from surecut.tables import Column, Table

_FORECASTS = ("forecast", "prediction", "predicted", "pred", "y_pred", "yhat", "y_hat")
_ACTUALS = ("actual", "actuals", "observed", "truth", "y_true", "y", "value")
# These name a time whatever they hold. `time` may be a duration, and `day` or `step` may start
# again in each file, so such counters are left for the user to name.
_CLOCKS = ("ds", "timestamp", "datetime", "date")
_HOURS = ("time", "time_of_day", "hour", "hr")
_NOT_SCORES = {*_CLOCKS, "time", "ts", "t", "step", "cutoff"}
_SERIES_NAME = re.compile(
    r"unique id|(series|sensor|device|machine|meter|station|host|server|instance|node|service"
    r"|metric|kpi|symbol|ticker|store|site|item|sku|entity)( ?(id|name|nbr|no|code|key))?"
)
_TIME_OF_DAY = re.compile(r"\s*(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*([ap])?m?\s*", re.I)
# Times that repeat in fewer rows than this are a clock put back, or chance.
_FEW_REPEATS = 0.05
_FEW_ROWS = 50
# Beside one of these, other such columns only describe the series.
SURE_SERIES_NAMES = ("unique id", "series", "series id")


def with_dated_index(table: Table) -> Table:
    """An unnamed first column of dates, as pandas writes one, becomes the column `index`."""
    if table.index is None or not table.index.is_dated or "index" in table.names:
        return table
    return replace(table, columns=(table.index.renamed("index"), *table.columns), index=None)


def looks_like_long_table(table: Table) -> bool:
    """Nixtla's columns; or a time, the names of series, and a value or a forecast of one."""
    if table.find("unique_id") and table.find("ds"):
        return True
    if len(table.columns) > 6 or not (time := guess_stream_time(table)):
        return False
    rest = [
        c for c in table.columns if c is not time and not _SERIES_NAME.fullmatch(spaced(c.name))
    ]
    paired = len(rest) == 2 and all(guess_pair(table).values())
    valued = paired or (len(rest) == 1 and rest[0].is_numeric and _varies(rest[0]))
    return valued and len(rest) + 1 < len(table.columns)


def guess_stream_time(table: Table, taken: Collection[str] = ()) -> Column | None:
    free = [column for column in table.columns if column.name not in taken]
    clocks = [column for column in map(table.find, _CLOCKS) if column in free and column]
    timed = (column for column in free if holds_dates(column))
    best = max(timed, key=lambda column: named_like_time(column.name), default=None)
    # `date` beside a `created_at` is often just the day of it.
    if clocks and not (best and clocks[0].name.lower() == "date" and _finer(best, clocks[0])):
        return clocks[0]
    return best


def guess_hour(table: Table, time: Column, taken: Collection[str]) -> Column | None:
    """The time of day, where it has a column of its own beside whole dates."""
    found = (column for column in map(table.find, _HOURS) if column and column is not time)
    hour = next((column for column in found if column.name not in taken), None)
    if hour is None or time.is_numeric or any(":" in cell for cell in time.head(20)):
        return None
    return None if np.isnan(seconds_of_day(hour)).all() else hour


def seconds_of_day(column: Column) -> Floats:
    """From `14:30` or `2:30 pm`, or from a number in a column named as hours. Else NaN."""
    if column.is_numeric:
        return column.try_numbers().values * (3600 if column.name.lower() in _HOURS[2:] else np.nan)
    spellings, codes = column.distinct
    seconds = np.full(len(spellings), np.nan)
    for position, found in enumerate(map(_TIME_OF_DAY.fullmatch, spellings)):
        if found:
            hour = int(found[1]) % 12 + 12 * (found[4] in "pP") if found[4] else int(found[1])
            seconds[position] = 3600 * hour + 60 * int(found[2]) + float(found[3] or 0)
    return seconds[codes]


def guess_pair(table: Table) -> dict[str, Column | None]:
    return {"forecast": table.find(*_FORECASTS), "actual": table.find(*_ACTUALS)}


def guess_values(table: Table, taken: Collection[str], may_ask: bool) -> dict[str, Column | None]:
    """Either {"score"} or {"forecast", "actual"}. A score of None means that none is clear."""
    if exact := table.find("score"):
        return {"score": exact}
    pair = guess_pair(table)
    forecast, actual = pair.values()
    if forecast and actual and may_ask:
        return pair
    numeric = [column for column in table.columns if _measures(column) and column.name not in taken]
    named = [column for column in numeric if "score" in column.name.lower()]
    varied = [column for column in numeric if _varies(column)]
    if len(named) == 1:
        return {"score": named[0]}
    if actual and table.find("unique_id") and table.find("ds"):
        return _nixtla_values(table, actual, [c for c in varied if c is not actual] * may_ask)
    if forecast and may_ask:
        raise _no_actual(table, forecast, [c.name for c in numeric if c is not forecast])
    return {"score": next((found[0] for found in (numeric, varied) if len(found) == 1), None)}


def guess_series(table: Table, times: Sequence[Column], taken: Collection[str]) -> list[Column]:
    """The columns that together name each row's series; none for a lone stream."""
    free = [column for column in table.columns if column.name not in taken]
    labels = [column for column in free if _is_label(column)]
    named = [column for column in labels if _SERIES_NAME.fullmatch(spaced(column.name))]
    named = [column for column in named if spaced(column.name) in SURE_SERIES_NAMES][:1] or named
    if not times or _repeats(times) <= _FEW_REPEATS:
        # A name that hardly ever comes again is that of a row, and not of a series.
        return [c for c in named if c.size < _FEW_ROWS or _repeats([c]) >= 0.5]
    if named and spaced(named[0].name) in SURE_SERIES_NAMES:
        return named
    # The times repeat, so look for what tells their rows apart.
    for columns in (named, *([column] for column in labels)):
        if columns and _repeats([*times, *columns]) <= _FEW_REPEATS:
            return columns
    if named or not labels:
        return named
    options: dict[object, str] = {column.name: column.name for column in labels[:6]}
    if len(labels) > 1 and _repeats([*times, *labels]) <= _FEW_REPEATS:
        options = {tuple(column.name for column in labels): "All of them together", **options}
    raise Question(
        f"Many rows of {table.name} share a time. Does {listed(c.name for c in labels[:6])} divide "
        "them into series that each need a threshold of their own?",
        setting="series",
        options={**options, "": "No, it is one stream"},
    )


def joint_codes(columns: Sequence[Column]) -> Indices:
    """Numbers from 0 that are equal where the rows' cells are equal in every column."""
    codes = columns[0].distinct.codes
    for column in columns[1:]:
        joined = codes.astype(np.int64) * len(column.distinct.spellings) + column.distinct.codes
        codes = np.unique(joined, return_inverse=True)[1]
    return codes


def _repeats(columns: Sequence[Column]) -> float:
    """The share of rows whose cells in these columns equal an earlier row's."""
    return 1 - (int(joint_codes(columns).max()) + 1) / columns[0].size


def _finer(one: Column, other: Column) -> bool:
    return len(one.distinct.spellings) > len(other.distinct.spellings)


def _measures(column: Column) -> bool:
    name = spaced(column.name)
    labelled = named_like_identifier(column.name) or _SERIES_NAME.fullmatch(name)
    return column.is_numeric and name not in _NOT_SCORES and not (labelled and _is_whole(column))


def _varies(column: Column) -> bool:
    """More than a flag does."""
    return bool(set(column.head(1000)) - {"0", "1", ""})


def _is_whole(column: Column) -> bool:
    return not (column.try_numbers().values % 1 > 0).any()


def _is_label(column: Column) -> bool:
    """Words or identifiers that come again. The first few rows of a pipe may not show that yet."""
    named = bool(_SERIES_NAME.fullmatch(spaced(column.name)))
    if column.is_numeric:
        if not ((named or named_like_identifier(column.name)) and _is_whole(column)):
            return False
    elif column.is_dated:
        return False
    return named or len(column.distinct.spellings) <= column.size / 2


def _nixtla_values(table: Table, y: Column, others: list[Column]) -> dict[str, Column | None]:
    """Beside `y`, a column is a model's forecast or an input. A `cutoff` comes with forecasts."""
    models = [column for column in others if not re.search(r"-(lo|hi)-\d", column.name)]
    if not models:
        return {"score": y}
    if len(models) == 1 and table.find("cutoff"):
        return {"forecast": models[0], "actual": y}
    raise Question(
        f"Is {listed(column.name for column in models)} a forecast of {quoted(y.name)}?",
        setting="forecast",
        options={**{c.name: c.name for c in models[:8]}, "": f"None: threshold {y.name} itself"},
    )


def _no_actual(table: Table, forecast: Column, others: Sequence[str]) -> Question:
    found = f"{table.name} has a forecast, {quoted(forecast.name)}, but no column named as actuals."
    if others:
        options = {name: name for name in others[:8]}
        return Question(f"{found} Which holds what happened?", setting="actual", options=options)
    return Question(
        f"{found} Intervals need what happened too: add that column. Or is it a score?",
        setting="score",
        options={forecast.name: "Threshold it as a score"},
    )
