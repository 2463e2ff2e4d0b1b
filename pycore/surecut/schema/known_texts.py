"""Which rows repeat a text of the table that a model was trained on. It is surer of those."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from surecut.numerics.arrays import Bools
from surecut.rulefile import HashedTexts, hiding_order
from surecut.schema.watched import sorted_words
from surecut.tables import Table

# One text in this share of a batch, and in ten rows or more, is a stuck feed, though it be known.
_FLOOD = 0.2
_FEWEST_IN_A_FLOOD = 10


def known_texts(whole: Table, part: Table, columns: Iterable[str]) -> tuple[HashedTexts, Bools]:
    """The texts of `whole`, and the rows of its `part` whose text occurs nowhere else in it.

    Those rows are distributed as are new rows with a text that `whole` lacks.
    """
    names = list(columns)
    uses = Counter(_texts(whole, names))
    once = np.array([not text or uses[text] == 1 for text in _texts(part, names)], bool)
    return HashedTexts.of(hiding_order([text for text in uses if text])), once


def repeats(known: HashedTexts, table: Table, columns: Iterable[str]) -> Bools:
    texts = _texts(table, columns)
    uses, flood = Counter(texts), max(_FLOOD * len(texts), _FEWEST_IN_A_FLOOD)
    return np.asarray((known.positions(texts) >= 0) & [uses[text] < flood for text in texts])


def _texts(table: Table, columns: Iterable[str]) -> list[str]:
    """Each row's texts in one string, which is empty if it has none."""
    found = [map(sorted_words, column.texts()) for column in filter(None, map(table.find, columns))]
    return ["\t".join(row).strip() for row in zip(*found, strict=True)] or [""] * table.n_rows
