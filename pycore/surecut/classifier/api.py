"""Certifying from Python: arrays, data frames or a fitted model in, a `Certification` out."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from surecut.classifier.blocks import row_blocks
from surecut.classifier.certification import Certification
from surecut.classifier.class_columns import class_names, find_class_columns, sample_of
from surecut.classifier.fitting import certify_steps
from surecut.classifier.held_out import LabelledScores, Segmented, Split
from surecut.classifier.naming import families
from surecut.classifier.scores import (
    Label,
    ScoreFormat,
    Unit,
    as_column,
    as_matrix,
    is_table,
    label_text,
)
from surecut.classifier.sets import SetScore, SortedScores
from surecut.classifier.settings import (
    CALIBRATE_SHARE,
    COVERAGE,
    PER_CLASS,
    RISK,
    SETS,
    TEST_SHARE,
    Settings,
)
from surecut.errors import ContractError, listed
from surecut.numerics.arrays import Bools, Indices
from surecut.steps import finish
from surecut.tables import Column, Table, fold


def certify(
    probs: Any,
    labels: Any,
    classes: Iterable[Any] | None = None,
    *,
    coverage: float = COVERAGE.default,
    risk: float = RISK.default,
    unit: Unit = "probability",
    groups: Any = None,
    segments: Any = None,
    calibrate_share: float = CALIBRATE_SHARE.default,
    test_share: float = TEST_SHARE.default,
    **settings: Any,
) -> Certification:
    """Calibrate a classifier's scores, and certify label sets and an answer-or-abstain threshold.

    `probs` is [rows, classes], from rows that the model was not trained on, or a flat list of
    scores for the second of two classes; `unit="logit"` takes logits or margins. `classes` names
    an array's columns and defaults to 0, 1, …; a data frame's columns are matched to the labels
    by name. Rows that share a value of `groups` count as one; each value of `segments` gets its
    own cut-offs. The other `settings` are the fields of `Settings`.

    For new rows drawn like these, a label set holds the true label with probability at least
    `coverage`, and with confidence 1 - delta at most `risk` of the answers are wrong.

    >>> fit = certify([[0.9, 0.1], [0.2, 0.8]] * 100, ["cat", "dog"] * 100, ["cat", "dog"])
    >>> fit.rule.predict([[0.05, 0.95]]).label.tolist()
    ['dog']
    """
    chosen = Settings.of({"coverage": coverage, "risk": risk, **settings})
    data = _labelled_scores(probs, labels, classes, unit)
    n = len(data.labels)
    codes = None if groups is None else as_column(groups, "groups", n).categories().codes
    shares = CALIBRATE_SHARE.coerce(calibrate_share), TEST_SHARE.coerce(test_share)
    split = Split.at_random(n, *shares, chosen.seed, codes)
    segmented = None
    if segments is not None:
        name = str(getattr(segments, "name", None) or "segments")
        segmented = Segmented.of(as_column(segments, name, n))
    return finish(certify_steps(data, split, chosen, segmented))


def certify_model(model: Any, features: Any, labels: Any, **settings: Any) -> Certification:
    """`certify` for a fitted scikit-learn classifier, on rows that it was not trained on.

    Anything with `classes_` and `predict_proba`, or failing that `decision_function`, will do.
    The rule then takes what that method returns.
    """
    if hasattr(model, "classes_"):
        if hasattr(model, "predict_proba"):
            return certify(model.predict_proba(features), labels, model.classes_, **settings)
        if hasattr(model, "decision_function"):
            margins = model.decision_function(features)
            return certify(margins, labels, model.classes_, unit="logit", **settings)
    raise ContractError(
        f"This {type(model).__name__} has no classes_ and predict_proba. Give a fitted classifier, "
        "or pass its scores to certify."
    )


def conformal_sets(
    probs: Any,
    labels: Any,
    new_probs: Any,
    classes: Iterable[Any] | None = None,
    *,
    coverage: float = COVERAGE.default,
    sets: str = SETS.default,
    per_class: bool = PER_CLASS.default,
) -> Bools:
    """Label sets alone, [new rows, classes]: no split and no calibrator, so every row certifies.

    >>> conformal_sets([[0.8, 0.2]] * 9, [0] * 9, [[0.9, 0.1], [0.5, 0.5]]).tolist()
    [[True, False], [False, False]]
    """
    settings = Settings(coverage=coverage, sets=sets, per_class=per_class)
    format, values, codes = _labelled_scores(probs, labels, classes, "probability")
    score, width = SetScore.of(settings), len(format.classes)
    scores = score.of_labels(values, codes)
    cutoffs = SortedScores.of(scores, codes, width if per_class else 1).cutoffs(coverage).values
    new = format.read(new_probs)
    found = np.empty(new.shape, bool)
    for rows in row_blocks(*new.shape):
        found[rows] = score.within(new[rows], cutoffs)
    return found


def _labelled_scores(
    probs: Any, labels: Any, given: Iterable[Any] | None, unit: Unit
) -> LabelledScores:
    if hasattr(probs, "predict_proba"):
        raise ContractError("probs is a model, not its scores. Use certify_model for a model.")
    classes = None if given is None else _plain(given)
    table = Table.of(probs, "probs") if is_table(probs) else None
    if table and _names_classes(table, classes):
        label = as_column(labels, "labels", table.n_rows)
        format = _table_format(table, classes, label, unit)
        if classes is None:
            format = replace(format, classes=_typed_like(format.class_names, labels))
        return LabelledScores(format, format.read(table), _positions(label, format))
    scores = table.matrix(table.names) if table else as_matrix(probs, 1)
    label, numbers = as_column(labels, "labels", len(scores)), tuple(range(max(scores.shape[1], 2)))
    # Whole numbers that are their own positions are spared being written out and matched as text.
    numbered = classes in (None, numbers) and _are_positions(labels, len(numbers))
    classes = classes or (numbers if numbered else _implied_classes(label, numbers))
    if scores.shape[1] == 1 and len(classes) == 2:
        format = ScoreFormat(classes, ("score",), "binary", unit)
    else:
        format = ScoreFormat(classes, tuple(map(label_text, classes)), "per_class", unit)
    codes = np.asarray(labels, np.intp) if numbered else _positions(label, format)
    return LabelledScores(format, format.read(scores), codes)


def _names_classes(table: Table, classes: tuple[Label, ...] | None) -> bool:
    """Columns that are merely numbered are an array's, unless `classes` are those very numbers."""
    numbered = table.names == tuple(map(str, range(len(table.names))))
    return not numbered or set(map(label_text, classes or ())) == set(table.names)


def _positions(label: Column, format: ScoreFormat) -> Indices:
    return label.labels_among(format.class_names, "classes")


def _are_positions(labels: Any, count: int) -> bool:
    whole = getattr(labels, "dtype", None) in (np.int32, np.int64) and len(labels) > 0
    return bool(whole and labels.min() >= 0 and labels.max() < count)


def _implied_classes(label: Column, numbers: tuple[int, ...]) -> tuple[Label, ...]:
    """An array's columns are named by their numbers. No other label is matched by position."""
    found = label.categories().names
    if len(numbers) == 2 and set(map(fold, found)) <= {"false", "true"}:
        return False, True
    if not set(map(fold, found)) <= set(map(str, numbers)):
        raise ContractError(
            f"The labels are {listed(found)}, and nothing says which column of probs is which. "
            "Give classes in the order of the columns, or a data frame with named columns."
        )
    return numbers


def _table_format(
    table: Table, classes: tuple[Label, ...] | None, label: Column, unit: Unit
) -> ScoreFormat:
    if classes is None:
        columns = find_class_columns(sample_of(table), label)
        if len(columns) > 1:
            return ScoreFormat(class_names(columns, label), tuple(columns), "per_class", unit)
    else:
        names = tuple(map(label_text, classes))
        for family in families(table.names, names):
            if found := family.columns_for(names):
                return ScoreFormat(classes, tuple(found), "per_class", unit)
    raise ContractError(
        f"The columns of probs, {listed(table.names)}, do not name the classes "
        f"{listed(classes or label.categories().names)}. Rename them, or give an array and classes."
    )


def _typed_like(names: tuple[str, ...], labels: Any) -> tuple[Label, ...]:
    """The classes as the labels have them, so that a label 3 is predicted as 3 and not as "3"."""
    example = _plain(np.asarray(labels, object)[:1])
    if not example or isinstance(example[0], str):
        return names
    if isinstance(example[0], bool):
        return tuple(name == "true" for name in names)
    return tuple(int(name) if name.removeprefix("-").isdecimal() else name for name in names)


def _plain(values: Iterable[Any]) -> tuple[Label, ...]:
    items = (value.item() if isinstance(value, np.generic) else value for value in values)
    return tuple(item if isinstance(item, Label) else str(item) for item in items)
