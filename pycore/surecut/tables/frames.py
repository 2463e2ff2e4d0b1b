"""pandas, Polars and pyarrow, in and out, through narwhals. Imported only when one is in use."""

import re
import sys
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.exceptions import DuplicateError

from surecut.errors import ContractError, import_extra
from surecut.numerics.arrays import Indices
from surecut.tables.column import Column, Origin
from surecut.tables.values import TEXT, Cells, Given, given_array, given_objects

# No leading zero or plus sign, and no more whole digits than a float holds.
_SAFE_NUMBER = re.compile(r"\s*-?((0|[1-9]\d{0,14})?(\.\d*)?([eE][+-]?\d+)?|inf|nan|NaN|NA)\s*")


@dataclass(frozen=True, eq=False)
class Frame:
    """The library of a data frame, its pandas `index`, and the `labels` that were not text."""

    library: nw.Implementation
    index: Any = None
    labels: Mapping[str, Hashable] = field(default_factory=dict)

    def take(self, rows: Indices) -> "Frame":
        return self if self.index is None else replace(self, index=self.index[rows])


def frame_columns(data: Any, name: str) -> tuple[tuple[Column, ...], Column | None, Frame]:
    """The columns of a frame or a lone series, its unnamed index, and what `to_frame` needs."""
    frame = _as_frame(data, name)
    origin, index = Origin(name), nw.maybe_get_index(frame)
    labels = {str(label): label for label in frame.columns}
    columns = [
        Column(str(series.name), origin, len(series), _given(series))
        for series in frame.iter_columns()
    ]
    levels, unnamed = ([], None) if index is None else _index_columns(index, origin, labels)
    return (*levels, *columns), unnamed, Frame(frame.implementation, index, labels)


def given_series(values: Any) -> Given:
    return _given(_as_series(values))


def to_frame(columns: Sequence[Column], index: Column | None, frame: Frame | None) -> Any:
    frame = frame or Frame(nw.Implementation.PANDAS)
    if not frame.library.is_pandas():
        named = {column.name: _series(column, frame.library) for column in columns}
        return nw.from_dict(named).to_native()
    pandas = import_extra("pandas", extra="pandas", purpose="Making a data frame")
    arrays = {
        frame.labels.get(column.name, column.name): _pandas_values(column, pandas)
        for column in columns
        if not (column.from_index and frame.index is not None)
    }
    result = pandas.DataFrame(arrays)
    if frame.index is not None:
        result.index = frame.index
    elif index:
        result.index = pandas.Index(_pandas_values(index, pandas)).rename(None)
    return result


def _as_frame(data: Any, name: str) -> nw.DataFrame[Any]:
    if not hasattr(type(data), "columns"):
        return _as_series(data).alias("0").to_frame()
    if type(data).__name__ == "RecordBatch":
        data = sys.modules["pyarrow"].table(data)
    try:
        frame = nw.from_native(data)
    except DuplicateError:
        raise ContractError(
            f"{name} has more than one column of the same name. Give each column its own name."
        ) from None
    return frame.collect() if isinstance(frame, nw.LazyFrame) else frame


def _as_series(values: Any) -> nw.Series[Any]:
    if not nw.dependencies.is_into_series(values):
        # An index or a bare array, which narwhals takes only inside a series.
        if type(values).__module__.startswith("pyarrow"):
            values = sys.modules["pyarrow"].chunked_array([values])
        else:
            values = sys.modules["pandas"].Series(values)
    series: nw.Series[Any] = nw.from_native(values, series_only=True)
    return series


def _index_columns(
    index: Any, origin: Origin, taken: Mapping[str, Hashable]
) -> tuple[list[Column], Column | None]:
    """The levels that have a name or hold dates, and an unnamed index that is not 0, 1, 2, …"""
    if index.name is None and index.equals(sys.modules["pandas"].RangeIndex(len(index))):
        return [], None
    levels, unnamed = [], None
    for level, label in enumerate(index.names):
        column = Column.of_values("", origin, index.get_level_values(level))
        if label is None and column.typed != "time":
            unnamed = unnamed or column
            continue
        title = str(label if label is not None else f"level_{level}" if level else "index")
        if label is None or title not in taken:  # Else `set_index(drop=False)` left a copy.
            title += "_" * (title in taken)
            levels.append(replace(column, name=title, from_index=True))
    return levels, unnamed


def _given(series: nw.Series[Any]) -> Given:
    dtype = series.dtype
    if dtype.is_float() or (
        (dtype.is_integer() or dtype.is_boolean())
        and dtype != nw.Int128
        and not series.null_count()
    ):
        source = given_array(series.to_numpy())
    elif isinstance(dtype, nw.Datetime) or (dtype == nw.Date and series.implementation.is_polars()):
        source = _given_times(series)
    elif str(getattr(series.to_native(), "dtype", "")).startswith("period"):
        starts = series.to_native().dt.start_time.to_numpy()
        source = replace(_given_items(series), typed="time", moments=starts)
    else:
        source = _given_items(series)
    return replace(source, original=lambda: series)


def _given_items(series: nw.Series[Any]) -> Given:
    if series.dtype == nw.String and 0 < series.null_count() < len(series):
        series = series.fill_null("")  # The same cells, without a look at each one's type.
    # As an array, whole numbers with gaps would turn into floats, and long identifiers change.
    items = series.to_numpy() if series.dtype == nw.String else series.to_list()
    return given_objects(np.fromiter(items, object, len(series)))


def _given_times(series: nw.Series[Any]) -> Given:
    if getattr(series.dtype, "time_zone", None) is None:
        return given_array(series.to_numpy())
    local = series.dt.replace_time_zone(None).to_numpy()
    universal = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None).to_numpy()

    def cells() -> Cells:
        known = ~np.isnat(local)
        minutes = (local[known] - universal[known]) // np.timedelta64(1, "m")
        offsets, codes = np.unique(minutes, return_inverse=True)
        zones = [f"{'-' if m < 0 else '+'}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in offsets]
        written = given_array(local).cells()
        clock = np.where(np.strings.find(written[known], "T") < 0, "T00:00:00", "")
        written[known] += clock + np.array(zones, TEXT)[codes]
        return written

    return Given(cells, "time", moments=universal)


def _series(column: Column, library: nw.Implementation) -> nw.Series[Any]:
    values = _values(column)
    if isinstance(values, nw.Series):
        if values.implementation is library:
            return values.alias(column.name)
        values = values.to_list()
    elif values.dtype.kind in "OT":
        values = values.tolist()
    return nw.new_series(column.name, values, backend=library)  # type: ignore[arg-type]


def _pandas_values(column: Column, pandas: Any) -> Any:
    values = _values(column)
    if isinstance(values, nw.Series) and values.implementation.is_pandas():
        return values.to_native().reset_index(drop=True)
    items = values.to_list if isinstance(values, nw.Series) else values.tolist
    if column.typed in ("integer", "boolean") and column.nulls.any():
        return pandas.array(items())  # A nullable type, where a series would turn to floats.
    if isinstance(values, nw.Series):
        return values.to_pandas()
    return pandas.Series(items() if values.dtype.kind in "OT" else values)


def _values(column: Column) -> Any:
    """What the user gave; or a file's cells, as numbers where that loses nothing."""
    if column.source.original:
        return column.source.original()
    spellings = column.distinct.spellings
    if column.is_numeric and all(map(_SAFE_NUMBER.fullmatch, spellings)):
        numbers, unreadable = column.try_numbers()
        if not unreadable.any():
            whole = all(text.strip().removeprefix("-").isdigit() for text in spellings)
            return numbers.astype(np.int64) if whole else numbers
    return np.where(column.nulls, None, column.cells.astype(object))  # type: ignore[call-overload]
