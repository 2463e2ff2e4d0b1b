"""What the estimators share: fitting the wrapped one on some rows, and keeping the rest back."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import _safe_indexing, check_random_state, get_tags, indexable
from sklearn.utils.validation import check_is_fitted

from surecut.errors import ContractError
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.parameters import share
from surecut.schema.reasons import Reasons
from surecut.sklearn.gate import Gate
from surecut.sklearn.related import related_rows, row_times
from surecut.stats.clustering import refuting_window
from surecut.stats.splits import Design, split_rows
from surecut.tables import Table

HELD_OUT = share(
    "held_out",
    "Rows held out",
    default=0.4,
    low=0.1,
    high=0.9,
    step=0.05,
    help="The share of rows that the estimator is not fitted on.",
)
# One row to fit, and one each to calibrate, certify and test.
FEWEST_ROWS = 4
# Where rows have times, this share of all is the latest, or half of those held out if that is less.
LATEST_SHARE = 0.2
WITHDRAWN = "the promise failed on the latest rows"


class HeldOut(NamedTuple):
    """Rows that the estimator was not fitted on. Those with one code in `groups` are related."""

    X: Any
    y: Any
    groups: Indices | None
    time: Floats | None
    seed: int

    def take(self, rows: Indices) -> "HeldOut":
        groups = None if self.groups is None else self.groups[rows]
        time = None if self.time is None else self.time[rows]
        return HeldOut(_safe_indexing(self.X, rows), self.y[rows], groups, time, self.seed)


class Trial(NamedTuple):
    """Which rows a promise is about, which broke it, and how often they may."""

    counted: Bools
    failed: Bools
    limit: float


class HeldOutEstimator(MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass has these parameters, says how to certify and try a promise, and calls `_fit`."""

    estimator: Any
    delta: float
    held_out: float
    random_state: Any

    # With metadata routing on, a search or a pipeline passes these on unasked.
    __metadata_request__fit: ClassVar = {"groups": True, "time": True}

    def _outputs(self, X: Any) -> Floats:
        raise NotImplementedError

    def _certify(self, held: HeldOut) -> None:
        raise NotImplementedError

    def _try(self, latest: HeldOut) -> Trial:
        raise NotImplementedError

    def _settings(self) -> dict[str, Any]:
        own = ("estimator", "held_out", "random_state")
        return {name: v for name, v in self.get_params(deep=False).items() if name not in own}

    def _fit(self, X: Any, y: Any, groups: Any, time: Any) -> None:
        """Fit on some rows and certify on the rest, after a trial on the latest if any are."""
        X, y, groups, time = indexable(X, y, groups, time)
        if len(y) < FEWEST_ROWS:
            raise ContractError(f"It takes {FEWEST_ROWS} rows to fit, but n_samples={len(y)}.")
        seed = int(check_random_state(self.random_state).randint(2**31))
        rows = HeldOut(X, y, related_rows(X, y, groups), row_times(X, time), seed)
        fitting, earlier, latest = self._split(rows)
        if isinstance(self.estimator, FrozenEstimator):
            self.estimator_ = self.estimator
        else:
            self.estimator_ = clone(self.estimator).fit(_safe_indexing(X, fitting), y[fitting])
        passes = self._set_gate(X, fitting, earlier, len(y))
        earlier, latest = earlier[passes[earlier]], latest[passes[latest]]
        self.withdrawn_ = False
        if len(latest) and len(earlier) >= FEWEST_ROWS - 1 and rows.time is not None:
            self._certify(rows.take(earlier))
            counted, failed, limit = self._try(rows.take(latest))
            window = refuting_window(failed[counted], rows.time[latest][counted], limit, self.delta)
            self.withdrawn_ = window is not None
        self._certify(rows.take(np.union1d(earlier, latest)))

    def _split(self, rows: HeldOut) -> list[Indices]:
        """Those that fit, the others, and the latest. A frozen estimator is fitted on none."""
        frozen = isinstance(self.estimator, FrozenEstimator)
        asked = HELD_OUT.coerce(self.held_out)
        held = 1.0 if frozen else asked
        latest = 0.0 if rows.time is None else min(LATEST_SHARE, held / 2)
        shares = [1 - held, held - latest, latest]
        wanted, design = [share for share in shares if share], Design(rows.groups, rows.time)
        parts = iter(split_rows(len(rows.y), wanted, rows.seed, design, fitting=len(wanted)))
        return [next(parts) if share else np.zeros(0, np.intp) for share in shares]

    def _set_gate(self, X: Any, fitting: Indices, certifying: Indices, n_rows: int) -> Bools:
        """The rows that pass it. The promise is about such rows, so only they certify it."""
        if len(fitting):
            self._gate = Gate.of(_safe_indexing(X, fitting), self._outputs)
            stopped = self._gate.stops(X, n_rows)
            if stopped.any() and not hasattr(X, "columns"):
                # scikit-learn expects `fit` to refuse an array with NaN, if the estimator does.
                self.estimator_.predict(_safe_indexing(X, np.flatnonzero(stopped)))
            if np.count_nonzero(~stopped[certifying]) >= FEWEST_ROWS - 1:
                return ~stopped
        self._gate = Gate.of(X, self._outputs)
        return np.ones(n_rows, bool)

    def _screened(self, X: Any) -> tuple[Reasons, Bools, Any]:
        """Each row's reason; which rows pass the gate; and those, as the others could break the
        estimator."""
        check_is_fitted(self)
        (X,) = indexable(X)
        n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
        reasons = self._gate.reasons(X, n_rows)
        passes = ~reasons.given
        passing = X if passes.all() else _safe_indexing(X, np.flatnonzero(passes))
        return reasons.adding({WITHDRAWN: np.full(n_rows, self.withdrawn_)}), passes, passing

    @property
    def n_features_in_(self) -> int:
        check_is_fitted(self)
        return int(self.estimator_.n_features_in_)

    @property
    def feature_names_in_(self) -> Any:
        check_is_fitted(self)
        return self.estimator_.feature_names_in_

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator).input_tags
        # The features go to the wrapped estimator untouched, so it decides what they may be.
        for name in ("sparse", "allow_nan", "string", "categorical", "positive_only"):
            setattr(tags.input_tags, name, getattr(inner, name))
        return tags


def rows_of(X: Any) -> Table | None:
    """A data frame's rows, whose library and index the answers should keep."""
    return Table.of(X, "X") if hasattr(X, "columns") or hasattr(X, "to_frame") else None
