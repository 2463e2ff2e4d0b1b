"""Which columns of a table are scores. Identifiers, labels and weights must not pass for them."""

import re

import numpy as np

from surecut.errors import ContractError
from surecut.numerics.arrays import all_differ
from surecut.tables import Column, Table
from surecut.tables.spelling import parse_number

WEIGHT_NAMES = ("weight", "weights", "sample_weight", "event_weight", "wgt", "wt", "w")
LABEL_NAMES = {"bin", "label", "class", "target", "fold", "split"}
IDENTIFIER_NAMES = {"row", "event", "entry", "run", "unnamed"}
IDENTIFIER_ENDINGS = {"id", "uid", "idx", "index", "number", "no"}
# Fewer whole numbers than this can all differ by chance.
ENOUGH_TO_TELL = 20


def guess_weight(table: Table) -> Column | None:
    return table.find(*WEIGHT_NAMES)


def guess_scores(table: Table, weight: Column | None = None) -> list[Column]:
    return [item for item in table.columns if item is not weight and not why_not_a_score(item)]


def why_not_a_score(column: Column) -> str:
    """What the column seems to be instead; empty for a score.

    A column of numbers with bad cells counts as a score, so that reading it names the first one.
    """
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", column.name)] or [""]
    if len(words) == 1 and words[0] in LABEL_NAMES:
        return "a label"
    named = words[-1] in IDENTIFIER_ENDINGS or words[0] in IDENTIFIER_NAMES
    if not column.is_numeric:
        return "" if _has_numbers(column) and not named else "not numbers"
    try:
        values = column.numbers(missing=True)
    except ContractError:
        return "an identifier" if named else ""
    # Scores take both signs and are seldom whole.
    values = values[~np.isnan(values)]
    positive, whole = bool((values >= 0).all()), bool((values == np.floor(values)).all())
    if positive and {"weight", "weights"} & set(words):
        return "a weight"
    if words in (["id"], ["index"], ["timestamp"]) or (whole and named):
        return "an identifier"
    counts_rows = whole and positive and len(values) >= ENOUGH_TO_TELL and all_differ(values)
    return "an identifier" if counts_rows else ""


def _has_numbers(column: Column) -> bool:
    cells = column.head(200)
    numbers = [parse_number(cell, ".") for cell in cells]
    return sum(number is not None and np.isfinite(number) for number in numbers) > len(cells) / 4
