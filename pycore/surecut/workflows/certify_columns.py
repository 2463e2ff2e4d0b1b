"""Guessing which columns of a table hold the true labels and a classifier's scores."""

from typing import NamedTuple

import numpy as np

from surecut.classifier.class_columns import (
    LOGIT_WORDS,
    PROBABILITY_WORDS,
    class_unit,
    find_class_columns,
    sample_of,
)
from surecut.classifier.naming import class_key, words
from surecut.errors import ContractError
from surecut.tables import Column, Table

_LABEL_NAMES = (
    "true_label", "y_true", "true_class", "ground_truth", "truth", "true", "actual", "gold",
    "label", "labels", "target", "class", "y", "outcome", "category",
)  # fmt: skip
_TRUTH_WORDS = {"true", "truth", "actual", "gold", "label", "target", "class", "expected"}
_PREDICTION_WORDS = {"pred", "predicted", "prediction", "preds", "guess", "yhat", "hat", "top"}
_SCORE_WORDS = {"score", "scores", "confidence", "conf"} | PROBABILITY_WORDS | LOGIT_WORDS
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
    if usual := table.find(*_LABEL_NAMES):
        return usual
    sample = sample_of(table)
    candidates = [
        column.name
        for column in sample.columns
        if not words(column.name) & (_PREDICTION_WORDS | _SCORE_WORDS) and _is_discrete(column)
    ]
    named = [name for name in candidates if words(name) & _TRUTH_WORDS]
    tried = named or candidates[:_MOST_LABEL_CANDIDATES]
    fitting = [name for name in tried if guess_roles(sample, name).sure]
    return table.column(fitting[0]) if len(fitting) == 1 else None


def guess_roles(table: Table, label_name: str, taken: tuple[str, ...] = ()) -> Roles:
    """A column per class if there are such; otherwise one score, with or without a prediction."""
    sample = sample_of(table)
    label = sample.column(label_name)
    others = [c for c in sample.columns if c.name != label.name and c.name not in taken]
    per_class = tuple(find_class_columns(sample, label, taken))
    if len(per_class) > 1 and _clearly_scores(table, per_class, label):
        return Roles(per_class, sure=True)
    predicted = next((c for c in others if _is_prediction(c, label)), None)
    numeric = [c for c in others if c is not predicted and c.is_numeric]
    score, named = _single_score(numeric, per_class)
    two_classes = len(label.categories(missing=True).names) == 2
    if score and predicted and not (two_classes and _decides(score, predicted)):
        return Roles((score.name,), predicted.name, named)
    if score and two_classes and (named or len(per_class) < 2):
        # A table of features may have one called "score", but then it has several others too.
        return Roles((score.name,), sure=named and len(others) <= 4)
    return Roles(per_class)


def _clearly_scores(table: Table, columns: tuple[str, ...], label: Column) -> bool:
    """Unlike `x0` and `x1` beside labels 0 and 1."""
    if set.intersection(*map(words, columns)) & (_SCORE_WORDS | _PREDICTION_WORDS):
        return True
    labels = set(map(class_key, label.categories(missing=True).names))
    if not label.is_numeric and labels & set(map(class_key, columns)):
        return True
    return class_unit(sample_of(table), columns) == "probability"


def _is_discrete(column: Column) -> bool:
    return not column.is_numeric or all(
        c.removesuffix(".0").count(".") == 0 for c in column.head(50)
    )


def _is_prediction(column: Column, label: Column) -> bool:
    name = words(column.name)
    if not name & (_PREDICTION_WORDS | {"label", "class"}) or name & _SCORE_WORDS:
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
    rest = [c for c in numeric if per_class == (c.name,)] or [
        c for c in numeric if not _is_discrete(c)
    ]
    return (rest[0] if len(rest) == 1 else None), False


def _decides(score: Column, predicted: Column) -> bool:
    """Whether the predictions are a threshold on the score, which is then not their confidence."""
    values, codes = score.numbers(missing=True), predicted.categories(missing=True).codes
    first, second = (values[(codes == code) & ~np.isnan(values)] for code in (0, 1))
    if not (first.size and second.size):
        return bool(np.nanmin(values, initial=1) < 0.5)
    apart = first.max() <= second.min() or second.max() <= first.min()
    return bool(apart) and not words(score.name) & {"confidence", "conf"}
