"""Rows in memory or spread over a cluster. A fit sees either only through sums over blocks."""

from collections.abc import Callable
from typing import Protocol, Self, TypeAlias, TypeVar

import numpy as np

from surecut.steps import Progress, Steps
from surecut.tables import Table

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


DataSet: TypeAlias = Table | Partitioned


def head(data: DataSet) -> Table:
    return data if isinstance(data, Table) else data.head()


def total(data: DataSet, measure: Measure[Sum], label: str) -> Steps[Sum]:
    """The sum of `measure` over blocks that together hold every row once."""
    if not isinstance(data, Table):
        return (yield from data.total(measure, label))
    found = measure(data.take(np.arange(min(BLOCK_ROWS, data.n_rows))), 0)
    for first in range(BLOCK_ROWS, data.n_rows, BLOCK_ROWS):
        yield Progress(label, first / data.n_rows)
        found += measure(data.take(np.arange(first, min(first + BLOCK_ROWS, data.n_rows))), first)
    return found
