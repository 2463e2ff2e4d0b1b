"""Certifying from Python: arrays, data frames or a fitted model in, a `Certification` out."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from surecut.classifier.arguments import labelled_scores
from surecut.classifier.blocks import row_blocks
from surecut.classifier.certification import Certification
from surecut.classifier.fitting import certify_steps
from surecut.classifier.held_out import Segmented, Split
from surecut.classifier.scores import as_column
from surecut.classifier.sets import SetScore, SortedScores
from surecut.classifier.settings import (
    CALIBRATE_SHARE,
    COVERAGE,
    PER_CLASS,
    SETS,
    TEST_SHARE,
    Settings,
)
from surecut.errors import ContractError
from surecut.numerics.arrays import Bools
from surecut.stats.probabilities import Unit
from surecut.stats.settings import RISK
from surecut.steps import finish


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
    data = labelled_scores(probs, labels, classes, unit)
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
    format, values, codes = labelled_scores(probs, labels, classes, "probability")
    score, width = SetScore.of(settings), len(format.classes)
    scores = score.of_labels(format.shares(values), codes)
    cutoffs = SortedScores.of(scores, codes, width if per_class else 1).cutoffs(coverage).values
    new = format.shares(format.read(new_probs))
    found = np.empty(new.shape, bool)
    for rows in row_blocks(*new.shape):
        found[rows] = score.within(new[rows], cutoffs)
    return found
