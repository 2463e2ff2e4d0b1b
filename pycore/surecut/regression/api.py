"""Prediction intervals from arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from surecut.errors import ContractError, listed
from surecut.numerics.arrays import Floats, Indices, as_floats, finite_floats
from surecut.regression.calibration import (
    Bounds,
    Calibration,
    Split,
    calibrate,
    learn_band,
    learning_share,
)
from surecut.regression.inputs import Inputs, feature_values
from surecut.regression.settings import COVERAGE, DELTA, SIDE, WIDTHS, Settings
from surecut.stats.splits import Design, count_groups, split_rows


@dataclass(frozen=True, eq=False)
class ConformalIntervals:
    """Calibrated intervals for a regression model, as `conformal_intervals` returns them.

    Attributes
    ----------
    calibration : Calibration
        The learned band, and for each segment its conformal factor, rank and count of rows.
    segments : ndarray or None
        The segments' labels, sorted.
    """

    calibration: Calibration
    segments: np.ndarray | None
    categorical: tuple[int, ...]
    takes: str

    def predict(
        self,
        prediction: ArrayLike,
        *,
        features: ArrayLike | None = None,
        std: ArrayLike | None = None,
        quantiles: ArrayLike | None = None,
        segments: ArrayLike | None = None,
    ) -> Bounds:
        """`lower` and `upper` for new rows, from the same kinds of input as in calibration."""
        inputs = _inputs(prediction, features, self.categorical, std, quantiles)
        if (given := _described(inputs, segments)) != self.takes:
            raise ContractError(f"These intervals take {self.takes}, but were given {given}.")
        if self.segments is None or segments is None:
            return self.calibration.bounds(inputs)
        labels = _labels(segments, "segments", len(inputs))
        if len(unknown := np.setdiff1d(labels, self.segments)):
            raise ContractError(
                f"No calibrating row was in the segments {listed(unknown)}. Leave their rows "
                "out, or calibrate without segments."
            )
        return self.calibration.bounds(inputs, np.searchsorted(self.segments, labels))


def conformal_intervals(
    prediction: ArrayLike,
    actual: ArrayLike,
    *,
    coverage: float = COVERAGE.default,
    features: ArrayLike | None = None,
    categorical: Sequence[int] = (),
    std: ArrayLike | None = None,
    quantiles: ArrayLike | None = None,
    segments: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    side: str = SIDE.default,
    widths: str = WIDTHS.default,
    minimum: float | None = None,
    maximum: float | None = None,
    strict: bool = False,
    delta: float = DELTA.default,
    seed: int = 0,
) -> ConformalIntervals:
    """Calibrate intervals that hold a new row's actual value with probability `coverage`.

    Some rows learn a centre m(x) and distances l(x) and u(x) to the error's lower and upper
    quantile. Each of the n others gets the score s = max((m - y) / l, (y - m) / u). With k the
    ⌈(n + 1) coverage⌉-th smallest score, the interval is [m - k l, m + k u]. It is infinite if
    there are too few rows. The rows must be exchangeable with new ones, so the model must not
    have been trained on them.

    Parameters
    ----------
    prediction, actual : array_like of shape (rows,)
    coverage : float
        The share of new rows to cover, on average over calibration sets.
    features : array_like of shape (rows, columns), optional
        Numbers that the size of the error may depend on. NaN is a blank.
    categorical : sequence of int
        The columns of `features` that hold codes of categories.
    std : array_like of shape (rows,), optional
        The model's own standard deviation.
    quantiles : array_like of shape (rows, 2), optional
        The model's own lower and upper quantile, at any level.
    segments : array_like of shape (rows,), optional
        Labels, each of which reaches the coverage by itself (Mondrian conformal prediction).
    groups : array_like of shape (rows,), optional
        Labels shared by rows that belong together. The promise is then about a new group's row.
    side : {"both", "upper", "lower"}
    widths : {"learned", "constant"}
        With "constant" the score is |y - prediction|, and every row calibrates.
    minimum, maximum : float, optional
        Limits of the actual value. By default zero, or an extreme on which rows pile up, is a
        limit if no row breaks it. Pass an infinity for none.
    strict : bool
        Reach the coverage with probability 1 - `delta` over calibration sets.
    delta : float
    seed : int
        Fixes the split.

    Returns
    -------
    ConformalIntervals

    References
    ----------
    Romano, Patterson and Candès (2019), Conformalized quantile regression; the score that
    stretches each side is from Sesia and Candès (2020). `strict` is from Vovk (2012),
    Conditional validity of inductive conformal predictors.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> prediction = rng.uniform(10, 100, 2000)
    >>> actual = prediction * rng.lognormal(0, 0.2, 2000)
    >>> lower, upper = conformal_intervals(prediction, actual).predict([20, 80])
    >>> bool(upper[1] - lower[1] > 3 * (upper[0] - lower[0]))
    True
    """
    settings = Settings(
        coverage=coverage, side=side, widths=widths, strict=strict, delta=delta, seed=seed,
        minimum=minimum, maximum=maximum,
    )  # fmt: skip
    inputs = _inputs(prediction, features, categorical, std, quantiles)
    values = _column(actual, "actual", len(inputs))
    if settings.widths == "constant" and inputs.spread is not None:
        raise ContractError("Constant widths use neither std nor quantiles. Leave them out.")
    labels, codes = _coded(segments, "segments", len(inputs))
    n_segments = 1 if labels is None else max(len(labels), 1)
    split = _split(len(inputs), settings, _coded(groups, "groups", len(inputs))[1], n_segments)
    band = learn_band(inputs, values, split.learning, settings.tail)
    calibration = calibrate(band, inputs, values, split, settings, codes, n_segments)
    return ConformalIntervals(calibration, labels, tuple(categorical), _described(inputs, segments))


def _split(n_rows: int, settings: Settings, groups: Indices | None, n_segments: int) -> Split:
    share = learning_share(n_rows, count_groups(groups, n_rows), settings, n_segments)
    if share:
        return Split(*split_rows(n_rows, [share, 1 - share], settings.seed, Design(groups)))
    rows = np.arange(n_rows)
    if groups is not None:
        (rows,) = split_rows(n_rows, [1], settings.seed, Design(groups), fitting=0)
    return Split(rows[:0], rows)


def _inputs(
    prediction: ArrayLike,
    features: ArrayLike | None,
    categorical: Sequence[int],
    std: ArrayLike | None,
    quantiles: ArrayLike | None,
) -> Inputs:
    predicted = finite_floats(prediction, "prediction", 1)
    n_rows = len(predicted)
    columns = np.empty((0, n_rows))
    if features is not None:
        columns = _sized(as_floats(features, "features", 2), "features", n_rows)
        columns = np.ascontiguousarray(feature_values(columns).T)
    inputs = Inputs(predicted, columns, tuple(k in categorical for k in range(len(columns))))
    if std is not None and quantiles is not None:
        raise ContractError("Give either std or quantiles, not both.")
    if std is not None:
        spread = _column(std, "std", n_rows)
        if (spread < 0).any():
            raise ContractError(
                f"std is negative at row {np.argmax(spread < 0)} (counting from 0). Fix that row."
            )
        return inputs.with_std(spread)
    if quantiles is not None:
        ends = _sized(finite_floats(quantiles, "quantiles", 2), "quantiles", n_rows)
        if ends.shape[1] != 2:
            raise ContractError(f"quantiles must have two columns, but it has {ends.shape[1]}.")
        return inputs.with_quantiles(*ends.T)
    return inputs


def _described(inputs: Inputs, segments: object) -> str:
    parts = ["a prediction"]
    if inputs.spread is not None:
        parts.append("std" if inputs.lean is None else "quantiles")
    if len(inputs.features):
        parts.append(f"{len(inputs.features)} columns of features")
    return ", ".join(parts if segments is None else [*parts, "segments"])


def _sized(values: np.ndarray, name: str, n_rows: int) -> np.ndarray:
    if len(values) != n_rows:
        raise ContractError(f"{name} has {len(values):,} rows, but prediction has {n_rows:,}.")
    return values


def _column(values: ArrayLike, name: str, n_rows: int) -> Floats:
    return _sized(finite_floats(values, name, 1), name, n_rows)


def _labels(values: ArrayLike, name: str, n_rows: int) -> np.ndarray:
    labels = _sized(np.ravel(values), name, n_rows)
    return labels.astype(str) if labels.dtype == object else labels


def _coded(
    values: ArrayLike | None, name: str, n_rows: int
) -> tuple[np.ndarray, Indices] | tuple[None, None]:
    if values is None:
        return None, None
    return np.unique(_labels(values, name, n_rows), return_inverse=True)
