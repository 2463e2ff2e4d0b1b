"""`surecut.certify`."""

from collections.abc import Sequence
from typing import Unpack

from surecut.workflows.result import Result
from surecut.workflows.typed import Data, Name, Reading, call, documented


@documented("certify")
def certify(
    scores: Data,
    *,
    risk: float | None = None,
    promise: str | None = None,
    recall: float | None = None,
    fpr: float | None = None,
    precision: float | None = None,
    coverage: float | None = None,
    calibration: str | None = None,
    sets: str | None = None,
    per_class: bool | None = None,
    group: Name | None = None,
    label: Name | None = None,
    positive: Name | None = None,
    per_class_risk: bool | None = None,
    strict: bool | None = None,
    randomised: bool | None = None,
    abstention: str | None = None,
    delta: float | None = None,
    answer: float | None = None,
    seed: int | None = None,
    segment: Name | None = None,
    time: Name | None = None,
    split: Name | None = None,
    join_repeats: bool | None = None,
    score: Name | Sequence[Name] | None = None,
    predicted: Name | None = None,
    low_scores: bool | None = None,
    outcome: bool | None = None,
    unit: str | None = None,
    calibrate_share: float | None = None,
    test_share: float | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Turn a classifier's scores into answers and label sets with a certified error.

    The rule answers down to the lowest confidence at which the share of wrong answers is certified:
    with probability 1 − delta over these rows, P(wrong | answered) ≤ risk on new inputs from the
    same source. Every row certifies, but for those that a calibrator needs to itself. Columns that
    are not named are found, and shown in the result's provenance.

    With `recall`, `fpr` or `precision`, the promise is about one class instead, and the rule flags
    or clears each row by a cut on one score.

    Returns
    -------
    Result
        Its rule's ``predict`` answers or abstains. ``values`` has ``certified``, ``threshold``,
        ``answered``, ``answered_error`` and ``coverage``; for one class, ``recall``, ``fpr`` and
        ``precision``.

    Examples
    --------
    >>> import numpy as np, surecut
    >>> rng = np.random.default_rng(0)
    >>> p = rng.beta(0.2, 0.2, 3000)
    >>> table = {"label": np.where(rng.random(3000) < p, "spam", "ham"), "p_spam": p}
    >>> result = surecut.certify(table, risk=0.05)
    >>> result.values["certified"]
    True
    >>> result.rule.predict({"p_spam": [0.999, 0.5]}).abstain.tolist()
    [False, True]
    """
    return call("certify", locals())
