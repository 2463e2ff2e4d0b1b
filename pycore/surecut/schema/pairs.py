"""Which columns of a table of pairs hold the similarity, the label and the items."""

import re
from collections.abc import Collection
from itertools import combinations

import numpy as np

from surecut.errors import ContractError, listed, quoted
from surecut.numerics.arrays import Indices, all_differ
from surecut.schema.identifiers import named_like_identifier
from surecut.schema.kinds import column_kind
from surecut.schema.text import words
from surecut.schema.times import holds_dates
from surecut.tables import Column, Table, fold
from surecut.tables.spelling import is_number

_SIMILARITY = re.compile(r"similarity|cosine|(^|[\W_])(cos_?sim|cos|sim)($|[\W_])", re.I)
_ITEM = re.compile(r"(^|[\W_])q?id($|[\W_\d])|item|query|doc|anchor|candidate", re.I)
# What is left of `item_a` and `item_b`, or of `left` and `right`, is the same.
_SIDE = re.compile(r"left|right|first|second|source|target|(?<![a-z])[abij](?![a-z])|[012]")
_LABELS = ("match", "is_match", "duplicate", "is_duplicate", "same", "is_same", "label", "relevant")
_YES = ("1", "true", "yes", "y", "match", "same", "duplicate", "similar", "relevant", "positive")


def looks_like_pairs(table: Table) -> bool:
    """A similarity beside a two-valued label, or two items beside a label that says "match"."""
    if len(table.columns) > 7 or guess_label(table) is None:
        return False
    if any(_SIMILARITY.search(column.name) and column.is_numeric for column in table.columns):
        return True
    return bool(_twins(table.columns)) and (
        len(table.columns) == 3 or bool(table.find(*_LABELS[:6]))
    )


def guess_label(table: Table) -> Column | None:
    if named := table.find(*_LABELS):
        return named if _has_two_values(named) else None
    binary = [column for column in table.columns if _has_two_values(column)]
    return binary[0] if len(binary) == 1 else None


def guess_similarity(table: Table, taken: Collection[Column]) -> Column | None:
    """A column of whole numbers must be named like a score, or be all that the table offers."""
    free = [column for column in table.columns if column not in taken]
    named = [column for column in free if _SIMILARITY.search(column.name)]
    numeric = [column for column in free if column.is_numeric]
    measures = [column for column in numeric if not named_like_identifier(column.name)]
    candidates = (
        [column for column in named if column.is_numeric]
        # One with a bad cell is still the column that was meant, and reading it names the cell.
        or [column for column in named if any(map(is_number, column.head(200)))]
        or [column for column in numeric if "score" in fold(column.name)]
        or [column for column in measures if _is_fractional(column) and not holds_dates(column)]
        or [c for c in measures if len(free) == 1 and column_kind(c) == "numeric"]
    )
    return candidates[0] if len(candidates) == 1 else None


def guess_items(table: Table, taken: Collection[Column]) -> list[Column]:
    """Two columns that are named or filled alike, or failing that any named like items."""
    free = [column for column in table.columns if column not in taken]
    free = [column for column in free if not (column.is_numeric and _is_fractional(column))]
    named = [
        column for column in free if _ITEM.search(column.name) and "pair" not in fold(column.name)
    ]
    return _twins(named) or _twins(free) or (free if len(free) == 2 and _overlap(*free) else named)


def guess_texts(table: Table, taken: Collection[Column]) -> list[Column]:
    """The two columns that hold a pair's texts; none, if that is not clear."""
    written = [c for c in table.columns if c not in taken and not c.is_numeric]
    phrases = [
        c
        for c in written
        if sum(len(words(cell)) > 2 for cell in c.head(200)) > len(c.head(200)) / 2
    ]
    twins = [c for c in written if not named_like_identifier(c.name)]
    return next(
        (pair for pair in (_twins(phrases), phrases, _twins(twins), twins) if len(pair) == 2), []
    )


def guess_ids(embeddings: Table) -> Column | None:
    """The column that names each embedding. Without one, items are row numbers from 0."""
    named = [column for column in embeddings.columns if _ITEM.search(column.name)]
    words = [column for column in embeddings.columns if not column.is_numeric]
    whole = [column for column in named if not (column.is_numeric and _is_fractional(column))]
    # Among fractions, a column of whole numbers that all differ is a key, whatever it is called.
    integers = [c for c in embeddings.columns if c.is_numeric and not _is_fractional(c)]
    keys = [c for c in integers if len(integers) <= 2 and all_differ(c.numbers())]
    return next(iter(whole or words or keys), embeddings.index)


def embedding_pair(table: Table, dimension: int, column: str) -> list[list[Column]]:
    """The columns of two embeddings, such as a0, a1, … and b0, b1, …, in whatever order.

    Columns that all share one name, or have no numbers in theirs, must stand side by side.
    """
    numeric = [each for each in table.columns if each.is_numeric and not each.from_index]
    for numbering in (r"\d+(?=\D*$)", r"\d+"):
        families: dict[str, dict[int, Column]] = {}
        for each in numeric:
            if found := re.search(numbering, each.name):
                stem = fold(each.name[: found.start()] + "#" + each.name[found.end() :])
                families.setdefault(stem, {})[int(found[0])] = each
        sized = [[family[at] for at in sorted(family)] for family in families.values()]
        if len(sides := [family for family in sized if len(family) == dimension]) == 2:
            return sides
        numeric = next((family for family in sized if len(family) == 2 * dimension), numeric)
    if len(numeric) != 2 * dimension:
        raise ContractError(
            f"{table.name} has {len(numeric):,} columns of numbers. This rule needs a column named "
            f"{quoted(column)}, or two embeddings of {dimension:,} numbers, named like a0 and b0."
        )
    return [numeric[:dimension], numeric[dimension:]]


def match_codes(label: Column, positive: str | None) -> tuple[Indices, str]:
    """`matches_among`, and the label that means a match."""
    names, codes, _ = label.categories(missing=True)
    wanted = _YES if positive is None else (fold(positive),)
    meant = [name for name in names if fold(name) in wanted]
    if len(meant) != 1 or (positive is None and len(names) > 2):
        raise ContractError(
            f"Column {quoted(label.name)} holds {listed(names) or 'no labels'}, and it is not "
            "clear which of them means a match. Name that value with the positive setting.",
            setting="positive",
        )
    return np.where(codes < 0, -1, codes == names.index(meant[0])).astype(np.intp), meant[0]


def matches_among(label: Column, positive: str | None) -> Indices:
    """1 for a match, 0 for a non-match and -1 for a pair with no label."""
    names, codes, _ = label.categories(missing=True)
    usual = positive is None or fold(positive) in _YES
    meant = [fold(name) in (_YES if usual else (fold(positive),)) for name in names]
    return np.array([*meant, -1], np.intp)[codes]


def item_codes(table: Table) -> Indices:
    """One code per cell, [rows, columns]. A name means the same item in whichever column it is."""
    known: dict[str, int] = {}
    columns = []
    for column in table.columns:
        names, codes, _ = column.categories()
        recoding = np.array([known.setdefault(name.casefold(), len(known)) for name in names])
        columns.append(recoding.astype(np.intp)[codes])
    return np.column_stack(columns)


def _has_two_values(column: Column) -> bool:
    rows = np.arange(0, column.size, column.size // 1000 + 1)
    values = set(map(fold, column.at(rows))) - {""}
    return len(values) == 2 or (len(values) < 2 and fold(column.name) in _LABELS)


def _is_fractional(column: Column) -> bool:
    return any(re.search(r"[.,]\d*[1-9]", cell) for cell in column.head(200))


def _twins(columns: Collection[Column]) -> list[Column]:
    for pair in combinations(columns, 2):
        stems = {_SIDE.sub("", fold(column.name)) for column in pair}
        if len(stems) == 1 and not any(c.is_numeric and _is_fractional(c) for c in pair):
            return list(pair)
    return []


def _overlap(left: Column, right: Column) -> bool:
    return len(set(left.head(5000)) & set(right.head(5000))) > 5
