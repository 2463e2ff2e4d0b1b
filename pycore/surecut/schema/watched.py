"""Which columns of a reference are tested, and as what. Counters and clocks always move."""

import re
from collections.abc import Sequence

import numpy as np

from surecut.errors import ContractError
from surecut.numerics.arrays import Floats
from surecut.schema.kinds import MIN_IDENTIFIERS, ColumnKind, column_kind
from surecut.schema.labels import TRUTH_NAMES
from surecut.schema.text import words
from surecut.schema.times import named_like_time
from surecut.tables import Column, fold

UNTESTED = ("identifier", "date", "split")

_SPLIT_NAMES = ("split", "partition", "subset")
_DATE_NAME = re.compile(r"(^|[ _])(date|datetime|timestamp)($|[ _](ms|ns|utc)$)|_at$")
_SMALLEST_DATE = 10_000
_VERSION = re.compile(r"v?\d{1,2}\.\d{1,2}\.\d{1,3}")
# A serial number skips few values. A column of prices that the table was sorted by skips many.
_LARGEST_MEAN_GAP = 20
_CLOCK_NAME = re.compile(r"(^|[ _])(t|ts|time|elapsed|created|updated)($|[ _])")


def watched_kinds(columns: Sequence[Column]) -> dict[str, ColumnKind]:
    """As `column_kinds`, but never "constant": a column that was constant can still change."""
    kinds = {column.name: _watched_kind(column) for column in columns}
    if any(kind not in UNTESTED for kind in kinds.values()):
        return kinds
    # With nothing else to test, numbers that merely happen to count upwards must be the data.
    counters = (column for column in columns if kinds[column.name] == "identifier")
    return kinds | {each.name: "numeric" for each in counters if _kind_by_name(each) == "numeric"}


def tested_kind(column: Column) -> ColumnKind:
    """How to test a column that the user wants tested, whatever it looks like."""
    if column.is_numeric:
        return "numeric"
    return "text" if _watched_kind(column) == "text" else "categorical"


def coded(column: Column, kind: str) -> tuple[Floats, tuple[str, ...], tuple[str, ...]]:
    """Each row's code or NaN; the distinct values in the form in which they match; as written."""
    names, codes, _ = column.categories(missing=True, exact=kind != "categorical")
    forms = list(map({"categorical": fold, "text": sorted_words}.get(kind, str), names))
    written = dict(zip(forms, names, strict=True))
    places = {form: place for place, form in enumerate(written)}
    values = np.array([*map(places.get, forms), np.nan], np.float64)[codes]
    return values, tuple(written), tuple(written.values())


def sorted_words(text: str) -> str:
    return " ".join(sorted(words(text)))


def is_label(name: str) -> bool:
    """Whether a column of this name holds the truth, which new rows are expected to lack."""
    return fold(name) in TRUTH_NAMES and fold(name) != "category"


def _watched_kind(column: Column) -> ColumnKind:
    try:
        kind, name = column_kind(column), fold(column.name)
    except ContractError:
        # Stray words among numbers are counted as missing cells.
        return "numeric"
    if kind == "date" and _holds_versions(column):
        return "categorical"
    if kind in ("numeric", "constant") and _DATE_NAME.search(name) and _could_be_dates(column):
        return "date"
    if kind == "numeric":
        return _kind_in_row_order(column)
    if kind != "constant":
        return kind
    if name in _SPLIT_NAMES:
        return "split"
    by_name = _kind_by_name(column)
    # An empty column is taken as categorical, so that it may later hold anything.
    return by_name if by_name in ("date", "identifier", "numeric") else "categorical"


def _holds_versions(column: Column) -> bool:
    """`2.1.10` reads as a date, but a date written with dots pads its day or gives the century."""
    cells = [cell.strip() for cell in column.head(200) if cell.strip()]
    padded = any(part.startswith("0") and part != "0" for cell in cells for part in cell.split("."))
    dotted = all(map(_VERSION.fullmatch, cells))
    return dotted and not padded and not named_like_time(column.name)


def _could_be_dates(column: Column) -> bool:
    """20240131, a spreadsheet's day count and nanoseconds all do; a flag `up_to_date` does not."""
    return column.is_numeric and not (column.try_numbers().values < _SMALLEST_DATE).any()


def _kind_in_row_order(column: Column) -> ColumnKind:
    """Numbers that only ever rise down the file are a clock or a serial number."""
    values = column.numbers(missing=True)
    if len(values) < MIN_IDENTIFIERS or not (values[1:] >= values[:-1]).all():
        return "numeric"
    if _CLOCK_NAME.search(fold(column.name)):
        return "date"
    gaps = np.diff(np.clip(values, -1e300, 1e300))
    regular = gaps.mean() <= _LARGEST_MEAN_GAP or np.median(gaps) == gaps.min()
    serial = regular and (gaps > 0).all() and (values == np.floor(values)).all()
    return "identifier" if serial else "numeric"


def _kind_by_name(column: Column) -> ColumnKind:
    """The kind that a column's name and first cell suggest, whatever pattern its rows follow."""
    return column_kind(Column.of_values(column.name, column.origin, [column.cells[0], ""]))
