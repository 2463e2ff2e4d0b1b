"""Guessing which columns of a table hold the true labels and a classifier's scores."""

import math
from typing import NamedTuple

import numpy as np

from surecut.errors import ContractError
from surecut.schema.class_columns import (
    LOGIT_WORDS,
    PROBABILITY_WORDS,
    are_probabilities,
    find_class_columns,
    sample_of,
)
from surecut.schema.class_names import class_key
from surecut.schema.identifiers import named_like_identifier
from surecut.schema.labels import TRUTH_NAMES, TRUTH_VALUES, read_classes
from surecut.schema.names import words
from surecut.schema.outcomes import is_outcome
from surecut.schema.times import named_like_time
from surecut.tables import Column, Table, fold
from surecut.tables.spelling import MISSING_TEXT, parse_number

_TRUTH_WORDS = {"true", "truth", "actual", "gold", "label", "target", "class", "expected"}
_PREDICTION_WORDS = {"pred", "predicted", "prediction", "preds", "guess", "yhat", "hat", "top"}
_MODEL_WORDS = {"model", "output", "llm", "ai", "auto", "classifier", "inferred", "estimated"}
CONFIDENCE_WORDS = {"confidence", "conf"}
DOUBT_WORDS = {"perplexity", "ppl", "entropy", "uncertainty", "nll"}
_SCORE_WORDS = {"score", "scores"} | CONFIDENCE_WORDS | PROBABILITY_WORDS | LOGIT_WORDS
OUTPUT_WORDS = _PREDICTION_WORDS | _SCORE_WORDS
_MOST_LABEL_CANDIDATES = 20


class Roles(NamedTuple):
    """With a `predicted` column, the one score is its confidence. `sure` if the names say so."""

    scores: tuple[str, ...] = ()
    predicted: str | None = None
    sure: bool = False


def looks_like_scores(table: Table) -> bool:
    """Whether this is a classifier's output with labels, rather than raw data to train on."""
    try:
        label = guess_label(table)
        return label is not None and guess_roles(table, label.name).sure
    except ContractError:
        return False


def guess_label(table: Table) -> Column | None:
    """The column with a usual name or, failing that, the only one that the scores fit."""
    usual = list(filter(None, map(table.find, TRUTH_NAMES)))
    if outcome := _outcome(table, usual):
        return outcome
    if usual:
        # A class's column of probabilities may be called "true" or "gold" too.
        return next(filter(_is_discrete, usual), usual[0])
    sample = sample_of(table)
    candidates = [
        column.name
        for column in sample.columns
        if not words(column.name) & OUTPUT_WORDS and _is_discrete(column)
    ]
    named = [name for name in candidates if words(name) & _TRUTH_WORDS]
    unnamed = [name for name in candidates if not named_like_identifier(name)]
    tried = named or unnamed[:_MOST_LABEL_CANDIDATES]
    fitting = [name for name in tried if guess_roles(sample, name).sure]
    if len(fitting) != 1 and any(words(name) & _SCORE_WORDS for name in table.names):
        fitting = [name for name in fitting or tried if _says_yes_or_no(sample.column(name))]
    return table.column(fitting[0]) if len(fitting) == 1 else None


def guess_roles(table: Table, label_name: str, taken: tuple[str, ...] = ()) -> Roles:
    """A column per class if there are such; otherwise one score, with or without a prediction."""
    sample = sample_of(table)
    label = sample.column(label_name)
    others = [c for c in sample.columns if c.name != label.name and c.name not in taken]
    if is_outcome(label):
        numeric = [c for c in others if c.is_numeric and not words(c.name) & _PREDICTION_WORDS]
        if (found := _single_score(numeric, ()))[0]:
            return Roles((found[0].name,), sure=found[1])
    per_class = tuple(find_class_columns(sample, table.column(label_name), taken))
    if len(per_class) > 1 and _clearly_scores(sample, per_class, label):
        return Roles(per_class, sure=True)
    candidates = (column for column in others if _is_prediction(column, label))
    predicted = max(candidates, key=lambda c: bool(words(c.name) & _PREDICTION_WORDS), default=None)
    numeric = [c for c in others if c is not predicted and c.is_numeric]
    score, named = _single_score(numeric, per_class)
    two_classes = any(len(read_classes(label, kept).names) == 2 for kept in (False, True))
    if score and predicted and not (two_classes and _decides(score, predicted)):
        return Roles((score.name,), predicted.name, named)
    if score and (len(per_class) < 2 or (named and two_classes)):
        return Roles((score.name,), sure=named and two_classes and _is_plain(label, others))
    return Roles(per_class)


def _outcome(table: Table, labels: list[Column]) -> Column | None:
    """Whether each answer was right, beside a score, unless the table has the answers' labels."""
    scored = sum(bool(words(name) & _SCORE_WORDS) for name in table.names)
    hinted = scored or any(words(name) & DOUBT_WORDS for name in table.names)
    found = [column for column in table.columns if is_outcome(column)] if hinted else []
    if len(found) != 1 or (scored > 1 and not guess_roles(table, found[0].name).sure):
        return None
    return None if any(_explains(table, label, found[0]) for label in labels) else found[0]


def _explains(table: Table, label: Column, outcome: Column) -> bool:
    """Whether the outcome just follows from the labels and the scores, which say more."""
    roles = guess_roles(table, label.name)
    if roles.predicted or len(roles.scores) != 1:
        return bool(roles.scores)
    sample = sample_of(table)
    high = sample.column(roles.scores[0]).try_numbers().values > 0.5
    classes, rights = (
        sample.column(c.name).categories(missing=True).codes for c in (label, outcome)
    )
    agreement = np.mean((high == classes) == rights)
    return bool(
        classes.max() == 1 and high.any() and not high.all() and abs(agreement - 0.5) > 0.48
    )


def _clearly_scores(sample: Table, columns: tuple[str, ...], label: Column) -> bool:
    """Unlike `x0` and `x1` beside labels 0 and 1."""
    if set.intersection(*map(words, columns)) & OUTPUT_WORDS:
        return True
    labels = set(map(class_key, label.categories(missing=True).names))
    if not label.is_numeric and labels <= set(map(class_key, columns)):
        return True
    return are_probabilities(sample, columns)


def _is_plain(label: Column, others: list[Column]) -> bool:
    """Unlike a table of features or a time series that happens to have a column called score."""
    timed = any(named_like_time(column.name) for column in others)
    return len(others) <= 4 and (not timed or bool(words(label.name) & _TRUTH_WORDS))


def _is_discrete(column: Column) -> bool:
    values = (parse_number(cell, ".") or parse_number(cell, ",") for cell in column.head(200))
    return not any(value and math.isfinite(value) and value % 1 for value in values)


def _says_yes_or_no(column: Column) -> bool:
    cells = set(map(fold, column.head(200))) - MISSING_TEXT
    return bool(cells) and any(cells <= set(pair) for pair in TRUTH_VALUES)


def _is_prediction(column: Column, label: Column) -> bool:
    """Beside `true_label`, a plain `label` is the prediction. Beside `label`, `label_id` is not."""
    name, plain = words(column.name), {"label", "class"}
    by_contrast = name <= plain and words(label.name) & (_TRUTH_WORDS - plain)
    if name & _SCORE_WORDS or not (
        name & _PREDICTION_WORDS or by_contrast or (name & plain and name & _MODEL_WORDS)
    ):
        return False
    known = column.codes_for(label.categories(missing=True, exact=True).names) >= 0
    return _is_discrete(column) and bool(np.mean(known) > 0.2)


def _single_score(numeric: list[Column], per_class: tuple[str, ...]) -> tuple[Column | None, bool]:
    """The one column that could be a score, and whether its name says that it is."""
    for hints in (PROBABILITY_WORDS, _SCORE_WORDS, _PREDICTION_WORDS):
        named = [c for c in numeric if words(c.name) & hints and "value" not in words(c.name)]
        named = [c for c in named if c.name in per_class] or named
        if named:
            return (named[0], True) if len(named) == 1 else (None, False)
    class_named = [c for c in numeric if per_class == (c.name,)]
    rest = class_named or [c for c in numeric if not _is_discrete(c)]
    return (rest[0] if len(rest) == 1 else None), False


def _decides(score: Column, predicted: Column) -> bool:
    """Whether the predictions are a threshold on the score, which is then not their confidence."""
    values, codes = score.numbers(missing=True), predicted.categories(missing=True).codes
    first, second = (values[(codes == code) & ~np.isnan(values)] for code in (0, 1))
    if not (first.size and second.size):
        return bool(np.nanmin(values, initial=1) < 0.5)
    apart = first.max() <= second.min() or second.max() <= first.min()
    # A few confidences may fall apart by chance, but with two classes none is below a half.
    return bool(apart and (len(values) > 50 or np.nanmin(values) < 0.5))
