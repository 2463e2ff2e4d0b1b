"""`CertifiedClassifier`."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from surecut.classifier import Certification, Prediction, Settings, certify
from surecut.errors import ContractError, listed
from surecut.numerics.arrays import Floats
from surecut.numerics.softmax import softmax
from surecut.sklearn.held_out import HELD_OUT, HeldOut, HeldOutEstimator, Trial, rows_of

_DEFAULT = Settings()


class CertifiedClassifier(ClassifierMixin, HeldOutEstimator):  # type: ignore[misc]
    """A classifier with calibrated probabilities, label sets, and answers of a certified error.

    `fit` trains a clone of the estimator on some rows, and certifies it on the others as
    `surecut.certify` does: with probability 1 − delta, P(wrong | answered) ≤ risk on new rows from
    the same source. `predict` labels every row, as scikit-learn expects. The promise is only about
    the rows on which `answer` does not abstain.

    Parameters
    ----------
    estimator : scikit-learn classifier
        With ``predict_proba`` or ``decision_function``. Put every step that learns from the labels
        inside it, as a ``Pipeline``: a step in front of this class sees the rows that certify. Wrap
        a fitted one in ``FrozenEstimator``, and give `fit` only rows that it has not seen.
    risk, coverage, delta, calibration, sets, per_class, per_class_risk
        As in `surecut.certify`.
    held_out : float, default 0.4
        The share of rows that the estimator is not fitted on.
    random_state : int, RandomState or None, default 0
        Fixes the split.

    Attributes
    ----------
    estimator_ : scikit-learn classifier
        The fitted clone.
    classes_ : array
    certified_ : bool
        Whether any threshold was certified. If not, `answer` abstains on every row.
    withdrawn_ : bool
        Whether the latest rows refuted the promise. Fit again on recent rows alone.
    certification_ : Certification
        The figures on the test rows, and the ``rule``, which takes the estimator's probabilities.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = make_classification(3000, class_sep=1.5, random_state=0)
    >>> model = CertifiedClassifier(LogisticRegression(), risk=0.05).fit(X, y)
    >>> model.certified_, model.answer(X[:5]).abstain.shape
    (True, (5,))
    """

    certification_: Certification

    def __init__(
        self,
        estimator: Any,
        *,
        risk: float = _DEFAULT.risk,
        coverage: float = _DEFAULT.coverage,
        delta: float = _DEFAULT.delta,
        calibration: str = _DEFAULT.calibration,
        sets: str = _DEFAULT.sets,
        per_class: bool = _DEFAULT.per_class,
        per_class_risk: bool = _DEFAULT.per_class_risk,
        held_out: float = HELD_OUT.default,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.risk = risk
        self.coverage = coverage
        self.delta = delta
        self.calibration = calibration
        self.sets = sets
        self.per_class = per_class
        self.per_class_risk = per_class_risk
        self.held_out = held_out
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None, time: Any = None) -> Self:
        """Fit and certify. Rows that share a value of `groups` stay together and count as one.

        So do copies of a row, rows of one item after a join and, without `groups`, a frame's rows
        that share an identifier. The promise is tried on the latest rows by `time`, or without it
        by a frame's dates.
        """
        Settings.of(self._settings())  # A wrong setting should not cost a fit.
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        self._fit(X, y, groups, time)
        if self.withdrawn_:
            rule = self.certification_.rule
            silent = replace(rule, thresholds=np.full_like(rule.thresholds, np.inf))
            self.certification_ = replace(self.certification_, rule=silent)
        self.certified_ = bool(self.certification_.threshold < np.inf)
        return self

    def _certify(self, held: HeldOut) -> None:
        known = np.asarray(self.estimator_.classes_)
        if isinstance(known[0], str) != isinstance(self.classes_[0], str):
            raise ContractError(
                f"y holds {listed(self.classes_)}, but the estimator was fitted on {listed(known)}."
                " Give it the same labels."
            )
        self.classes_ = np.union1d(self.classes_, known)
        if len(self.classes_) < 2:
            raise ContractError(f"y has one class, {listed(self.classes_)}. It needs two or more.")
        scores, settings = self._probabilities(held.X), self._settings()
        self.certification_ = certify(
            scores, held.y, self.classes_, groups=held.groups, seed=held.seed, **settings
        )

    def _try(self, latest: HeldOut) -> Trial:
        found = self._prediction(latest.X)
        return Trial(~found.abstain, found.label != latest.y, self.risk)

    def answer(self, X: Any) -> Prediction:
        """Each row's ``label``, ``confidence``, label ``sets`` and whether to ``abstain``.

        A row whose features are unlike those in `fit` has no label, and abstains with a ``reason``.
        The answers' ``to_frame()`` keeps the index of a data frame.
        """
        reasons, passes, passing = self._screened(X)
        probabilities = np.full((len(passes), len(self.classes_)), np.nan)
        if passes.any():
            probabilities[passes] = self._probabilities(passing)
        found = self.certification_.rule.predict(probabilities)
        reasons = reasons.joined(found.reasons)
        abstain, sets = found.abstain | reasons.given, found.sets | reasons.given[:, None]
        return replace(found, abstain=abstain, sets=sets, reasons=reasons, rows=rows_of(X))

    def predict(self, X: Any) -> Any:
        """The likeliest label of every row, including those on which `answer` abstains."""
        return self._prediction(X).label

    def predict_proba(self, X: Any) -> Floats:
        """Calibrated probabilities, [rows, classes]."""
        probabilities = self._probabilities(X)
        return self.certification_.rule.probabilities(probabilities)

    def _prediction(self, X: Any) -> Prediction:
        probabilities = self._probabilities(X)
        return self.certification_.rule.predict(probabilities)

    def _probabilities(self, X: Any) -> Floats:
        """The estimator's own, with zeros for a rare class that none of its rows had."""
        check_is_fitted(self)
        known = self._outputs(X)
        probabilities = np.zeros((len(known), len(self.classes_)))
        probabilities[:, np.searchsorted(self.classes_, self.estimator_.classes_)] = known
        return probabilities

    def _outputs(self, X: Any) -> Floats:
        if hasattr(self.estimator_, "predict_proba"):
            return np.asarray(self.estimator_.predict_proba(X))
        margins = np.asarray(self.estimator_.decision_function(X), np.float64)
        return softmax(margins if margins.ndim == 2 else np.outer(margins, [0, 1]))
