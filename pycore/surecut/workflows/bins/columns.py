"""Which columns of a table are scores. Identifiers, labels and weights must not pass for them."""

import re

import numpy as np

from surecut.numerics.arrays import Floats
from surecut.tables import Column, Table

WEIGHT_NAMES = ("weight", "weights", "sample_weight", "event_weight", "wgt", "wt", "w")
LABEL_NAMES = {"bin", "label", "class", "target", "fold", "split"}
IDENTIFIER_NAMES = {"row", "event", "entry", "run", "unnamed"}
IDENTIFIER_ENDINGS = {"id", "uid", "idx", "index", "number", "no"}
# Fewer whole numbers than this can all differ by chance.
ENOUGH_TO_TELL = 20


def guess_weight(table: Table) -> Column | None:
    column = table.find(*WEIGHT_NAMES)
    return column if column and column.is_numeric else None


def guess_scores(table: Table, weight: Column | None = None) -> list[Column]:
    return [item for item in table.columns if item is not weight and not why_not_a_score(item)]


def why_not_a_score(column: Column) -> str:
    """What the column seems to be instead; empty for a score."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", column.name)] or [""]
    if not column.is_numeric:
        return "not numbers"
    if len(words) == 1 and words[0] in LABEL_NAMES:
        return "a label"
    values = column.numbers(missing=True)
    if {"weight", "weights"} & set(words) and not (values < 0).any():
        return "a weight"
    named = words[-1] in IDENTIFIER_ENDINGS or words[0] in IDENTIFIER_NAMES
    # A score averages zero and is seldom whole, so these are counters even under another name.
    counts = bool((values == np.floor(values)).all() and values.min() >= 0)
    if words in (["id"], ["index"]) or (counts and (named or _all_differ(values))):
        return "an identifier"
    return ""


def _all_differ(values: Floats) -> bool:
    return len(values) >= ENOUGH_TO_TELL and bool(np.diff(np.sort(values)).all())
