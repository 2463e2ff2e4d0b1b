"""The shape of the intervals: the error's centre, and its lower and upper quantile, row by row."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from surecut.numerics.arrays import Floats
from surecut.numerics.backend import blocks, matmul
from surecut.regression.basis import LEAST_LENGTH, Basis
from surecut.regression.inputs import Inputs
from surecut.regression.ridge import AdaptiveRidge

# The rows of `ErrorBand.weights`: three logarithms, and a shift in units of the scale.
SCALE, BELOW, ABOVE, SHIFT = range(4)
# A half-width stays above this share of the mean absolute error, since scores divide by it.
LEAST_HALF_WIDTH = 0.1
# No scale or half-width goes further than this, in logarithms, beyond those of the learning rows.
LOG_MARGIN = 0.5


class Band(NamedTuple):
    """For each row, a centre and the positive distances from it to the two quantiles."""

    centre: Floats
    below: Floats
    above: Floats


# The band of one run of rows after another.
Blocks: TypeAlias = Iterable[tuple[slice, Band]]


@dataclass(frozen=True, eq=False)
class ErrorBand:
    """An additive model of the error's location, scale and two tails.

    With u the model's own spread plus `spread_floor` (or 1, if it has none), and four additive
    functions f of the covariates,

        centre = prediction + lean + u (median + f_shift exp f_scale),
        below = u exp f_below,    above = u exp f_above.

    Nothing about the promise depends on this fit being good: it only decides the widths.
    `weights` is [4, terms + 1], with the intercepts last, and `limits` [4, 2] clips each f.
    """

    basis: Basis
    weights: Floats
    limits: Floats
    median: float
    spread_floor: float

    @classmethod
    def flat(cls) -> Self:
        """Symmetric about the prediction, and as wide as the model's own spread or else as 1."""
        basis = Basis(np.zeros(0, np.intp), np.zeros(0), np.zeros(0))
        return cls(basis, np.zeros((4, 1)), np.zeros((4, 2)), 0.0, 0.0)

    @classmethod
    def learn(cls, inputs: Inputs, actual: Floats, tail: float) -> Self:
        """Fit the error's quantiles 1 - `tail` and `tail`, by a few steps of Fisher scoring.

        In units of the current scale every row weighs the same, so all steps share one Gram
        matrix. The tails start from the common scale, and part only where the data insist.
        """
        floor = 0.0 if inputs.spread is None else 0.05 * _typical(inputs.spread)
        errors = actual - inputs.prediction
        if inputs.lean is not None:
            errors -= inputs.lean
        if inputs.spread is not None:
            errors /= inputs.spread + floor
        median = _quantile(errors, 0.5)
        errors -= median
        errors[np.abs(errors) < LEAST_LENGTH] = 0

        covariates = inputs.covariates()
        basis = Basis.of(covariates, inputs.n_outputs, inputs.categorical)
        ridge = AdaptiveRidge(basis, covariates, inputs.n_outputs)
        weights, fitted = np.zeros((4, len(basis) + 1)), np.zeros((4, len(errors)))

        def step(targets: int | slice, response: Floats) -> None:
            change, moved = ridge.fit(response)
            weights[targets] += change
            fitted[targets] += moved

        sizes = np.abs(errors)
        step(slice(SHIFT), np.log(sizes + 0.5 * _typical(sizes)))
        step(slice(SHIFT), _scale_response(sizes * np.exp(-fitted[SCALE])))
        errors /= np.exp(fitted[SCALE])
        step(SHIFT, _shift_response(errors))
        errors -= fitted[SHIFT]
        step(slice(BELOW, SHIFT), _scale_response(np.abs(errors)))
        errors *= np.exp(fitted[SCALE] - fitted[BELOW])
        for side, standard in ((BELOW, -errors), (ABOVE, errors)):
            reach = max(_quantile(standard, tail), LEAST_HALF_WIDTH)
            step(side, _log_response(standard / reach, 0.5, 2.0) + np.log(reach))

        limits = np.array([fitted.min(axis=1) - LOG_MARGIN, fitted.max(axis=1) + LOG_MARGIN]).T
        used = np.asarray(weights[:, :-1].any(axis=0))
        return cls(basis.only(used), weights[:, np.append(used, True)], limits, median, floor)

    def by_block(self, inputs: Inputs) -> Iterator[tuple[slice, Band]]:
        """The band for one run of rows after another, each short enough to stay in the cache."""
        if inputs.spread is None and self._is_flat:
            yield slice(None), Band(inputs.prediction, np.ones(1), np.ones(1))
            return
        slopes = self.weights[:, :-1] / self.basis.heights
        for rows in blocks(len(inputs), len(self.basis) + 4, 4):
            yield rows, self._band(inputs.take(rows), slopes)

    @property
    def _is_flat(self) -> bool:
        return not (self.median or self.weights.any() or self.limits.any())

    def _band(self, inputs: Inputs, slopes: Floats) -> Band:
        if len(self.basis):
            values = matmul(slopes, self.basis.expand(inputs.covariates()))
        else:
            values = np.zeros((4, 1))
        values += self.weights[:, -1:]
        values.clip(self.limits[:, :1], self.limits[:, 1:], out=values)
        np.exp(values[:SHIFT], out=values[:SHIFT])
        values[SHIFT] = self.median + values[SHIFT] * values[SCALE]
        _, below, above, shift = values
        if inputs.spread is not None:
            unit = inputs.spread + self.spread_floor
            if not self.spread_floor:
                # A model that claims to be certain of a row says nothing about its error.
                unit = np.where(unit > 0, unit, np.abs(inputs.prediction) + 1)
            below, above, shift = values[BELOW:] * unit
        centre = inputs.prediction + shift
        return Band(centre if inputs.lean is None else centre + inputs.lean, below, above)


def _quantile(values: Floats, share: float) -> float:
    rank = min(int(share * len(values)), len(values) - 1)
    return float(np.partition(values, rank)[rank])


def _typical(sizes: Floats) -> float:
    """A positive size, even if most are zero."""
    return _quantile(sizes, 0.5) or float(sizes.mean()) or 1.0


def _log_response(ratios: Floats, low: float, high: float) -> Floats:
    """By how much each row asks to raise log s, for `ratios` t = error / s.

    This is the influence function (ψ(t) - Eψ) / E tψ'(t) of ψ = clip(t, low, high). Only rows
    between `low` and `high` count, which is how a tail is told from the bulk.
    """
    clipped = ratios.clip(low, high)
    slope = max(clipped @ (clipped == ratios) / len(ratios), 0.02 * high)
    response: Floats = (clipped - clipped.sum() / len(ratios)) / slope
    return response


def _scale_response(sizes: Floats) -> Floats:
    """The step in log scale after which the mean of `sizes` is about 1."""
    mean = sizes.sum() / len(sizes) or 1.0
    response: Floats = _log_response(sizes / mean, 0.0, 4.0) + np.log(mean)
    return response


def _shift_response(errors: Floats) -> Floats:
    """The influence function of Huber's location, for errors whose mean size is about 1."""
    clipped = errors.clip(-1.5, 1.5)
    response: Floats = clipped * (len(errors) / (np.count_nonzero(clipped == errors) or 1))
    return response
