"""Which rows are related: by an identifier that they share, or as copies of each other."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from surecut.errors import Question, listed, quoted
from surecut.numerics.arrays import Indices, all_differ
from surecut.schema import identifiers, text
from surecut.schema.kinds import ColumnKind, comparable, kind_of_words
from surecut.schema.names import words
from surecut.stats.copies import copy_groups
from surecut.stats.entities import entity_groups
from surecut.stats.splits import count_groups, joined_groups
from surecut.tables import Column, Table, fold
from surecut.tables.spelling import MISSING_TEXT

# With no more values than this, `store_id` is more likely the same few stores for ever.
FEW_SITES = 20
_NO_GROUP_WORDS = {"label", "class", "target", "pred", "predicted", "prediction", "fold", "split"}
# Folds that were joined without a new index repeat each of its numbers once for each fold.
_MOST_FOLDS = 10
_SERIAL = re.compile(r"[\d@]")


class UnnamedGroups(NamedTuple):
    """A code for each row, and in words what the rows with one code share."""

    codes: Indices
    shared: str


def guess_group(table: Table, taken: Collection[str] = ()) -> Column | None:
    """The identifier that rows share, such as a patient's: such rows are seldom independent.

    Of nested ones, such as a patient's and a visit's, the outermost is the group.
    """
    found = [c for c in table.columns if c.name not in taken and _sharing(c) == "group"]
    if len(found) < 2:
        return next(iter(found), None)
    codes = [group_codes(column) for column in found]
    counts = [count_groups(each, table.n_rows) for each in codes]
    outermost = int(np.argmin(counts))
    joined = (joined_groups(codes[outermost], each) for each in codes)
    if all(count_groups(each, table.n_rows) == counts[outermost] for each in joined):
        return found[outermost]
    raise Question(
        f"Rows of {table.name} share values of {listed(c.name for c in found)}, and such rows are "
        "seldom independent. Which of these will be new when the rule is used?",
        setting="group",
        options={**{c.name: f"New values of {c.name}" for c in found}, "": "None of them"},
    )


def guess_sites(table: Table, taken: Collection[str] = ()) -> list[Column]:
    """Identifiers with so few values that a promise can only be about those same ones."""
    return [c for c in table.columns if c.name not in taken and _sharing(c) == "site"]


def group_codes(column: Column) -> Indices:
    """A code for each row. Rows with no value may be anyone's, so together they are one group."""
    if column.is_numeric and column.typed != "text":
        values, unreadable = column.try_numbers()
        # Past 15 digits a float no longer holds an identifier.
        if not unreadable.any() and not (np.abs(values) >= 1e15).any():
            return np.unique(values, return_inverse=True)[1]
    spellings, codes = column.distinct
    numbers = dict.fromkeys(MISSING_TEXT, 0)
    recoded = [numbers.setdefault(key, len(numbers)) for key in map(fold, spellings)]
    return np.array(recoded, np.intp)[codes]


def possible_segments(columns: Sequence[Column]) -> list[Column]:
    """The columns whose values recur, and so may be groups or segments of the rows."""
    return [
        column
        for column in columns
        if not words(column.name) & _NO_GROUP_WORDS
        and _is_discrete(column)
        and 3 <= count_groups(group_codes(column), column.size) <= column.size / 2
    ]


def repeated_items(table: Table, kinds: Mapping[str, ColumnKind]) -> Indices | None:
    """A code per row, shared by rows that are the same item; None if no item is repeated.

    Items are the same if their main text is, ignoring case and punctuation. In a table without
    text they must agree in every feature, more often than chance explains.
    """
    if texts := table.select(name for name, kind in kinds.items() if kind == "text"):
        return same_texts(max(texts, key=lambda each: np.strings.str_len(each.cells).mean()))
    features = list(comparable(table, kinds).values())
    return copy_groups(features) if features else None


def repeated_sources(table: Table, taken: Collection[str], labels: Indices) -> Indices | None:
    """For a table of scores: rows that have the same text, or the same entity's measurements."""
    free = [column for column in table.columns if column.name not in taken]
    worded = [column for column in free if not column.is_numeric and column.typed != "list"]
    texts = [column.name for column in worded if kind_of_words(column) == "text"]
    return joined_groups(
        repeated_items(table, dict.fromkeys(texts, "text")), shared_entities(free, labels)
    )


def shared_entities(columns: Sequence[Column], labels: Indices) -> Indices | None:
    """`entity_groups` of those of the columns that hold measurements."""
    measured = [
        c for c in columns if c.is_numeric and not identifiers.named_like_identifier(c.name)
    ]
    return entity_groups([column.try_numbers().values for column in measured], labels)


def unnamed_groups(table: Table, taken: Collection[str] = ()) -> UnnamedGroups | None:
    """Groups that have no column of their own: people named in paths, or an index that repeats."""
    for column in table.columns:
        if column.name not in taken and (codes := _path_groups(column)) is not None:
            return UnnamedGroups(codes, f"the person named in {quoted(column.name)}")
    codes = _index_groups(table)
    return None if codes is None else UnnamedGroups(codes, "the table's index")


def same_texts(column: Column) -> Indices | None:
    """A code per row, shared by equal texts; None if all differ. Blank texts always differ."""
    first_rows: dict[str, int] = {}
    keys = (
        "" if fold(cell) in MISSING_TEXT else " ".join(text.words(cell)) for cell in column.texts()
    )
    codes = np.array([first_rows.setdefault(key, at) if key else at for at, key in enumerate(keys)])
    return None if all_differ(codes) else codes.astype(np.intp)


def _index_groups(table: Table) -> Indices | None:
    """The groups of an unnamed index that repeats, unless it only counts rows again and again."""
    if table.index is None or all_differ(codes := group_codes(table.index)):
        return None
    if table.index.is_numeric and np.fmin.reduce(values := table.index.try_numbers().values) <= 1:
        counted_up = np.fmax.reduce(values) <= codes.max() + 1
        scattered = np.mean(np.diff(values) == 0) < 0.1
        if counted_up and scattered and np.bincount(codes).max() <= _MOST_FOLDS:
            return None
    return codes


def _path_groups(column: Column) -> Indices | None:
    if column.is_numeric or column.typed == "list":
        return None
    cells = [cell for cell in column.head(50) if cell.strip()]
    if not cells or not all(map(identifiers.individual_in, cells)):
        return None
    spellings, rows = column.distinct
    people = [identifiers.individual_in(cell) for cell in spellings]
    codes = np.unique(people, return_inverse=True)[1][rows]
    # One name in every path, such as /home/user1/, is the owner of the disk.
    return codes if codes.any() and not all_differ(codes) else None


def _sharing(column: Column) -> Literal["group", "site"] | None:
    name = column.name
    plumbing = identifiers.named_like_row_number(name) or identifiers.named_like_run(name)
    if plumbing or words(name) & _NO_GROUP_WORDS:
        return None
    named = identifiers.named_like_identifier(name)
    if (not named and column.is_numeric) or not _is_discrete(column):
        return None
    present = ~np.isnan(column.try_numbers().values) if column.is_numeric else ~column.nulls
    count = count_groups(group_codes(column)[present], 0)
    if not 1 < count < np.count_nonzero(present):
        return None
    if not named:
        return "group" if kind_of_words(column) == "identifier" else None
    if identifiers.may_name_individual(name):
        serial = all(_SERIAL.search(cell) for cell in column.head(200) if cell.strip())
        return "group" if (serial and count > 2) or kind_of_words(column) == "identifier" else None
    if identifiers.named_like_individual(name):
        return "group"
    return "site" if count <= FEW_SITES or identifiers.named_like_lookup_key(name) else "group"


def _is_discrete(column: Column) -> bool:
    if column.is_numeric:
        return not (column.try_numbers().values % 1 > 0).any()
    return column.typed != "list" and not column.is_dated
