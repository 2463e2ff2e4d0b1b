"""Rows in memory or spread over a cluster. A fit sees either only through sums over blocks."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple, Protocol, Self, TypeAlias, TypeVar

import numpy as np

from surecut.steps import Progress, Steps
from surecut.tables import Column, Table, fold
from surecut.tables.column import TEXT

BLOCK_ROWS = 20_000


class Additive(Protocol):
    def __add__(self, other: Self, /) -> Self: ...


Sum = TypeVar("Sum", bound=Additive)
# Takes a block of rows and the position of its first row in the whole data set.
Measure: TypeAlias = Callable[[Table, int], Sum]


class Partitioned(Protocol):
    """Rows that are never all in one place."""

    def head(self) -> Table:
        """The first rows."""

    def total(self, measure: Measure[Sum], label: str) -> Steps[Sum]:
        """The sum of `measure` over every block, added in the order of the rows."""


class Samples(NamedTuple):
    """Several tables as one data set. A column that some lack is blank in those.

    A table that has no column `label` holds one class: its entry in `classes`.
    """

    tables: tuple[Table, ...]
    label: str
    classes: tuple[str, ...]

    def head(self) -> Table:
        names = ", ".join(table.name for table in self.tables)
        return replace(self._aligned(0), name=names)

    def total(self, measure: Measure[Sum], label: str) -> Steps[Sum]:
        sums, before = [], 0
        for place, table in enumerate(self.tables):
            sums.append((yield from _total(self._aligned(place), measure, label, before)))
            before += table.n_rows
        return reduce(operator.add, sums)

    def _aligned(self, place: int) -> Table:
        names = [name for table in self.tables for name in table.names]
        return aligned(self.tables[place], names, self.label, self.classes[place])


def aligned(table: Table, names: Sequence[str], label: str, name: str) -> Table:
    """`table` with a blank column for each of `names` that it lacks. Its class may be `name`."""
    added: dict[str, Column] = {}
    origin, size = table.columns[0].origin, table.n_rows
    if not table.find(label):
        added[fold(label)] = Column.of_text(label, origin, np.full(size, name, TEXT))
    for missing in (each for each in names if not table.find(each) and fold(each) not in added):
        added[fold(missing)] = Column.of_values(missing, origin, np.full(size, np.nan))
    return replace(table, columns=(*table.columns, *added.values())) if added else table


DataSet: TypeAlias = Table | Partitioned


def head(data: DataSet) -> Table:
    return data if isinstance(data, Table) else data.head()


def total(data: DataSet, measure: Measure[Sum], label: str) -> Steps[Sum]:
    """The sum of `measure` over blocks that together hold every row once."""
    return (
        _total(data, measure, label, 0) if isinstance(data, Table) else data.total(measure, label)
    )


def _total(table: Table, measure: Measure[Sum], label: str, before: int) -> Steps[Sum]:
    found = measure(table.take(np.arange(min(BLOCK_ROWS, table.n_rows))), before)
    for first in range(BLOCK_ROWS, table.n_rows, BLOCK_ROWS):
        yield Progress(label, first / table.n_rows)
        rows = np.arange(first, min(first + BLOCK_ROWS, table.n_rows))
        found += measure(table.take(rows), before + first)
    return found
