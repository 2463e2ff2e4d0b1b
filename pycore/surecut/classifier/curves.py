"""Calibrators that fit one curve per class to its log-odds, and then rescale each row."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from surecut.classifier.blocks import laid_out, row_blocks
from surecut.classifier.calibration import Calibrator
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.numerics.softmax import normalised, softmax_in_place
from surecut.rulefile import Archive
from surecut.steps import Progress, Steps

_LARGEST_EXPONENT = 700.0
_ODDS_DIGITS = 10
_LEAST_SLOPE = 1e-5


@dataclass(frozen=True, eq=False)
class Platt(Calibrator):
    """A logistic curve per class, with Platt's smoothed targets (1999)."""

    name = "platt"
    slopes: Floats
    intercepts: Floats

    @classmethod
    def fit(cls, logits: Floats, outcomes: Indices) -> Steps[Self]:
        lines: list[tuple[float, float]] = []
        for odds, hits in _one_against_rest(logits, outcomes):
            yield Progress("Fitting Platt's curves", len(lines) / logits.shape[1])
            lines.append(_logistic_line(odds, hits))
        if len(lines) == 1:
            lines.insert(0, (lines[0][0], -lines[0][1]))
        return cls(*np.array(lines).T)

    def rising(self, share: float) -> Self:
        """For two outcomes: itself or, if it does not rise, a nearly flat curve through `share`."""
        if self.slopes.min() >= _LEAST_SLOPE:
            return self
        odds = math.log(share / (1 - share))
        return type(self)(np.full(2, _LEAST_SLOPE), np.array([-odds, odds]))

    def apply(self, logits: Floats) -> Floats:
        return normalised(_sigmoid(log_odds(logits) * self.slopes + self.intercepts))

    def pack(self) -> Archive:
        return Archive(self.name, {}, {"slopes": self.slopes, "intercepts": self.intercepts})

    @classmethod
    def unpack(cls, archive: Archive, n_outcomes: int) -> Self:
        return cls(archive.floats("slopes", n_outcomes), archive.floats("intercepts", n_outcomes))


@dataclass(frozen=True, eq=False)
class Isotonic(Calibrator):
    """The best rising curve per class, as [2, knots]: log-odds and probabilities.

    The model's own probabilities keep a weight of one row, `blend`. That breaks the ties which the
    flat stretches would leave among confidences, and keeps every probability above 0.
    """

    name = "isotonic"
    curves: tuple[Floats, ...]
    blend: float

    @classmethod
    def fit(cls, logits: Floats, outcomes: Indices) -> Steps[Self]:
        curves: list[Floats] = []
        for odds, hits in _one_against_rest(logits, outcomes):
            yield Progress("Fitting isotonic curves", len(curves) / logits.shape[1])
            curves.append(_rising_curve(odds, hits))
        if len(curves) == 1:
            odds, rates = curves[0][:, ::-1]
            curves.insert(0, np.stack([-odds, 1 - rates]))
        return cls(tuple(curves), 1 / (len(logits) + 1))

    def apply(self, logits: Floats) -> Floats:
        rates = self._lookup.rates(log_odds(logits))
        rates += self.blend * softmax_in_place(logits)
        return normalised(rates)

    @cached_property
    def _lookup(self) -> "_Lookup":
        return _Lookup(self.curves)

    def pack(self) -> Archive:
        sizes = np.array([curve.shape[1] for curve in self.curves])
        arrays = {"knots": np.hstack(self.curves), "sizes": sizes, "blend": np.array([self.blend])}
        return Archive(self.name, {}, arrays)

    @classmethod
    def unpack(cls, archive: Archive, n_outcomes: int) -> Self:
        knots, (blend,) = archive.floats("knots", 2, None), archive.floats("blend", 1)
        sizes = archive.indices("sizes", n_outcomes, least=1, below=knots.shape[1] + 1)
        if sizes.sum(dtype=np.int64) != knots.shape[1] or not 1e-20 < blend <= 1:
            raise archive.damaged("its isotonic curves do not fit together")
        curves = tuple(np.split(knots, np.cumsum(sizes)[:-1], axis=1))
        in_range = np.abs(knots[0]).max() < 1e101 and np.abs(knots[1] - 0.5).max() <= 0.5
        if not in_range or any((curve[:, 1:] < curve[:, :-1]).any() for curve in curves):
            raise archive.damaged("one of its isotonic curves does not rise from 0 to 1")
        return cls(curves, float(blend))


class _Lookup:
    """All the curves laid end to end on one axis, which is cut into equal cells.

    Most cells lie within a flat stretch, where a table gives the height with no search.
    """

    def __init__(self, curves: tuple[Floats, ...]) -> None:
        self.cells = max(2**15 // len(curves), 128)
        self.low, high = np.array([curve[0, [0, -1]] for curve in curves]).T
        self.scale = self.cells / np.maximum(high - self.low, 1e-9)
        self.start = np.arange(len(curves)) * (self.cells + 2.0)
        self.knots = np.concatenate(
            [
                (curve[0] - self.low[k]) * self.scale[k] + self.start[k]
                for k, curve in enumerate(curves)
            ]
        )
        self.heights = np.concatenate([curve[1] for curve in curves])
        self.end = self.knots[np.cumsum([curve.shape[1] for curve in curves]) - 1]
        edges = np.interp(np.arange(self.end[-1] + 2), self.knots, self.heights)
        self.table = np.where(edges[:-1] == edges[1:], edges[:-1], -1)

    def rates(self, odds: Floats) -> Floats:
        places = ((odds - self.low) * self.scale + self.start).clip(self.start, self.end)
        flat = places.ravel("K")
        rates: Floats = self.table[flat.astype(np.intp)]
        sloping = np.flatnonzero(rates < 0)
        rates[sloping] = np.interp(flat[sloping], self.knots, self.heights)
        return rates.reshape(places.shape, order="C" if places.flags.c_contiguous else "F")


def log_odds(logits: Floats) -> Floats:
    """ln(p / (1 - p)) for every class, keeping its digits where p rounds to 1.

    It is rounded so that equal odds tie, whatever order their sums were taken in.
    """
    if logits.shape[1] == 2:
        return np.subtract(logits, logits[:, ::-1]).round(_ODDS_DIGITS)
    gaps: Floats = logits - logits.max(axis=1, keepdims=True)
    weights = np.exp(gaps.clip(-_LARGEST_EXPONENT, 0))
    top = gaps == 0
    # Summing the top classes apart keeps them from swallowing the others' weight.
    rest = np.einsum("ij->i", weights * ~top)[:, None]
    others = np.subtract(top.sum(axis=1, keepdims=True), weights, out=weights)
    others += rest
    gaps -= np.log(others, out=others)
    return gaps.round(_ODDS_DIGITS, out=gaps)


def _one_against_rest(logits: Floats, outcomes: Indices) -> Iterator[tuple[Floats, Bools]]:
    """Each class's log-odds and rows. Of two classes only the second, which the first mirrors."""
    odds = np.empty(logits.shape, order="F")
    for rows in row_blocks(*logits.shape):
        odds[rows] = log_odds(laid_out(logits[rows]))
    columns = range(logits.shape[1]) if logits.shape[1] > 2 else [1]
    return ((odds[:, column], outcomes == column) for column in columns)


def _sigmoid(x: Floats) -> Floats:
    against: Floats = np.exp(-x.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT))
    return 1 / (1 + against)


def _logistic_line(odds: Floats, hits: Bools) -> tuple[float, float]:
    """Slope and intercept, by Newton's method on standardised log-odds so that any scale works."""
    n, positives = len(hits), np.count_nonzero(hits)
    if positives in (0, n):
        return 1.0, 0.0
    centre, spread = float(odds.mean()), float(odds.std()) or 1.0
    x = (odds - centre) / spread
    targets = np.where(hits, (positives + 1) / (positives + 2), 1 / (n - positives + 2))
    totals = np.array([np.einsum("i,i", targets, x), targets.sum()])

    def loss_and_fit(line: Floats) -> tuple[float, Floats, Floats]:
        z = line[0] * x + line[1]
        softplus = np.log1p(np.exp(-np.abs(z))) + np.maximum(z, 0)
        return softplus.sum() - line.dot(totals), line, np.exp(z - softplus)

    flat = np.array([0, math.log(positives / (n - positives))])
    starts = map(loss_and_fit, (flat, np.array([spread, centre])))
    loss, line, fitted = min(starts, key=lambda start: start[0])
    for _ in range(100):
        gradient = np.array([np.einsum("i,i", fitted, x), fitted.sum()]) - totals
        step = _newton_step(x, fitted * (1 - fitted), gradient)
        if gradient.dot(step) < 1e-6:
            line = line - step
            break
        while (trial := loss_and_fit(line - step))[0] > loss:
            step /= 2
        loss, line, fitted = trial
    return line[0] / spread, line[1] - line[0] * centre / spread


def _newton_step(x: Floats, weights: Floats, gradient: Floats) -> Floats:
    moment = weights * x
    xx, x1, ones = np.einsum("i,i", moment, x) + 1e-9, moment.sum(), weights.sum() + 1e-9
    step: Floats = np.array([[ones, -x1], [-x1, xx]]).dot(gradient) / (xx * ones - x1**2)
    return step


def _rising_curve(odds: Floats, hits: Bools) -> Floats:
    """Isotonic regression, pooling every falling run of blocks at once until none is left."""
    if np.count_nonzero(hits) in (0, len(hits)):
        knots = np.linspace(-12, 12, 49)
        return np.stack([knots, _sigmoid(knots)])
    ordered, positives = np.sort(odds), np.sort(odds[hits])
    # The curve can rise only at a positive row, so the blocks start there.
    starts = np.unique(np.append(positives, ordered[0]))
    edges = np.append(np.searchsorted(ordered, starts), len(ordered))
    below = np.append(np.searchsorted(positives, starts), len(positives))
    while True:
        rates = np.diff(below) / np.diff(edges)
        rises = np.concatenate([[True], rates[1:] > rates[:-1], [True]])
        if rises.all():
            break
        edges, below = edges[rises], below[rises]
    ends = np.stack([ordered[edges[:-1]], ordered[edges[1:] - 1]], axis=1).ravel()
    return np.stack([ends, np.repeat(rates, 2)])
