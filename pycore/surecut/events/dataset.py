"""Rows in memory or spread over a cluster. A fit sees either only through sums over blocks."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Protocol, Self, TypeAlias, TypeVar

import numpy as np

from surecut.errors import RefusalError, listed, quoted
from surecut.events.hashing import position_hashes, uniform
from surecut.numerics.arrays import Floats
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table
from surecut.tables.column import Cells, Origin

BLOCK_ROWS = 20_000
TRAINING_ROWS = 100_000
MAX_CLASSES = 50
MIN_CLASS_ROWS = 5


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


def thinned(data: DataSet, rates: Callable[[Table], Floats], seed: int) -> Steps[Table]:
    """Each row with its probability in `rates(block)`. How the rows are split changes nothing."""
    if isinstance(data, Table):
        return _kept(rates, seed, data, 0)
    names = data.head().names
    pieces = yield from data.total(partial(_kept_cells, names, rates, seed), "Drawing a sample")
    origin = replace(pieces.origin, name=f"a sample of {data.head().name}")
    columns = zip(names, zip(*pieces.blocks, strict=True), strict=True)
    return Table(
        data.head().name,
        tuple(Column.of_text(name, origin, np.concatenate(cells)) for name, cells in columns),
    )


def _kept(rates: Callable[[Table], Floats], seed: int, block: Table, first: int) -> Table:
    kept = uniform(position_hashes(first, block.n_rows, seed)) < rates(block)
    return block if kept.all() else block.take(np.flatnonzero(kept))


@dataclass(frozen=True)
class _Pieces:
    """The cells of some rows, by block and then by column."""

    origin: Origin
    blocks: list[list[Cells]]

    def __add__(self, other: Self) -> Self:
        return replace(self, blocks=self.blocks + other.blocks)


def _kept_cells(
    names: Sequence[str], rates: Callable[[Table], Floats], seed: int, block: Table, first: int
) -> _Pieces:
    columns = _kept(rates, seed, block, first).select(names)
    origin = Origin(block.name, decimal_mark=columns[0].origin.decimal_mark)
    return _Pieces(origin, [[column.cells for column in columns]])


class TrainingSample(NamedTuple):
    """`table` holds each class's rows at its rate in `rates`. `counts` are of all the rows.

    `merged` lists the spellings of labels that were read as another.
    """

    table: Table
    classes: tuple[str, ...]
    counts: Floats
    rates: Floats
    merged: tuple[str, ...]


def training_sample(data: DataSet, label: str, seed: int) -> Steps[TrainingSample]:
    """All the rows, or about `TRAINING_ROWS` of them, in which the rare classes are kept whole."""
    census = yield from total(data, partial(_census, label), "Counting the classes")
    spellings, rows = zip(*census.most_common(), strict=True)
    classes, codes, merged = Column.of_values(label, Origin(label), list(spellings)).categories()
    counts = np.bincount(codes, np.array(rows, np.float64)).astype(np.float64)
    _check_classes(classes, counts, label)
    share = TRAINING_ROWS / len(classes) if counts.sum() > TRAINING_ROWS else np.inf
    rates = np.minimum(share / counts, 1)
    table = yield from thinned(data, partial(_class_rates, label, classes, rates), seed)
    return TrainingSample(table, classes, counts, rates, merged)


def _census(label: str, block: Table, first: int) -> Counter[str]:
    column = block.column(label)
    _check_class_count(column.categories().names, label)
    return Counter(column.texts())


def _class_rates(label: str, classes: Sequence[str], rates: Floats, block: Table) -> Floats:
    return rates[block.column(label).labels_among(classes, "classes")]


def _check_class_count(classes: Sequence[str], label: str) -> None:
    if len(classes) > MAX_CLASSES:
        raise RefusalError(
            f"Column {quoted(label)} holds {len(classes):,} different labels or more, such as "
            f"{listed(classes, 3)}, and the limit is {MAX_CLASSES}. Check the label setting, or "
            "join similar classes."
        )


def _check_classes(classes: Sequence[str], counts: Floats, label: str) -> None:
    _check_class_count(classes, label)
    if len(classes) < 2:
        raise RefusalError(
            f"Column {quoted(label)} holds only the class {listed(classes)}. Add labelled events "
            "of the classes that it must be told from."
        )
    if scarce := [
        name for name, count in zip(classes, counts, strict=True) if count < MIN_CLASS_ROWS
    ]:
        raise RefusalError(
            f"Column {quoted(label)} has fewer than {MIN_CLASS_ROWS} rows of {listed(scarce)}, too "
            "few for a template. Add more, correct the label or join it to another class."
        )
