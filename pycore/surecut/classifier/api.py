"""Certifying from Python: arrays, data frames or a fitted model in, a `Certification` out."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from surecut.classifier.arguments import labelled_scores
from surecut.classifier.blocks import row_blocks
from surecut.classifier.certification import Certification
from surecut.classifier.fitting import certify_steps
from surecut.classifier.reading import as_column, read_scores, read_segments, score_profile
from surecut.classifier.sets import SetScore, SortedScores
from surecut.classifier.settings import (
    CALIBRATE_SHARE,
    COVERAGE,
    PER_CLASS,
    SETS,
    TEST_SHARE,
    Settings,
)
from surecut.classifier.split import Split, calibrating_share
from surecut.errors import ContractError
from surecut.numerics.arrays import Bools
from surecut.schema.groups import group_codes
from surecut.schema.marks import allowed_parts
from surecut.schema.profile import Profile
from surecut.stats.probabilities import Unit
from surecut.stats.settings import RISK
from surecut.stats.splits import Design, joined_groups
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
    split: Any = None,
    join_repeats: bool = True,
    calibrate_share: float = CALIBRATE_SHARE.default,
    test_share: float = TEST_SHARE.default,
    **settings: Any,
) -> Certification:
    """Calibrate a classifier's scores, and certify label sets and an answer-or-abstain threshold.

    For new rows drawn like these, a label set holds the true label with probability at least
    `coverage`, and with confidence 1 − delta, P(wrong | answered) ≤ `risk`.

    Parameters
    ----------
    probs : array or data frame, [rows, classes]
        Scores on rows that the model was not trained on, or a flat list of scores for the second
        of two classes. A frame's columns are matched to the labels by name.
    labels : array, [rows]
    classes : sequence, optional
        The names of an array's columns; by default 0, 1, …
    coverage, risk : float
    unit : {"probability", "percent", "logit", "logprob", "partial"}
        "partial" is for probabilities that add up to less than 1.
    groups : array, [rows], optional
        Rows that share a value stay together and count as one.
    segments : array, [rows], optional
        Each value gets its own cut-offs for label sets.
    split : array of str, [rows], optional
        Your own split: "calibrate", "certify" or "test" for each row. "train" leaves a row out.
    join_repeats : bool
        Whether copies of a row count once. Scores that tie by chance always all count.
    calibrate_share, test_share : float
        Rows to set aside. By default the calibrator gets as few as it needs, and the test none.
    **settings
        The other fields of `Settings`.

    Returns
    -------
    Certification

    Examples
    --------
    >>> fit = certify([[0.9, 0.1], [0.2, 0.8]] * 100, ["cat", "dog"] * 100, ["cat", "dog"])
    >>> fit.rule.predict([[0.05, 0.95]]).label.tolist()
    ['dog']
    """
    chosen = Settings.of({"coverage": coverage, "risk": risk, **settings})
    data = labelled_scores(probs, labels, classes, unit)
    n = len(data.labels)
    named = None if groups is None else group_codes(as_column(groups, "groups", n))
    allowed = None if split is None else allowed_parts(as_column(split, "split", n), Split._fields)
    design = Design(
        joined_groups(named, finish(data.copies()) if join_repeats else None), None, allowed
    )
    apart = CALIBRATE_SHARE.coerce(calibrate_share) or calibrating_share(
        data.format, chosen.calibration, chosen.abstention
    )
    shares = apart, TEST_SHARE.coerce(test_share)
    parts = Split.of(n, *shares, chosen.seed, design, width=len(data.format.classes))
    segmented = None
    if segments is not None:
        name = str(getattr(segments, "name", None) or "segments")
        segmented = read_segments(as_column(segments, name, n))
    fit = finish(certify_steps(data, parts, chosen, segmented))
    profile = Profile(score_profile(data.format, data.values))
    return replace(fit, rule=replace(fit.rule, profile=profile))


def certify_model(model: Any, features: Any, labels: Any, **settings: Any) -> Certification:
    """`certify` for a fitted scikit-learn classifier, on rows that it was not trained on.

    Anything with `classes_` and `predict_proba`, or failing that `decision_function`, will do.
    The rule then takes what that method returns.

    Parameters
    ----------
    model : fitted classifier
    features : whatever the model takes
    labels : array, [rows]
    **settings
        As for `certify`.

    Examples
    --------
    >>> class Sign:
    ...     classes_ = ["down", "up"]
    ...     def decision_function(self, features):
    ...         return features
    >>> certify_model(Sign(), [-2.0, 2.0] * 100, ["down", "up"] * 100).answered
    1.0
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

    This is split conformal prediction (Vovk, Gammerman and Shafer, 2005). A class is in the set if
    its nonconformity score is at most the ⌈(n + 1) · coverage⌉-th smallest of the n true classes'.

    Parameters
    ----------
    probs, labels, classes
        As for `certify`.
    new_probs : array or data frame, [new rows, classes]
    coverage : float
    sets : {"lac", "aps", "raps"}
        The score: 1 − p (Sadinle et al., 2019), the total probability of likelier classes (Romano
        et al., 2020), or that with a penalty on rank (Angelopoulos et al., 2021).
    per_class : bool
        Give each class its own cut-off (Mondrian).

    Examples
    --------
    >>> conformal_sets([[0.8, 0.2]] * 9, [0] * 9, [[0.9, 0.1], [0.5, 0.5]]).tolist()
    [[True, False], [False, False]]
    """
    settings = Settings(coverage=coverage, sets=sets, per_class=per_class)
    format, values, codes, _ = labelled_scores(probs, labels, classes, "probability")
    score, width = SetScore.of(settings), len(format.classes)
    if per_class:
        values, codes = values[codes >= 0], codes[codes >= 0]
    scores = score.of_labels(format.shares(values), codes)
    cutoffs = SortedScores.of(scores, codes, width if per_class else 1).cutoffs(coverage).values
    new = format.shares(read_scores(format, new_probs))
    found = np.empty(new.shape, bool)
    for rows in row_blocks(*new.shape):
        found[rows] = score.within(new[rows], cutoffs)
    return found
