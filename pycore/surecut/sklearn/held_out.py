"""What the estimators share: fitting the wrapped one on some rows, and keeping the rest back."""

from typing import Any, NamedTuple

from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import _safe_indexing, check_random_state, get_tags, indexable
from sklearn.utils.validation import check_is_fitted

from surecut.errors import ContractError
from surecut.numerics.arrays import Indices
from surecut.parameters import share
from surecut.sklearn.related import related_rows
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


class HeldOut(NamedTuple):
    """Rows that the estimator was not fitted on. Those with one code in `groups` are related."""

    X: Any
    y: Any
    groups: Indices | None
    seed: int


class HeldOutEstimator(MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass has these three parameters, and its `fit` starts with `_fit_and_hold_out`."""

    estimator: Any
    held_out: float
    random_state: Any

    def _fit_and_hold_out(self, X: Any, y: Any, groups: Any) -> HeldOut:
        """Set `estimator_`. A frozen estimator is fitted already, so every row is held out."""
        X, y, groups = indexable(X, y, groups)
        share = HELD_OUT.coerce(self.held_out)
        seed = int(check_random_state(self.random_state).randint(2**31))
        if len(y) < FEWEST_ROWS:
            raise ContractError(f"It takes {FEWEST_ROWS} rows to fit, but n_samples={len(y)}.")
        codes = related_rows(X, y, groups)
        if isinstance(self.estimator, FrozenEstimator):
            self.estimator_ = self.estimator
            return HeldOut(X, y, codes, seed)
        fitting, rest = split_rows(len(y), (1 - share, share), seed, Design(codes), fitting=2)
        self.estimator_ = clone(self.estimator).fit(_safe_indexing(X, fitting), y[fitting])
        return HeldOut(
            _safe_indexing(X, rest), y[rest], None if codes is None else codes[rest], seed
        )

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
