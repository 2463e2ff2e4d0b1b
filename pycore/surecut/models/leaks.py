"""What would make held-out rows look easier than new ones: repeated rows, and telltale columns."""

from collections.abc import Callable, Mapping

import numpy as np

from surecut.models.columns import ColumnKind
from surecut.models.encoders import reads_as_dates, seconds
from surecut.models.text import words
from surecut.numerics.arrays import Floats, Indices
from surecut.tables import Column, Table, fold
from surecut.tables.spelling import MISSING_TEXT

# Equal rows count as copies when fewer than this share of rows would find their equal by chance.
CHANCE_OF_A_TWIN = 0.01
# A column gives the target away when it leaves less than this share of the disorder of labels.
DISORDER_LEFT = 0.02
FEWEST_CHANGES = 15


def repeated_items(table: Table, kinds: Mapping[str, ColumnKind]) -> Indices | None:
    """A code per row, shared by rows that are the same item; None if no item is repeated.

    Items are the same if their main text is, ignoring case and punctuation. In a table without
    text they must agree in every feature, and the features must be too many to agree by chance.
    """
    texts = table.select(name for name, kind in kinds.items() if kind == "text")
    if texts:
        codes = _same_text(max(texts, key=lambda text: np.strings.str_len(text.cells).mean()))
    else:
        codes = _same_features(table, kinds)
    return codes if len(np.unique(codes)) < len(codes) else None


def joined_groups(one: Indices | None, other: Indices | None) -> Indices | None:
    """The smallest groups that split no group of either kind."""
    if one is None or other is None:
        return other if one is None else one
    leaders = np.arange(len(one))
    while True:
        before = leaders.copy()
        for codes in (one, other):
            lowest = np.full(codes.max() + 1, len(codes), np.intp)
            np.minimum.at(lowest, codes, leaders)
            # Moving the leader, not just the row, lets a long chain of groups join in few rounds.
            np.minimum.at(leaders, leaders.copy(), lowest[codes])
            while ((further := leaders[leaders]) != leaders).any():
                leaders = further
        if (leaders == before).all():
            return leaders


def telltale_columns(
    table: Table, kinds: Mapping[str, ColumnKind], labels: Indices, rows: Indices
) -> list[str]:
    """The columns from which, alone, the label of almost every one of these rows can be read."""
    shuffled = np.random.default_rng(0).permutation(rows)
    return [
        name
        for name, values in _comparable(table, kinds).items()
        if _gives_away(values[shuffled], labels[shuffled], ordered=kinds[name] != "categorical")
    ]


def _gives_away(values: Floats, labels: Indices, *, ordered: bool) -> bool:
    """Sort the rows by value, and count how often the label changes between neighbours."""
    order = np.argsort(values, kind="stable")
    changes = np.diff(labels[order]) != 0
    shares = np.bincount(labels) / len(labels)
    if ordered:
        unavoidable = int(np.count_nonzero(shares)) - 1
    else:
        changes, unavoidable = changes[np.diff(values[order]) == 0], 0
    by_chance = len(changes) * (1 - shares @ shares) - unavoidable
    telling = by_chance >= FEWEST_CHANGES and len(changes) >= len(labels) / 2
    return bool(telling and np.count_nonzero(changes) - unavoidable <= DISORDER_LEFT * by_chance)


def _same_text(column: Column) -> Indices:
    first_rows: dict[str, int] = {}
    # Blank texts say nothing about being the same item.
    keys = ("" if fold(text) in MISSING_TEXT else " ".join(words(text)) for text in column.texts())
    codes = [first_rows.setdefault(key, row) if key else row for row, key in enumerate(keys)]
    return np.array(codes, np.intp)


def _same_features(table: Table, kinds: Mapping[str, ColumnKind]) -> Indices:
    codes, twins_by_chance = np.zeros(table.n_rows, np.intp), float(table.n_rows)
    for values in _comparable(table, kinds).values():
        _, own, counts = np.unique(values, return_inverse=True, return_counts=True)
        twins_by_chance *= np.sum((counts / table.n_rows) ** 2)
        distinct, codes = np.unique(codes.astype(np.int64) * len(counts) + own, return_inverse=True)
        if len(distinct) == table.n_rows:
            break
    return codes if twins_by_chance < CHANCE_OF_A_TWIN else np.arange(table.n_rows)


def _comparable(table: Table, kinds: Mapping[str, ColumnKind]) -> dict[str, Floats]:
    """The features other than text, as numbers that are equal where the cells are."""
    readers: dict[str, Callable[[Column], Floats]] = {
        "numeric": lambda column: column.numbers(missing=True),
        "categorical": lambda column: column.categories(missing=True).codes.astype(np.float64),
        "date": lambda column: seconds(column, reads_as_dates(column, day_first=True)),
    }
    return {
        name: readers[kind](table.column(name)) for name, kind in kinds.items() if kind in readers
    }
