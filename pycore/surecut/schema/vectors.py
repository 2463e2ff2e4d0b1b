"""Which columns of a table are score vectors. Identifiers, labels and weights are not."""

from collections.abc import Collection

import numpy as np

from surecut.errors import ContractError, Question, listed
from surecut.numerics.arrays import Floats, all_differ
from surecut.schema.identifiers import named_like_identifier
from surecut.schema.names import spaced
from surecut.schema.weights import named_like_weight
from surecut.tables import Column, Table
from surecut.tables.spelling import parse_number

_LABEL_NAMES = {"bin", "label", "class", "target", "fold", "split"}
_COUNTER_STARTS = {"row", "event", "entry", "run", "unnamed"}
_COUNTER_ENDINGS = {"id", "uid", "idx", "index", "number", "no"}
# Fewer whole numbers than this can all differ by chance.
_ENOUGH_TO_TELL = 20


def score_candidates(table: Table, taken: Collection[str] = ()) -> list[Column]:
    """The columns that could be scores, other than those `taken` for another role."""
    return [c for c in table.columns if c.name not in taken and not why_not_a_score(c)]


def guess_scores(table: Table, taken: Collection[str] = ()) -> list[Column]:
    """The score columns. Asks about counts or codes, such as `n_jets`, that stand among them."""
    found = score_candidates(table, taken)
    counts = [c for c in found if c.is_numeric and _are_counts(c.try_numbers().values)]
    if not 0 < len(counts) < len(found):
        return found
    names = tuple(column.name for column in found)
    others = tuple(column.name for column in found if column not in counts)
    raise Question(
        f"{table.name} has only whole numbers of zero or more in {listed(c.name for c in counts)}, "
        "which is unusual for a score. Which columns are the scores?",
        setting="scores",
        options={others: f"Only {listed(others)}", names: "All of them"},
    )


def why_not_a_score(column: Column) -> str:
    """What the column seems to be instead; empty for a score.

    A column of numbers with bad cells counts as a score, so that reading it names the first one.
    """
    words = spaced(column.name).split() or [""]
    if len(words) == 1 and words[0] in _LABEL_NAMES:
        return "a label"
    named = (
        words[-1] in _COUNTER_ENDINGS
        or words[0] in _COUNTER_STARTS
        or named_like_identifier(column.name)
    )
    if not column.is_numeric:
        return "" if _has_numbers(column) and not named else "not numbers"
    try:
        values = column.numbers(missing=True)
    except ContractError:
        return "an identifier" if named else ""
    # Scores take both signs and are seldom whole.
    values = values[~np.isnan(values)]
    if named_like_weight(column.name) and (values >= 0).all():
        return "a weight"
    whole = (values == np.floor(values)).all()
    if words in (["id"], ["index"], ["timestamp"]) or (named and whole):
        return "an identifier"
    counts_rows = _are_counts(values) and len(values) >= _ENOUGH_TO_TELL and all_differ(values)
    return "an identifier" if counts_rows else ""


def _are_counts(values: Floats) -> bool:
    return not ((values < 0) | (np.floor(values) < values)).any()


def _has_numbers(column: Column) -> bool:
    cells = column.head(200)
    numbers = [parse_number(cell, ".") for cell in cells]
    return sum(number is not None and np.isfinite(number) for number in numbers) > len(cells) / 4
