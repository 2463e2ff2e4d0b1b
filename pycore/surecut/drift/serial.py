"""How much less rows in time order tell than as many independent ones: the design effect.

Neighbouring rows of a series resemble each other, so the mean of a stretch varies more than the
usual tests assume. How much more is read from the reference's own stretches.
"""

import math
from typing import NamedTuple

import numpy as np

from surecut.numerics.arrays import Floats
from surecut.numerics.tails import student_cdf

FEWEST_ROWS = 20
# Standard deviations by which a series must show dependence before it is allowed for.
_EVIDENCE = 3.0
# A window is at most this share of the series, so that there are several to compare.
_LONGEST_WINDOW = 1 / 6
_SHORTEST_WINDOW = 1 / 28
_LARGEST_CORRELATION = 0.999
_SEGMENTS = 5


class DesignEffect(NamedTuple):
    """A variance as a multiple of that for independent rows, and its degrees of freedom."""

    factor: float
    df: float

    def p(self, z: float) -> float:
        """The two-sided p-value of a statistic that is standard normal for independent rows."""
        return float(2 * student_cdf(-abs(z) / math.sqrt(self.factor), self.df))


def design_effect(reference: Floats | None, batch: Floats, size: int) -> DesignEffect:
    """The design effect (Kish, 1965) of the difference between the means of two stretches.

    The variance of a stretch's mean is that of the reference's moving means (overlapping batch
    means; Meketon and Schmeiser, 1984), which takes in cycles of any shape. Where the stretch is
    too long for that, it is carried on from shorter windows as a first-order autoregression would.
    The batch's own autocorrelation is a floor, since the reference may be a sample of its series.

    Parameters
    ----------
    reference, batch : array of float
        One value for each row, in time order. `reference` is None if its order is not known.
    size : int
        The number of reference rows.

    Examples
    --------
    Each value three times in a row is worth a third as many rows.

    >>> tripled = np.repeat(np.random.default_rng(0).normal(size=5_000), 3)
    >>> round(design_effect(tripled, tripled[:15], len(tripled)).factor)
    3
    """
    lengths = len(batch), size
    estimates = [[DesignEffect(1.0, math.inf)] for _ in lengths]
    if reference is not None and len(reference) >= FEWEST_ROWS and np.ptp(reference) > 0:
        centred = _standardised(reference)
        for found, length in zip(estimates, lengths, strict=True):
            found.append(_from_moving_means(centred, length))
    if is_locally_dependent(batch):
        correlation = _correlation(_standardised(batch))
        known = 0.0 if len(estimates[0]) == 1 else _correlation(centred)
        if correlation - known > _EVIDENCE * math.sqrt((1 - known**2) / len(batch)):
            df = max(len(batch) * (1 - correlation**2) / 2, 3)
            for found, length in zip(estimates, lengths, strict=True):
                found.append(DesignEffect(_autoregressive(correlation, length), df))
    largest = [max(found) for found in estimates]
    parts = np.array([each.factor / length for each, length in zip(largest, lengths, strict=True)])
    # The two estimates come from the same rows, so their errors add up.
    error = sum(part / math.sqrt(each.df) for part, each in zip(parts, largest, strict=True))
    df = 1 / max(error / parts.sum(), 0.01) ** 2
    return DesignEffect(float(parts.sum() / (1 / lengths[0] + 1 / size)), df)


def is_dependent(series: Floats) -> bool:
    """Whether neighbours are correlated, or blocks of 8, 32, … rows differ beyond chance."""
    n = len(series)
    if n < FEWEST_ROWS or np.ptp(series) == 0:
        return False
    centred = _standardised(series)
    if centred[1:] @ centred[:-1] > _EVIDENCE * math.sqrt(n):
        return True
    sums, width = centred[: n // 2 * 2].reshape(-1, 2) @ np.ones(2), 2
    while len(sums) >= 16:
        sums, width = sums[: len(sums) // 4 * 4].reshape(-1, 4) @ np.ones(4), width * 4
        # Wilson and Hilferty's cube root makes the chi-square variable normal.
        spread = 2 / (9 * (len(sums) - 1))
        if np.cbrt(sums.var(ddof=1) / width) > 1 - spread + _EVIDENCE * math.sqrt(spread):
            return True
    return False


def is_locally_dependent(series: Floats) -> bool:
    """Whether neighbours are correlated in most fifths of the series.

    A change part of the way through a batch correlates them only in the fifth that holds it.
    """
    length = len(series) // _SEGMENTS
    if len(series) < FEWEST_ROWS:
        return False
    segments = series[: length * _SEGMENTS].reshape(_SEGMENTS, length)
    centred = segments - segments.mean(axis=1, keepdims=True)
    varies = np.ptp(segments, axis=1) > 0
    products, squares = (centred[:, 1:] * centred[:, :-1]).sum(axis=1), (centred**2).sum(axis=1)
    typical = np.median(varies * products / np.where(varies, squares, 1))
    # The median of five has a standard deviation 1.2 times that of their mean.
    return bool(typical > 0 and typical + 1 / length > 1.2 * _EVIDENCE / math.sqrt(len(series)))


def _from_moving_means(centred: Floats, length: int) -> DesignEffect:
    """The design effect of the mean of `length` consecutive rows."""
    n, correlation = len(centred), _correlation(centred)
    longest = min(length, n * _LONGEST_WINDOW)
    memory = 4 * (1 + correlation) / (1 - correlation)
    # One window could span whole cycles where the stretch does not, so several are tried.
    shortest = min(max(memory, n * _SHORTEST_WINDOW), longest * (1 if longest == length else 0.6))
    sums = np.concatenate([[0.0], np.cumsum(centred)])
    found = []
    for window in sorted({max(round(width), 1) for width in np.geomspace(shortest, longest, 4)}):
        variance = np.mean((sums[window:] - sums[:-window]) ** 2) / window**2
        # Moving means scatter about the reference's own mean, which takes some of their variance.
        expected = (
            _autoregressive(correlation, window) / window - _autoregressive(correlation, n) / n
        )
        factor = variance / expected * _autoregressive(correlation, length)
        found.append(DesignEffect(float(factor), 1.5 * (n / max(window, memory / 4) - 1)))
    # Short windows give the steadier estimate, unless the long ones show slower swings.
    largest = max(found)
    df = largest.df if largest.factor > 2 * found[0].factor else found[0].df
    return DesignEffect(largest.factor, max(df, 3))


def _standardised(series: Floats) -> Floats:
    centred = series - series.mean()
    return np.asarray(centred / math.sqrt(centred @ centred / len(series)))


def _correlation(centred: Floats) -> float:
    """The lag-one autocorrelation, without Kendall's (1954) bias of −(1 + 3ρ) / n."""
    n = len(centred)
    plain = 1 - float(np.mean(np.diff(centred) ** 2)) / 2
    return min(max(plain + (1 + 3 * plain) / n, 0.0), _LARGEST_CORRELATION)


def _autoregressive(correlation: float, length: int) -> float:
    """The design effect of the mean of `length` rows of an AR(1) series."""
    edge = 2 * correlation * (1 - correlation**length) / (length * (1 - correlation) ** 2)
    return (1 + correlation) / (1 - correlation) - edge
