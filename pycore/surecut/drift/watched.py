"""Which columns of a reference are tested, and as what. Counters and clocks always move."""

import re
from collections.abc import Sequence

import numpy as np

from surecut.schema.kinds import MIN_IDENTIFIERS, ColumnKind, column_kind
from surecut.tables import Column, fold

UNTESTED = ("identifier", "date", "split")

_SPLIT_NAMES = ("split", "partition", "subset")
_DATE_NAME = re.compile(r"(^|[ _])(date|datetime|timestamp)($|[ _](ms|ns|utc)$)|_at$")
_SMALLEST_DATE = 10_000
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
    return "text" if column_kind(column) == "text" else "categorical"


def _watched_kind(column: Column) -> ColumnKind:
    kind, name = column_kind(column), fold(column.name)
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


def _could_be_dates(column: Column) -> bool:
    """20240131, a spreadsheet's day count and nanoseconds all do; a flag `up_to_date` does not."""
    return column.is_numeric and not (column.numbers(missing=True) < _SMALLEST_DATE).any()


def _kind_in_row_order(column: Column) -> ColumnKind:
    """Numbers that only ever rise down the file are a clock or a serial number."""
    values = column.numbers(missing=True)
    if len(values) < MIN_IDENTIFIERS or not (values[1:] >= values[:-1]).all():
        return "numeric"
    if _CLOCK_NAME.search(fold(column.name)):
        return "date"
    serial = (values[1:] > values[:-1]).all() and (values == np.floor(values)).all()
    return "identifier" if serial else "numeric"


def _kind_by_name(column: Column) -> ColumnKind:
    """The kind that a column's name and first cell suggest, whatever pattern its rows follow."""
    return column_kind(Column.of_values(column.name, column.origin, [column.cells[0], ""]))
