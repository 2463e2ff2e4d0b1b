"""`IntervalRegressor`."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from surecut.numerics.arrays import Floats
from surecut.regression import Intervals, conformal_intervals
from surecut.regression.calibration import Bounds
from surecut.regression.metrics import covered
from surecut.regression.rule import TOO_FEW_ROWS
from surecut.regression.settings import Settings
from surecut.schema.regression import MOST_FEATURES
from surecut.sklearn.held_out import HELD_OUT, HeldOut, HeldOutEstimator, Trial, rows_of

_DEFAULT = Settings()


class IntervalRegressor(RegressorMixin, HeldOutEstimator):  # type: ignore[misc]
    """A regressor whose predictions come with intervals of a certified coverage.

    `fit` trains a clone of the estimator on some rows, and calibrates on the others with
    `surecut.regression.conformal_intervals`. The widths follow the prediction and, if `X` is a
    dense table, the columns that the estimator uses, up to 50.

    Parameters
    ----------
    estimator : scikit-learn regressor
        Put every step that learns from the target inside it, as a ``Pipeline``. Wrap a fitted one
        in ``FrozenEstimator``, and give `fit` only rows that it has not seen.
    coverage, side, widths, strict, delta, minimum, maximum
        As in `surecut.regression.conformal_intervals`.
    held_out : float, default 0.4
        The share of rows that the estimator is not fitted on.
    random_state : int, RandomState or None, default 0
        Fixes the split.

    Attributes
    ----------
    estimator_ : scikit-learn regressor
        The fitted clone.
    intervals_ : ConformalIntervals
    certified_ : bool
        Whether the promise stands. If not, no row gets an interval.
    withdrawn_ : bool
        Whether the latest rows refuted the promise. Fit again on recent rows alone.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True)
    >>> found = IntervalRegressor(Ridge(), coverage=0.8).fit(X, y).answer(X[:5])
    >>> bool((found.lower < found.upper).all())
    True
    """

    def __init__(
        self,
        estimator: Any,
        *,
        coverage: float = _DEFAULT.coverage,
        side: str = _DEFAULT.side,
        widths: str = _DEFAULT.widths,
        strict: bool = _DEFAULT.strict,
        delta: float = _DEFAULT.delta,
        minimum: float | None = None,
        maximum: float | None = None,
        held_out: float = HELD_OUT.default,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.coverage = coverage
        self.side = side
        self.widths = widths
        self.strict = strict
        self.delta = delta
        self.minimum = minimum
        self.maximum = maximum
        self.held_out = held_out
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None, time: Any = None) -> Self:
        """Fit and calibrate. Rows that share a value of `groups` stay together and count as one.

        So do copies of a row and, without `groups`, a frame's rows that share an identifier. The
        promise is tried on the latest rows by `time`, or without it by a frame's dates.
        """
        Settings(**self._settings())  # A wrong setting should not cost a fit.
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=float, input_name="y")
        self._fit(X, y, groups, time)
        self.certified_ = not (self._has_too_few_rows or self.withdrawn_)
        return self

    def _certify(self, held: HeldOut) -> None:
        used = self._gate.used if len(self._gate.used) <= MOST_FEATURES else ()
        self._levels = [
            None if column.is_numeric else column.categories(missing=True).names
            for column in (self._gate.table(held.X).select(used) if used else ())
        ]
        self.intervals_ = conformal_intervals(
            self.predict(held.X),
            held.y,
            features=self._features(held.X),
            categorical=[at for at, levels in enumerate(self._levels) if levels is not None],
            groups=held.groups,
            seed=held.seed,
            **self._settings(),
        )

    def _try(self, latest: HeldOut) -> Trial:
        missed = ~covered(self._bounds(latest.X), latest.y)
        least = float(self.intervals_.calibration.coverage_ranges(self.delta)[0, 0])
        return Trial(np.full(len(missed), not self._has_too_few_rows), missed, 1 - least)

    def predict(self, X: Any) -> Floats:
        """The estimator's own predictions."""
        check_is_fitted(self)
        return self._outputs(X)

    def answer(self, X: Any) -> Intervals:
        """Each row's ``lower`` and ``upper`` bound. Its ``to_frame()`` keeps a frame's index.

        A row whose features are unlike those in `fit` gets NaN, and a ``reason``.
        """
        reasons, passes, passing = self._screened(X)
        reasons = reasons.adding({TOO_FEW_ROWS: np.full(len(passes), self._has_too_few_rows)})
        ends = np.full((2, len(passes)), np.nan)
        if self.certified_ and passes.any():
            ends[:, passes] = self._bounds(passing)
        return Intervals(ends[0], ends[1], reasons.texts(), rows=rows_of(X))

    def _outputs(self, X: Any) -> Floats:
        return np.ravel(self.estimator_.predict(X))

    @property
    def _has_too_few_rows(self) -> bool:
        return bool(np.isinf(self.intervals_.calibration.factors[0]))

    def _bounds(self, X: Any) -> Bounds:
        prediction = self.predict(X)
        return self.intervals_.predict(prediction, features=self._features(X))

    def _features(self, X: Any) -> Floats | None:
        if not self._levels:
            return None
        columns = self._gate.table(X).select(self._gate.used)
        return np.column_stack(
            [
                column.try_numbers().values if levels is None else column.codes_for(levels)
                for column, levels in zip(columns, self._levels, strict=True)
            ]
        )
