"""A bounded random sample of a data set, which is the same however its rows are split."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from surecut.errors import ContractError, RefusalError, listed, quoted
from surecut.events.hashing import position_hashes
from surecut.events.reading.dataset import DataSet, total
from surecut.events.reading.labelling import class_codes
from surecut.numerics.arrays import Floats
from surecut.numerics.splitmix import uniform
from surecut.schema.events import is_observed
from surecut.steps import Steps
from surecut.tables import Column, Table
from surecut.tables.column import TEXT, Cells, Origin

TRAINING_ROWS = 100_000
# Training holds a few copies of so many numbers, and some for every row whatever its width.
MOST_VALUES, LEAST_WIDTH = 60_000_000, 12
MAX_CLASSES = 50
MIN_CLASS_ROWS = 5

# Takes a block, and gives each row's chance of being kept.
Rates: TypeAlias = Callable[[Table], Floats | float]


class TrainingSample(NamedTuple):
    """`table` holds each class's rows at its rate in `rates`. `counts` are of all the rows.

    `merged` lists the spellings of labels that were read as another. `observed` counts the rows
    labelled as data, which the sample leaves out.
    """

    table: Table
    classes: tuple[str, ...]
    counts: Floats
    rates: Floats
    merged: tuple[str, ...]
    observed: int


def training_sample(data: DataSet, label: str, seed: int) -> Steps[TrainingSample]:
    """All the rows, or about `TRAINING_ROWS` of them, in which the rare classes are kept whole."""
    census = yield from total(data, partial(_census, label), "Counting the classes")
    observed = sum(census.pop(name) for name in list(census) if is_observed(name))
    if not census:
        _check_classes((), np.empty(0), label)
    spellings, rows = zip(*census.most_common(), strict=True)
    classes, codes, merged = Column.of_values(label, Origin(label), list(spellings)).categories()
    counts = np.bincount(codes, np.array(rows, np.float64)).astype(np.float64)
    _check_classes(classes, counts, label)
    rates = _rates(counts, TRAINING_ROWS)
    table = yield from thinned(data, partial(_class_rates, label, classes, rates), seed)
    return TrainingSample(table, classes, counts, rates, merged, observed)


def enlarged(
    data: DataSet, label: str, sample: TrainingSample, width: int, seed: int
) -> Steps[Table]:
    """All the labelled rows, or as many as memory holds if each takes `width` numbers."""
    most = max(MOST_VALUES // max(width, LEAST_WIDTH), TRAINING_ROWS)
    rates = _rates(sample.counts, most)
    if (rates == sample.rates).all():
        return sample.table
    return (yield from thinned(data, partial(_class_rates, label, sample.classes, rates), seed))


def _rates(counts: Floats, most: int) -> Floats:
    share = most / len(counts) if counts.sum() > most else np.inf
    return np.minimum(share / counts, 1)


def _census(label: str, block: Table, first: int) -> Counter[str]:
    column = block.column(label)
    _check_class_count(column.categories().names, label)
    return Counter(column.texts())


def _class_rates(label: str, classes: Sequence[str], rates: Floats, block: Table) -> Floats:
    return np.append(rates, 0.0)[class_codes(block.column(label), classes)]


def _check_class_count(classes: Sequence[str], label: str) -> None:
    if len(classes) > MAX_CLASSES:
        raise RefusalError(
            f"Column {quoted(label)} holds {len(classes):,} different labels or more, such as "
            f"{listed(classes, 3)}, and the limit is {MAX_CLASSES}. Check the label setting, or "
            "join similar classes.",
            setting="label",
        )


def _check_classes(classes: Sequence[str], counts: Floats, label: str) -> None:
    _check_class_count(classes, label)
    if len(classes) < 2:
        raise RefusalError(
            f"Column {quoted(label)} holds only the class {listed(classes or ['data'])}, and rows "
            "labelled as data are no class. Add labelled events of the classes that it must be "
            "told from.",
            setting="label",
        )
    if scarce := [
        name for name, count in zip(classes, counts, strict=True) if count < MIN_CLASS_ROWS
    ]:
        raise RefusalError(
            f"Column {quoted(label)} has fewer than {MIN_CLASS_ROWS} rows of {listed(scarce)}, too "
            "few for a template. Add more, correct the label or join it to another class."
        )


def thinned(data: DataSet, rates: Rates, seed: int) -> Steps[Table]:
    """The rows that are kept, in their order, as one table."""
    if isinstance(data, Table):
        return _kept(rates, seed, data, 0)
    first = data.head()
    pieces = yield from data.total(partial(_piece, first.names, rates, seed), "Drawing a sample")
    origin = Origin(f"a sample of {first.name}", decimal_mark=first.columns[0].origin.decimal_mark)
    by_column = zip(first.names, zip(*pieces.blocks, strict=True), strict=True)
    columns = tuple(_joined(name, origin, parts) for name, parts in by_column)
    return replace(first, columns=columns, index=None)


@dataclass(frozen=True)
class _Pieces:
    """The contents of some rows, by block and then by column."""

    blocks: list[list[Cells]]

    def __add__(self, other: Self) -> Self:
        return type(self)(self.blocks + other.blocks)


def _kept(rates: Rates, seed: int, block: Table, first: int) -> Table:
    kept = uniform(position_hashes(first, block.n_rows, seed)) < rates(block)
    return block if kept.all() else block.take(np.flatnonzero(kept))


def _piece(names: Sequence[str], rates: Rates, seed: int, block: Table, first: int) -> _Pieces:
    kept = _kept(rates, seed, block, first)
    return _Pieces([[_content(column) for column in kept.select(names)]] if kept.n_rows else [])


def _content(column: Column) -> Cells:
    """Measurements travel as numbers. Whole numbers may be labels, and keep their spelling."""
    with suppress(ContractError):
        if column.is_numeric and ((numbers := column.numbers(missing=True)) % 1 > 0).any():
            return numbers
    return column.cells


def _joined(name: str, origin: Origin, parts: Sequence[Cells]) -> Column:
    if all(part.dtype == TEXT for part in parts):
        return Column.of_text(name, origin, np.concatenate(parts))
    numbers = [
        Column.of_text(name, origin, part).numbers(missing=True) if part.dtype == TEXT else part
        for part in parts
    ]
    return Column.of_values(name, origin, np.concatenate(numbers))
