"""A table of newly labelled rows: which column is the truth, and whether its order means time."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from surecut.numerics.arrays import Bools, Floats, Indices, all_differ
from surecut.schema import identifiers
from surecut.schema.names import words
from surecut.tables import Column, Table

ADDED_BY_PREDICT = (
    "prediction",
    "confidence",
    "label_set",
    "decision",
    "abstain",
    "accepted",
    "reason",
    "used_to",
)

_KEPT_INPUT = "input_"
_OUTCOME_WORDS = {"correct", "wrong", "error", "right", "ok", "hit", "miss", "covered"}
# Sorting leaves under this share of the changes between neighbours that chance would give.
_SORTED = 0.1
_FEWEST_CHANGES = 10


def before_predict(table: Table) -> Table:
    """`predict` renames an input to `input_<name>` if it adds a column of that name. Undo that."""
    hidden = {name.removeprefix(_KEPT_INPUT) for name in table.names} & set(table.names)
    hidden = {name for name in hidden if _KEPT_INPUT + name in table.names}
    if not hidden or set(table.names).isdisjoint(ADDED_BY_PREDICT[4:]):
        return table
    columns = tuple(
        column.renamed(name)
        if (name := column.name.removeprefix(_KEPT_INPUT)) in hidden
        else column
        for column in table.columns
        if column.name not in hidden
    )
    return replace(table, columns=columns)


def lone_identifier(table: Table, taken: Collection[str]) -> Column | None:
    """An identifier that no two rows share, but which a later file may repeat.

    A count of the rows is none, since each file starts it again. Individuals come first.
    """
    named = [
        column
        for column in table.columns
        if column.name not in taken
        and identifiers.named_like_identifier(column.name)
        and not identifiers.named_like_row_number(column.name)
        and len(column.distinct.spellings) == column.size
        and (identifiers.named_like_individual(column.name) or not _counts_rows(column))
    ]
    return max(named, key=lambda c: identifiers.named_like_individual(c.name), default=None)


def is_sorted(
    table: Table, classes: Sequence[Indices], score: Floats, failed: Bools, times: Floats
) -> bool:
    """Whether rows of the same time were sorted by a class, by their score or by their outcome.

    Failures would then bunch together as if something had changed. The arrays are in time order.
    Failures that all come last are a real change, unless the table has a column to sort them by.
    """
    tied = times[1:] == times[:-1]
    steps = np.diff(score)[tied]
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if rises + falls >= _FEWEST_CHANGES and min(rises, falls) < _SORTED * (rises + falls):
        return True
    marked = any(words(name) & _OUTCOME_WORDS for name in table.names)
    first = failed[:1].any() and np.count_nonzero(np.diff(failed)) == 1
    outcomes = [failed.astype(np.intp)] if marked or first else []
    return any(_is_grouped(codes, tied) for codes in (*classes, *outcomes))


def _is_grouped(codes: Indices, tied: Bools) -> bool:
    shares = np.unique(codes, return_counts=True)[1] / max(len(codes), 1)
    expected = (1 - shares @ shares) * np.count_nonzero(tied)
    changes = np.count_nonzero((codes[1:] != codes[:-1]) & tied)
    blocks = np.append(0, np.cumsum(~tied))[: len(codes)]
    fewest = len(np.unique(np.column_stack([blocks, codes]), axis=0)) - np.count_nonzero(~tied) - 1
    excess = expected - fewest
    return bool(excess >= _FEWEST_CHANGES and changes - fewest < _SORTED * excess)


def _counts_rows(column: Column) -> bool:
    values = column.try_numbers().values if column.is_numeric else np.array([np.nan])
    return bool(all_differ(values) and values.min() <= 1 and values.max() < 2 * len(values))
